#include "subject/reference.h"

#include "buffer/sender.h"
#include "subject/values.h"
#include "wire/directory_view.h"

namespace pipespec::subject {
namespace {

using buffer::Ring;

// ---- The buffer ----

constexpr std::size_t packets_in_ring = 4;

Ring& ring_of(void* buffer) { return *static_cast<Ring*>(buffer); }

static_assert(sizeof(Ring::Reservation) <= sizeof(pipespec_span::own));

constexpr pipespec_buffer ring_functions{
    .create = [](std::size_t packet_size) -> void* {
      return packet_size <= Ring::max_capacity / packets_in_ring ? new Ring(packets_in_ring * packet_size) : nullptr;
    },
    .destroy = [](void* buffer) { delete &ring_of(buffer); },
    .reserve =
        [](void* buffer, std::size_t wanted, pipespec_span* grant) {
          auto reservation = ring_of(buffer).reserve(wanted);
          if (!reservation) return false;
          grant->data = reservation->bytes().data();
          grant->size = reservation->bytes().size();
          new (&grant->own) Ring::Reservation(std::move(*reservation));
          return true;
        },
    .commit = [](void*, pipespec_span* grant,
                 std::size_t used) { std::launder(reinterpret_cast<Ring::Reservation*>(&grant->own))->commit(used); },
    .read =
        [](void* buffer, pipespec_span* readable) {
          const Bytes bytes = ring_of(buffer).read();
          readable->data = const_cast<std::uint8_t*>(bytes.data());
          readable->size = bytes.size();
          return !bytes.empty();
        },
    .release = [](void* buffer, pipespec_span*, std::size_t used) { ring_of(buffer).release(used); },
    .partial_release = true,
    .several_grants = true,
    .thread_safe = true,
};

// ---- The framer ----

constexpr pipespec_framer framer_functions{
    .create = [](pipespec_order order, std::size_t max_length) -> void* {
      if (max_length > wire::max_body_size) return nullptr;
      return new wire::Framer(order_from_c(order), static_cast<std::uint32_t>(max_length));
    },
    .destroy = [](void* framer) { delete static_cast<wire::Framer*>(framer); },
    .feed = [](void* self, const std::uint8_t* bytes, std::size_t size, pipespec_frame_sink* sink) -> pipespec_status {
      auto& framer = *static_cast<wire::Framer*>(self);
      framer.feed({bytes, size});
      for (;;) {
        const wire::Framer::Status status = framer.next();
        if (status != wire::Framer::Status::done)
          return status == wire::Framer::Status::too_long ? PIPESPEC_REFUSED : PIPESPEC_OK;
        const wire::Frame& frame = framer.frame();
        sink->deliver(sink, wire::word_of(frame.header.type), frame.body().data(), frame.body().size());
      }
    },
};

// ---- Decoding without a sink ----

// Reads every field of a view, as a host would, in a way that the optimiser cannot drop.
class FieldSum {
 public:
  FieldSum() = default;
  FieldSum(const FieldSum&) = delete;
  FieldSum& operator=(const FieldSum&) = delete;
  ~FieldSum() { asm volatile("" : : "g"(sum_)); }

  void operator()(const wire::MetadataView& m) {
    add(m.version, m.max_data_length, m.pid, m.info, m.hardware_version, m.software_version, m.process_name);
    for (const wire::PacketVersion packet : m.packets) add(packet.type, packet.version);
  }
  template <class Key>
  void operator()(const wire::BasicSelection<Key, wire::List<std::uint16_t>>& selection) {
    add(selection.key.value_or(0));
    decode_all(selection.uids);
  }
  void operator()(const wire::CaptureView& capture) {
    add(capture.timestamp, capture.object_id);
    decode_all(capture.samples);
  }
  void operator()(const wire::DeviceView& device) { add(device.uid, device.cores, device.name); }
  void operator()(const wire::CounterSetView& set) { add(set.uid, set.count, set.name); }
  void operator()(const wire::CategoryView& category) { add(category.counter_count, category.name); }
  void operator()(const wire::CounterView& c) {
    add(c.uid, c.max_uid, c.device, c.counter_set, c.counter_class, c.interpolation,
        std::bit_cast<std::uint64_t>(c.multiplier), c.name, c.description);
    if (c.units) add(*c.units);
  }
  void operator()(const wire::TimelineDirectoryView& directory) {
    directory.visit(
        [this](const wire::DeclarationView& d) { add(d.id, d.name, d.ui_name, d.argument_types, d.argument_names); });
  }
  void operator()(const wire::LabelView& m, std::uint32_t) { add(m.guid, m.text); }
  void operator()(const wire::Entity& m, std::uint32_t) { add(m.guid); }
  void operator()(const wire::EventClass& m, std::uint32_t) { add(m.guid, m.name.value_or(0)); }
  void operator()(const wire::Relationship& m, std::uint32_t) { add(m.type, m.guid, m.head, m.tail, m.attribute); }
  void operator()(const wire::Event& m, std::uint32_t) { add(m.timestamp, m.thread, m.guid); }
  void operator()(const wire::OtherMessageView& m, std::uint32_t) { add(m.id); }

 private:
  // Into memory that is kept from packet to packet.
  template <class T>
  static void decode_all(const wire::List<T>& list) {
    thread_local std::vector<T> entries;
    entries.resize(list.size());
    list.copy_to(entries);
    asm volatile("" : : "g"(entries.data()) : "memory");
  }
  static std::uint64_t number(const wire::Text& text) { return text.chars.size() + text.at; }
  static std::uint64_t number(auto field) { return static_cast<std::uint64_t>(field); }
  void add(const auto&... fields) { sum_ += (number(fields) + ...); }

  std::uint64_t sum_ = 0;
};

// ---- The codecs ----

thread_local wire::DecodeError last_decode_error;
thread_local std::string last_decode_message;

pipespec_status refuse(const wire::DecodeError& error) {
  last_decode_error = error;
  return error.problem == wire::Problem::too_much_text ? PIPESPEC_BEYOND_LIMITS : PIPESPEC_REFUSED;
}

pipespec_status status_of(const wire::Decoded<void>& visited) {
  return visited ? PIPESPEC_OK : refuse(visited.error());
}

pipespec_status deliver(const wire::Decoded<wire::Packet>& packet, pipespec_sink* sink) {
  if (!packet) return refuse(packet.error());
  sink->deliver(sink, CPacket(*packet).get());
  return PIPESPEC_OK;
}

// For a view that has made all its checks.
template <class View>
pipespec_status finish(const wire::Decoded<View>& view, pipespec_sink* sink) {
  if (!view) return refuse(view.error());
  if (sink != nullptr) return deliver(to_model(*view), sink);
  FieldSum()(*view);
  return PIPESPEC_OK;
}

template <auto Decode>
pipespec_status decode_with(const pipespec_input* input, pipespec_sink* sink) {
  return finish(Decode({input->body, input->size}, order_from_c(input->order)), sink);
}

pipespec_status decode_any_capture(const pipespec_input* input, pipespec_sink* sink) {
  return finish(
      wire::decode_capture(wire::CaptureKind{input->type}, {input->body, input->size}, order_from_c(input->order)),
      sink);
}

pipespec_status decode_directory(const pipespec_input* input, pipespec_sink* sink) {
  const auto view = wire::DirectoryView::open({input->body, input->size}, order_from_c(input->order));
  if (!view) return refuse(view.error());
  return sink != nullptr ? deliver(to_model(*view), sink) : status_of(view->visit(FieldSum()));
}

pipespec_status decode_messages(const pipespec_input* input, pipespec_sink* sink) {
  thread_local const wire::TimelineSchema four(wire::standard_timeline_directory(wire::ThreadIdSize::four));
  thread_local const wire::TimelineSchema eight(wire::standard_timeline_directory(wire::ThreadIdSize::eight));
  const wire::TimelineSchema& schema = input->thread_id_size == 4 ? four : eight;
  const Bytes body(input->body, input->size);
  const ByteOrder order = order_from_c(input->order);
  return sink != nullptr ? deliver(wire::decode_timeline_messages(body, order, schema), sink)
                         : status_of(schema.visit(body, order, FieldSum()));
}

pipespec_status decode_command(const pipespec_input* input, pipespec_sink* sink) {
  return sink != nullptr ? deliver(wire::RawPacket{wire::PacketType{input->type}, {}}, sink) : PIPESPEC_OK;
}

pipespec_status status_of(const wire::Encoded& size, std::size_t* written) {
  if (!size) return size.error() == wire::EncodeError::no_room ? PIPESPEC_NO_ROOM : PIPESPEC_BEYOND_LIMITS;
  *written = *size;
  return PIPESPEC_OK;
}

pipespec_status encode_any(const pipespec_packet* value, pipespec_order order, std::uint8_t* out, std::size_t room,
                           std::size_t* written) {
  return status_of(wire::encode(from_c(*value), order_from_c(order), {out, room}), written);
}

template <class Value>
struct Prepared {
  Value value;
  ByteOrder order;
};

template <class Value>
pipespec_status encode_prepared(void* prepared, std::uint8_t* out, std::size_t room, std::size_t* written) {
  const auto& packet = *static_cast<const Prepared<Value>*>(prepared);
  return status_of(encode(packet.value, packet.order, {out, room}), written);
}

template <class Value>
constexpr pipespec_codec codec_for(decltype(pipespec_codec::decode) decode) {
  return {
      .encode = encode_any,
      .decode = decode,
      .prepare = [](const pipespec_packet* value, pipespec_order order, void** prepared) -> pipespec_status {
        *prepared = new Prepared<Value>{std::get<Value>(from_c(*value)), order_from_c(order)};
        return PIPESPEC_OK;
      },
      .send = [](void* prepared, void* buffer) -> pipespec_status {
        const auto& packet = *static_cast<const Prepared<Value>*>(prepared);
        return buffer::Sender(ring_of(buffer), packet.order).send(packet.value) ? PIPESPEC_OK : PIPESPEC_NO_ROOM;
      },
      .discard = [](void* prepared) { delete static_cast<Prepared<Value>*>(prepared); },
  };
}

constexpr pipespec_subject reference_table{
    .interface_version = PIPESPEC_INTERFACE_VERSION,
    .name = "pipespec reference",
    // In the order of pipespec_kind.
    .codecs =
        {
            codec_for<wire::Metadata>(decode_with<wire::decode_metadata>),
            codec_for<wire::Directory>(decode_directory),
            codec_for<wire::PeriodicSelection>(decode_with<wire::decode_periodic_selection>),
            codec_for<wire::JobSelection>(decode_with<wire::decode_job_selection>),
            codec_for<wire::Capture>(decode_any_capture),
            codec_for<wire::Capture>(decode_any_capture),
            codec_for<wire::TimelineDirectory>(decode_with<wire::TimelineDirectoryView::open>),
            codec_for<wire::TimelineMessages>(decode_messages),
        },
    .buffer = ring_functions,
    .last_error = [] { return (last_decode_message = wire::describe(last_decode_error)).c_str(); },
    .commands = codec_for<wire::RawPacket>(decode_command),
    .framer = framer_functions,
    .encode_prepared = {encode_prepared<wire::Metadata>, encode_prepared<wire::Directory>,
                        encode_prepared<wire::PeriodicSelection>, encode_prepared<wire::JobSelection>,
                        encode_prepared<wire::Capture>, encode_prepared<wire::Capture>,
                        encode_prepared<wire::TimelineDirectory>, encode_prepared<wire::TimelineMessages>},
};

}  // namespace

const pipespec_subject& reference_subject() { return reference_table; }

}  // namespace pipespec::subject
