#include "subject/values.h"

namespace pipespec::subject {
namespace {

pipespec_string borrow(const std::string& text) { return {text.c_str(), text.size()}; }
std::string copy(pipespec_string text) { return text.size == 0 ? std::string() : std::string(text.chars, text.size); }

template <class Range, class Convert>
auto convert_all(const Range& items, Convert convert) {
  std::vector<decltype(convert(*items.begin()))> converted;
  converted.reserve(items.size());
  for (const auto& item : items) converted.push_back(convert(item));
  return converted;
}

pipespec_counter counter_to_c(const wire::Counter& counter) {
  return {counter.uid,
          counter.max_uid,
          counter.device,
          counter.counter_set,
          std::to_underlying(counter.counter_class),
          std::to_underlying(counter.interpolation),
          counter.multiplier,
          borrow(counter.name),
          borrow(counter.description),
          counter.units ? borrow(*counter.units) : pipespec_string{}};
}

wire::Counter counter_from_c(const pipespec_counter& counter) {
  return {counter.uid,
          counter.max_uid,
          counter.device,
          counter.counter_set,
          wire::CounterClass{counter.counter_class},
          wire::Interpolation{counter.interpolation},
          counter.multiplier,
          copy(counter.name),
          copy(counter.description),
          counter.units.chars != nullptr ? std::optional(copy(counter.units)) : std::nullopt};
}

pipespec_message message_to_c(const wire::Message& message) {
  using C = pipespec_message;
  return std::visit(
      Overloaded{
          [](const wire::Label& m) { return C{.id = PIPESPEC_LABEL, .guid = m.guid, .text = borrow(m.text)}; },
          [](const wire::Entity& m) { return C{.id = PIPESPEC_ENTITY, .guid = m.guid}; },
          [](const wire::EventClass& m) {
            return C{.id = PIPESPEC_EVENT_CLASS, .guid = m.guid, .name_guid = m.name.value_or(0)};
          },
          [](const wire::Relationship& m) {
            return C{.id = PIPESPEC_RELATIONSHIP,
                     .guid = m.guid,
                     .relationship_type = std::to_underlying(m.type),
                     .head = m.head,
                     .tail = m.tail,
                     .attribute = m.attribute};
          },
          [](const wire::Event& m) {
            return C{.id = PIPESPEC_EVENT, .guid = m.guid, .timestamp = m.timestamp, .thread = m.thread};
          },
          [](const wire::OtherMessage& m) { return C{.id = m.id}; },
      },
      message);
}

wire::Message message_from_c(const pipespec_message& m) {
  switch (m.id) {
    case PIPESPEC_LABEL: return wire::Label{m.guid, copy(m.text)};
    case PIPESPEC_ENTITY: return wire::Entity{m.guid};
    case PIPESPEC_EVENT_CLASS: return wire::EventClass{m.guid, m.name_guid};
    case PIPESPEC_RELATIONSHIP:
      return wire::Relationship{wire::RelationshipType{m.relationship_type}, m.guid, m.head, m.tail, m.attribute};
    case PIPESPEC_EVENT: return wire::Event{m.timestamp, m.thread, m.guid};
    default: return wire::OtherMessage{m.id, {}};
  }
}

wire::Metadata metadata_from_c(const pipespec_metadata& metadata) {
  return {metadata.version,
          metadata.max_data_length,
          metadata.pid,
          copy(metadata.info),
          copy(metadata.hardware_version),
          copy(metadata.software_version),
          copy(metadata.process_name),
          convert_all(std::span(metadata.packets, metadata.packet_count), [](pipespec_packet_version entry) {
            return wire::PacketVersion{wire::PacketType{entry.type}, entry.version};
          })};
}

wire::Directory directory_from_c(const pipespec_directory& directory) {
  return {
      convert_all(
          std::span(directory.devices, directory.device_count),
          [](const pipespec_device& device) { return wire::Device{device.uid, device.cores, copy(device.name)}; }),
      convert_all(std::span(directory.counter_sets, directory.counter_set_count),
                  [](const pipespec_counter_set& set) { return wire::CounterSet{set.uid, set.count, copy(set.name)}; }),
      convert_all(std::span(directory.categories, directory.category_count), [](const pipespec_category& category) {
        return wire::Category{copy(category.name),
                              convert_all(std::span(category.counters, category.counter_count), counter_from_c)};
      })};
}

template <class Key>
wire::BasicSelection<Key, std::vector<std::uint16_t>> selection_from_c(const pipespec_selection& selection) {
  if (selection.empty) return {};
  return {static_cast<Key>(selection.key), {selection.uids, selection.uids + selection.uid_count}};
}

wire::Capture capture_from_c(wire::CaptureKind kind, const pipespec_capture& capture) {
  return {kind, capture.timestamp, kind == wire::CaptureKind::periodic ? 0 : capture.object_id,
          convert_all(std::span(capture.samples, capture.sample_count),
                      [](pipespec_sample sample) { return wire::Sample{sample.uid, sample.value}; })};
}

wire::TimelineDirectory timeline_directory_from_c(const pipespec_timeline_directory& directory) {
  return {
      directory.stream_version, directory.pointer_size, wire::ThreadIdSize{directory.thread_id_size},
      convert_all(std::span(directory.declarations, directory.declaration_count), [](const pipespec_declaration& d) {
        return wire::Declaration{d.id, copy(d.name), copy(d.ui_name), copy(d.argument_types), copy(d.argument_names)};
      })};
}

}  // namespace

wire::PacketType type_of(const wire::Packet& packet) {
  using enum wire::PacketType;
  return std::visit(Overloaded{
                        [](const wire::Metadata&) { return metadata; },
                        [](const wire::Directory&) { return directory; },
                        [](const wire::Capture& capture) { return wire::type_of(capture.kind); },
                        [](const wire::TimelineDirectory&) { return timeline_directory; },
                        [](const wire::TimelineMessages&) { return timeline_messages; },
                        [](const auto& other) { return wire::PacketType{other.type}; },
                    },
                    packet);
}

void CPacket::fill(const wire::Metadata& metadata) {
  versions_ = convert_all(metadata.packets, [](wire::PacketVersion entry) {
    return pipespec_packet_version{wire::word_of(entry.type), entry.version};
  });
  value_.as.metadata = {metadata.version,
                        metadata.max_data_length,
                        metadata.pid,
                        borrow(metadata.info),
                        borrow(metadata.hardware_version),
                        borrow(metadata.software_version),
                        borrow(metadata.process_name),
                        versions_.data(),
                        versions_.size()};
}

void CPacket::fill(const wire::Directory& directory) {
  devices_ = convert_all(directory.devices, [](const wire::Device& device) {
    return pipespec_device{device.uid, device.cores, borrow(device.name)};
  });
  counter_sets_ = convert_all(directory.counter_sets, [](const wire::CounterSet& set) {
    return pipespec_counter_set{set.uid, set.count, borrow(set.name)};
  });
  categories_ = convert_all(directory.categories, [this](const wire::Category& category) {
    const auto& counters = counters_.emplace_back(convert_all(category.counters, counter_to_c));
    return pipespec_category{borrow(category.name), counters.data(), counters.size()};
  });
  value_.as.directory = {devices_.data(),      devices_.size(),    counter_sets_.data(),
                         counter_sets_.size(), categories_.data(), categories_.size()};
}

template <class Key>
void CPacket::fill(const wire::BasicSelection<Key, std::vector<std::uint16_t>>& selection) {
  value_.as.selection = {!selection.key, selection.key.value_or(0), selection.uids.data(), selection.uids.size()};
}

void CPacket::fill(const wire::Capture& capture) {
  samples_ =
      convert_all(capture.samples, [](wire::Sample sample) { return pipespec_sample{sample.uid, sample.value}; });
  value_.as.capture = {capture.timestamp, capture.object_id, samples_.data(), samples_.size()};
}

void CPacket::fill(const wire::TimelineDirectory& directory) {
  declarations_ = convert_all(directory.declarations, [](const wire::Declaration& d) {
    return pipespec_declaration{d.id, borrow(d.name), borrow(d.ui_name), borrow(d.argument_types),
                                borrow(d.argument_names)};
  });
  value_.as.timeline_directory = {directory.stream_version, directory.pointer_size,
                                  std::to_underlying(directory.thread_id_size), declarations_.data(),
                                  declarations_.size()};
}

void CPacket::fill(const wire::TimelineMessages& packet) {
  messages_ = convert_all(packet.messages, message_to_c);
  value_.as.timeline_messages = {std::to_underlying(packet.thread_id_size), messages_.data(), messages_.size()};
}

CPacket::CPacket(const wire::Packet& packet) {
  value_.type = wire::word_of(type_of(packet));
  std::visit([this](const auto& kind) { fill(kind); }, packet);
}

wire::Packet from_c(const pipespec_packet& value) {
  using enum wire::PacketType;
  switch (wire::PacketType{value.type}) {
    case metadata: return metadata_from_c(value.as.metadata);
    case directory: return directory_from_c(value.as.directory);
    case periodic_selection: return selection_from_c<std::uint32_t>(value.as.selection);
    case job_selection: return selection_from_c<std::uint64_t>(value.as.selection);
    case periodic_capture:
    case pre_job_capture:
    case post_job_capture: return capture_from_c(wire::CaptureKind{value.type}, value.as.capture);
    case timeline_directory: return timeline_directory_from_c(value.as.timeline_directory);
    case timeline_messages: {
      const pipespec_timeline_messages& packet = value.as.timeline_messages;
      return wire::TimelineMessages{wire::ThreadIdSize{packet.thread_id_size},
                                    convert_all(std::span(packet.messages, packet.message_count), message_from_c)};
    }
    default: return wire::RawPacket{wire::PacketType{value.type}, {}};
  }
}

}  // namespace pipespec::subject
