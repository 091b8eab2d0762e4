// Arm NN's buffer manager, counter and timeline senders and, where it has one, directory parser as a subject.
#include <algorithm>
#include <functional>
#include <span>

#include "armnn_classes.h"
#include "subject/pipespec_subject.h"

namespace {

using namespace ARMNN_PROFILING;

constexpr unsigned pool_size = 5;             // as in Arm NN's profiling service
constexpr std::size_t longest_label = 4'071;  // the timeline sender fills packets of 4,096 bytes

thread_local std::string last_error;

std::string copy(pipespec_string text) { return {text.chars, text.chars + text.size}; }

template <class Function>
pipespec_status catching(Function function) {
  try {
    return function();
  } catch (const BufferExhaustion&) {
    return PIPESPEC_NO_ROOM;
  } catch (const std::exception& error) {
    last_error = error.what();
    return PIPESPEC_REFUSED;
  }
}

// ---- The buffer ----

BufferManager& manager_of(void* buffer) { return *static_cast<BufferManager*>(buffer); }
IPacketBufferPtr take_back(const pipespec_span* span) {
  return IPacketBufferPtr(static_cast<IPacketBuffer*>(span->own.pointer));
}

constexpr pipespec_buffer buffer_functions{
    .create = [](std::size_t size) -> void* { return new BufferManager(pool_size, static_cast<unsigned>(size)); },
    .destroy = [](void* buffer) { delete &manager_of(buffer); },
    .reserve =
        [](void* buffer, std::size_t wanted, pipespec_span* grant) {
          unsigned granted = 0;
          IPacketBuffer* packet = manager_of(buffer).Reserve(static_cast<unsigned>(wanted), granted).release();
          if (packet != nullptr) *grant = {packet->GetWritableData(), granted, {packet}};
          return packet != nullptr;
        },
    .commit =
        [](void* buffer, pipespec_span* grant, std::size_t used) {
          IPacketBufferPtr packet = take_back(grant);
          used == 0 ? manager_of(buffer).Release(packet)
                    : manager_of(buffer).Commit(packet, static_cast<unsigned>(used));
        },
    .read =
        [](void* buffer, pipespec_span* readable) {
          IPacketBuffer* packet = manager_of(buffer).GetReadableBuffer().release();
          if (packet != nullptr)
            *readable = {const_cast<unsigned char*>(packet->GetReadableData()), packet->GetSize(), {packet}};
          return packet != nullptr;
        },
    .release =
        [](void* buffer, pipespec_span* readable, std::size_t) {
          IPacketBufferPtr packet = take_back(readable);
          manager_of(buffer).MarkRead(packet);
        },
    .partial_release = false,
    .several_grants = true,
    .thread_safe = true,
};

// ---- The senders ----

// Grants the caller's own memory, so that a sender which writes past its grant meets pipespec's guard pages.
class Output : public IBufferManager {
 public:
  explicit Output(std::span<std::uint8_t> room) : room_(room) {}
  std::size_t written() const { return written_; }
  bool fell_short() const { return fell_short_; }

  IPacketBufferPtr Reserve(unsigned wanted, unsigned& granted) override {
    granted = static_cast<unsigned>(std::min<std::size_t>(wanted, room_.size() - written_));
    fell_short_ |= granted < wanted;
    return granted == 0 ? nullptr : std::make_unique<Grant>(room_.data() + written_);
  }
  void Commit(IPacketBufferPtr&, unsigned size, bool) override { written_ += size; }
  void Release(IPacketBufferPtr&) override {}
  IPacketBufferPtr GetReadableBuffer() override { return nullptr; }
  void MarkRead(IPacketBufferPtr&) override {}
  void SetConsumer(IConsumer*) override {}
  void FlushReadList() override {}

 private:
  struct Grant : IPacketBuffer {
    explicit Grant(unsigned char* start) : data(start) {}
    unsigned char* GetWritableData() override { return data; }
    const unsigned char* GetReadableData() const override { return data; }
    unsigned GetSize() const override { return 0; }
    void MarkRead() override {}
    void Commit(unsigned) override {}
    void Release() override {}
    void Destroy() override {}
    unsigned char* data;
  };

  std::span<std::uint8_t> room_;
  std::size_t written_ = 0;
  bool fell_short_ = false;
};

// Arm NN's own CounterDirectory picks the uids of devices and sets itself. This one takes them as given.
class GivenDirectory : public ICounterDirectory {
 public:
  explicit GivenDirectory(const pipespec_directory& directory) {
    for (const pipespec_device& device : std::span(directory.devices, directory.device_count))
      devices_[device.uid] = std::make_unique<Device>(device.uid, required(device.name), device.cores);
    for (const pipespec_counter_set& set : std::span(directory.counter_sets, directory.counter_set_count))
      sets_[set.uid] = std::make_unique<CounterSet>(set.uid, required(set.name), set.count);
    for (const pipespec_category& category : std::span(directory.categories, directory.category_count)) {
      Category& added = **categories_.insert(std::make_unique<Category>(required(category.name))).first;
      for (const pipespec_counter& counter : std::span(category.counters, category.counter_count)) add(added, counter);
    }
  }

  // Arm NN refuses to register an empty name or description, so its sender never meets one.
  bool could_be_registered() const { return !has_empty_string_; }

  std::uint16_t GetCategoryCount() const override { return static_cast<std::uint16_t>(categories_.size()); }
  std::uint16_t GetDeviceCount() const override { return static_cast<std::uint16_t>(devices_.size()); }
  std::uint16_t GetCounterSetCount() const override { return static_cast<std::uint16_t>(sets_.size()); }
  std::uint16_t GetCounterCount() const override { return static_cast<std::uint16_t>(counters_.size()); }
  const Categories& GetCategories() const override { return categories_; }
  const Devices& GetDevices() const override { return devices_; }
  const CounterSets& GetCounterSets() const override { return sets_; }
  const Counters& GetCounters() const override { return counters_; }
  const Device* GetDevice(std::uint16_t uid) const override { return devices_.at(uid).get(); }
  const CounterSet* GetCounterSet(std::uint16_t uid) const override { return sets_.at(uid).get(); }
  const Counter* GetCounter(std::uint16_t uid) const override { return counters_.at(uid).get(); }
  const Category* GetCategory(const std::string& name) const override {
    const auto found = std::ranges::find(categories_, name, &Category::m_Name);
    return found != categories_.end() ? found->get() : nullptr;
  }

 private:
  std::string required(pipespec_string text) {
    has_empty_string_ |= text.size == 0;
    return copy(text);
  }

  // As in CounterDirectory, a counter is filed under each of its uids.
  void add(Category& category, const pipespec_counter& c) {
    const auto counter =
        std::make_shared<Counter>("pipespec", c.uid, c.max_uid, c.counter_class, c.interpolation, c.multiplier,
                                  required(c.name), required(c.description), copy(c.units), c.device, c.counter_set);
    for (unsigned uid = c.uid; uid <= c.max_uid; ++uid) {
      category.m_Counters.push_back(static_cast<std::uint16_t>(uid));
      counters_[static_cast<std::uint16_t>(uid)] = counter;
    }
  }

  Categories categories_;
  Devices devices_;
  CounterSets sets_;
  Counters counters_;
  bool has_empty_string_ = false;
};

// A value in Arm NN's types with the call that sends it. Empty if Arm NN has no way to send the value.
using Sender = std::function<pipespec_status(IBufferManager&)>;

Sender metadata_sender(const pipespec_packet&) {
  return [](IBufferManager& buffers) {
    SendCounterPacket(buffers).SendStreamMetaDataPacket();
    return PIPESPEC_OWN_VALUE;
  };
}

Sender directory_sender(const pipespec_packet& value) {
  const auto directory = std::make_shared<GivenDirectory>(value.as.directory);
  if (!directory->could_be_registered()) return {};
  return [directory](IBufferManager& buffers) {
    SendCounterPacket(buffers).SendCounterDirectoryPacket(*directory);
    return PIPESPEC_OK;
  };
}

Sender selection_sender(const pipespec_packet& value) {
  const pipespec_selection& selection = value.as.selection;
  if (selection.empty) return {};
  return [period = static_cast<std::uint32_t>(selection.key),
          uids = std::vector(selection.uids, selection.uids + selection.uid_count)](IBufferManager& buffers) {
    SendCounterPacket(buffers).SendPeriodicCounterSelectionPacket(period, uids);
    return PIPESPEC_OK;
  };
}

Sender capture_sender(const pipespec_packet& value) {
  const pipespec_capture& capture = value.as.capture;
  std::vector<CounterValue> values;
  for (const pipespec_sample sample : std::span(capture.samples, capture.sample_count))
    values.emplace_back(sample.uid, sample.value);
  return [timestamp = capture.timestamp, values](IBufferManager& buffers) {
    SendCounterPacket(buffers).SendPeriodicCounterCapturePacket(timestamp, values);
    return PIPESPEC_OK;
  };
}

Sender timeline_directory_sender(const pipespec_packet&) {
  return [](IBufferManager& buffers) {
    SendTimelinePacket(buffers).SendTimelineMessageDirectoryPackage();
    return PIPESPEC_OWN_VALUE;
  };
}

void send_message(SendTimelinePacket& sender, const pipespec_message& m, const std::string& text) {
  switch (m.id) {
    case PIPESPEC_LABEL: return sender.SendTimelineLabelBinaryPacket(m.guid, text);
    case PIPESPEC_ENTITY: return sender.SendTimelineEntityBinaryPacket(m.guid);
    case PIPESPEC_EVENT_CLASS: return sender.SendTimelineEventClassBinaryPacket(m.guid, m.name_guid);
    case PIPESPEC_RELATIONSHIP:
      return sender.SendTimelineRelationshipBinaryPacket(static_cast<ProfilingRelationshipType>(m.relationship_type),
                                                         m.guid, m.head, m.tail, m.attribute);
    default: return sender.SendTimelineEventBinaryPacket(m.timestamp, static_cast<int>(m.thread), m.guid);
  }
}

Sender messages_sender(const pipespec_packet& value) {
  const pipespec_timeline_messages& packet = value.as.timeline_messages;
  if (packet.thread_id_size != sizeof(int)) return {};
  std::vector<std::pair<pipespec_message, std::string>> messages;
  for (const pipespec_message& message : std::span(packet.messages, packet.message_count)) {
    if (message.text.size > longest_label) return {};
    messages.emplace_back(message, copy(message.text));
  }
  return [messages](IBufferManager& buffers) {
    SendTimelinePacket sender(buffers);
    for (const auto& [message, text] : messages) send_message(sender, message, text);
    sender.Commit();
    return PIPESPEC_OK;
  };
}

// Arm NN reads and writes only little-endian words.
template <Sender (*MakeSender)(const pipespec_packet&)>
Sender sender_for(const pipespec_packet* value, pipespec_order order) {
  return order == PIPESPEC_LITTLE_ENDIAN ? MakeSender(*value) : Sender();
}

template <Sender (*MakeSender)(const pipespec_packet&)>
constexpr pipespec_codec encoder{
    .encode = [](const pipespec_packet* value, pipespec_order order, std::uint8_t* out, std::size_t room,
                 std::size_t* written) -> pipespec_status {
      const Sender sender = sender_for<MakeSender>(value, order);
      if (!sender) return PIPESPEC_BEYOND_LIMITS;
      Output output({out, room});
      const pipespec_status status = catching([&] { return sender(output); });
      *written = output.written();
      // The timeline sender turns every error into one kind of exception.
      return status == PIPESPEC_REFUSED && output.fell_short() ? PIPESPEC_NO_ROOM : status;
    },
    .prepare = [](const pipespec_packet* value, pipespec_order order, void** prepared) -> pipespec_status {
      Sender sender = sender_for<MakeSender>(value, order);
      if (!sender) return PIPESPEC_BEYOND_LIMITS;
      *prepared = new Sender(std::move(sender));
      return PIPESPEC_OK;
    },
    .send =
        [](void* prepared, void* buffer) {
          return catching([&] { return (*static_cast<Sender*>(prepared))(manager_of(buffer)); });
        },
    .discard = [](void* prepared) { delete static_cast<Sender*>(prepared); },
};

// ---- The directory parser ----
#ifdef ARMNN_HAS_DIRECTORY_PARSER

pipespec_string borrow(const std::string& text) { return {text.data(), text.size()}; }

void deliver_directory(DirectoryCaptureCommandHandler& parser, std::uint32_t type, pipespec_sink* sink) {
  const ICounterDirectory& parsed = parser.GetCounterDirectory();
  const auto on_wire = [&](std::uint16_t uid) { return uid == 0 ? uid : parser.TranslateUIDCopyToOriginal(uid); };
  std::vector<pipespec_device> devices;
  for (const auto& [uid, device] : parsed.GetDevices())
    devices.push_back({on_wire(uid), device->m_Cores, borrow(device->m_Name)});
  std::vector<pipespec_counter_set> sets;
  for (const auto& [uid, set] : parsed.GetCounterSets())
    sets.push_back({on_wire(uid), set->m_Count, borrow(set->m_Name)});
  std::vector<pipespec_category> categories;
  std::vector<std::vector<pipespec_counter>> counters;
  for (const auto& category : parsed.GetCategories()) {
    auto& own = counters.emplace_back();
    for (const std::uint16_t uid : category->m_Counters) {
      const Counter& c = *parsed.GetCounter(uid);
      if (uid != c.m_Uid) continue;  // a further core of the one before
      own.push_back({c.m_Uid, c.m_MaxCounterUid, on_wire(c.m_DeviceUid), on_wire(c.m_CounterSetUid), c.m_Class,
                     c.m_Interpolation, c.m_Multiplier, borrow(c.m_Name), borrow(c.m_Description),
                     c.m_Units.empty() ? pipespec_string{} : borrow(c.m_Units)});
    }
    categories.push_back({borrow(category->m_Name), own.data(), own.size()});
  }
  const pipespec_packet value{
      type,
      {.directory = {devices.data(), devices.size(), sets.data(), sets.size(), categories.data(), categories.size()}}};
  sink->deliver(sink, &value);
}

pipespec_status decode_directory(const pipespec_input* input, pipespec_sink* sink) {
  // Each device or set that it parses uses up one of the 65,535 uids of the process.
  if (input->order != PIPESPEC_LITTLE_ENDIAN || GetNextUid(true) > 60'000) return PIPESPEC_BEYOND_LIMITS;
  return catching([&] {
    // A Packet owns its body. This one is never destroyed, so that the parser reads pipespec's guarded memory.
    std::unique_ptr<unsigned char[]> body(input->size == 0 ? nullptr : const_cast<unsigned char*>(input->body));
    alignas(arm::pipe::Packet) std::byte storage[sizeof(arm::pipe::Packet)];
    const auto* packet = new (storage) arm::pipe::Packet(input->type, static_cast<std::uint32_t>(input->size), body);
    DirectoryCaptureCommandHandler parser(0, 2, 1U << 22);
    parser(*packet);
    if (sink != nullptr) deliver_directory(parser, input->type, sink);
    return PIPESPEC_OK;
  });
}

#endif

constexpr pipespec_subject armnn_subject = [] {
  pipespec_subject subject{.interface_version = PIPESPEC_INTERFACE_VERSION, .name = "Arm NN"};
  subject.codecs[PIPESPEC_METADATA] = encoder<metadata_sender>;
  subject.codecs[PIPESPEC_DIRECTORY] = encoder<directory_sender>;
#ifdef ARMNN_HAS_DIRECTORY_PARSER
  subject.codecs[PIPESPEC_DIRECTORY].decode = decode_directory;
#endif
  subject.codecs[PIPESPEC_PERIODIC_SELECTION] = encoder<selection_sender>;
  subject.codecs[PIPESPEC_PERIODIC_CAPTURE] = encoder<capture_sender>;
  subject.codecs[PIPESPEC_TIMELINE_DIRECTORY] = encoder<timeline_directory_sender>;
  subject.codecs[PIPESPEC_TIMELINE_MESSAGES] = encoder<messages_sender>;
  subject.buffer = buffer_functions;
  subject.last_error = [] { return last_error.c_str(); };
  return subject;
}();

}  // namespace

const pipespec_subject* pipespec_get_subject() { return &armnn_subject; }
