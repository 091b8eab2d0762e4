#include "planted.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "planting.h"
#include "wire/directory_view.h"

namespace pipespec::planted {
namespace {

// ---- Wrong values ----

void cut_process_name(wire::Metadata& metadata) { metadata.process_name = metadata.process_name.substr(0, 60); }

void swap_halves(wire::Directory& directory) {
  for (wire::Category& category : directory.categories) {
    for (wire::Counter& counter : category.counters) {
      const wire::CounterClass old_class = counter.counter_class;
      counter.counter_class = wire::CounterClass{std::to_underlying(counter.interpolation)};
      counter.interpolation = wire::Interpolation{std::to_underlying(old_class)};
    }
  }
}

void narrow_period(wire::PeriodicSelection& selection) {
  if (selection.key) *selection.key &= 0xffff;
}
void drop_odd_uid(wire::PeriodicSelection& selection) {
  selection.uids.resize(selection.uids.size() & ~std::size_t{1});
}
void narrow_timestamp(wire::Capture& capture) { capture.timestamp &= 0xffffffff; }

void swap_head_and_tail(wire::TimelineMessages& packet) {
  for (wire::Message& message : packet.messages) {
    if (auto* link = std::get_if<wire::Relationship>(&message)) std::swap(link->head, link->tail);
  }
}

// ---- Wrong bytes ----

std::size_t name_offset_in_words(MutableBytes packet, ByteOrder order) {
  const MutableBytes body = packet.subspan(wire::header_size);
  const auto patched = wire::DirectoryView::open(body, order)
                           ->visit(Overloaded{[&](const wire::DeviceView& device) {
                                                set_word(body, device.at + 4, (device.name.at - device.at) / 4, order);
                                              },
                                              [](const auto&) {}});
  return patched ? packet.size() : 0;
}

std::size_t count_header_in_length(MutableBytes packet, ByteOrder order) {
  set_word(packet, 4, packet.size(), order);
  return packet.size();
}

std::size_t overwrite_first_nul(MutableBytes packet, ByteOrder) {
  *std::ranges::find(packet.subspan(wire::header_size + wire::metadata_at::pool), 0) = ' ';
  return packet.size();
}

pipespec_status encode_without_padding(const pipespec_packet* value, pipespec_order order, std::uint8_t* out,
                                       std::size_t room, std::size_t* written) {
  const auto packet = std::get<wire::TimelineMessages>(subject::from_c(*value));
  wire::RawPacket raw{wire::PacketType::timeline_messages};
  for (const wire::Message& message : packet.messages) {
    const ByteVector one =
        wire::to_bytes(wire::TimelineMessages{packet.thread_id_size, {message}}, order_from_c(order));
    const auto* label = std::get_if<wire::Label>(&message);
    append(raw.body,
           Bytes(one).subspan(wire::header_size, label != nullptr ? 17 + label->text.size() : std::dynamic_extent));
  }
  *written = encoded_size(raw);
  return encode(raw, order_from_c(order), {out, room}) ? PIPESPEC_OK : PIPESPEC_NO_ROOM;
}

pipespec_status encode_little_endian(const pipespec_packet* value, pipespec_order, std::uint8_t* out, std::size_t room,
                                     std::size_t* written) {
  return sound_codec(value->type).encode(value, PIPESPEC_LITTLE_ENDIAN, out, room, written);
}

pipespec_status prepare_little_endian(const pipespec_packet* value, pipespec_order, void** prepared) {
  return sound_codec(value->type).prepare(value, PIPESPEC_LITTLE_ENDIAN, prepared);
}

// ---- Too little room ----

pipespec_status encode_forgetting_header(const pipespec_packet* value, pipespec_order order, std::uint8_t* out,
                                         std::size_t room, std::size_t* written) {
  return sound_codec(value->type).encode(value, order, out, room + wire::header_size, written);
}

pipespec_status encode_what_fits(const pipespec_packet* value, pipespec_order order, std::uint8_t* out,
                                 std::size_t room, std::size_t* written) {
  pipespec_packet fewer = *value;
  if (room >= 16) fewer.as.capture.sample_count = std::min(fewer.as.capture.sample_count, (room - 16) / 6);
  return sound_codec(value->type).encode(&fewer, order, out, room, written);
}

// ---- Careless decoders ----

bool names_follow_records(const pipespec_input* input) {
  const auto view = wire::DirectoryView::open(body_of(input), order_from_c(input->order));
  bool follow = true;
  return view &&
         view->visit(Overloaded{[&](const wire::CounterView& counter) {
                                  follow &= counter.name.at == counter.at + wire::directory_size::counter;
                                },
                                [](const auto&) {}}) &&
         follow;
}

bool is_todays_layout(const pipespec_input* input) {
  const auto view = wire::DirectoryView::open(body_of(input), order_from_c(input->order));
  return view && view->layout() == wire::DirectoryLayout{};
}

bool trust_device_count(const pipespec_input* input) {
  if (input->size < wire::directory_size::header) return false;
  const ByteOrder order = order_from_c(input->order);
  const std::size_t count = unchecked_word(input->body, order) >> 16;
  const std::size_t table = unchecked_word(input->body + 4, order);
  if (table > input->size) return false;
  [[maybe_unused]] volatile std::uint32_t entry = 0;
  for (std::size_t index = 0; index < count; ++index) entry = unchecked_word(input->body + table + (4 * index), order);
  return true;
}

bool trust_final_nul(const pipespec_input* input) {
  const auto view = wire::decode_metadata(body_of(input), order_from_c(input->order));
  if (!view) return false;
  for (const volatile char* at = view->process_name.chars.data(); *at != '\0';) ++at;
  return true;
}

bool abort_if_ragged(const pipespec_input* input) {
  if (input->size % 2 != 0) std::abort();
  return true;
}

bool hang_if_ragged(const pipespec_input* input) {
  while (input->size % 2 != 0) pause();
  return true;
}

// ---- Buffers ----

void release_all(void* buffer, pipespec_span* readable, std::size_t) {
  sound_buffer().release(buffer, readable, readable->size);
}

bool grant_too_much(void* buffer, std::size_t wanted, pipespec_span* grant) {
  if (!sound_buffer().reserve(buffer, wanted - (wanted % 32 == 1 && wanted > 1 ? 1 : 0), grant)) return false;
  grant->size = wanted;
  return true;
}

void lose_short_commits(void* buffer, pipespec_span* grant, std::size_t used) {
  sound_buffer().commit(buffer, grant, used < grant->size ? 0 : used);
}

// As a pool of one fixed buffer would, if it forgot to take back a grant that was given up.
void leak_unused_grants(pipespec_subject& subject) {
  thread_local const void* starved = nullptr;
  subject.buffer.commit = [](void* buffer, pipespec_span* grant, std::size_t used) {
    if (used == 0) starved = buffer;
    sound_buffer().commit(buffer, grant, used);
  };
  subject.buffer.reserve = [](void* buffer, std::size_t wanted, pipespec_span* grant) {
    return buffer != starved && sound_buffer().reserve(buffer, wanted, grant);
  };
  subject.buffer.destroy = [](void* buffer) {
    starved = nullptr;
    sound_buffer().destroy(buffer);
  };
}

// clang-format off
constexpr Defect plain_defects[] = {
    {"missing-nul", "metadata/encode", "metadata.encoded-faithfully", as_encoder<PIPESPEC_METADATA, encode_patched<overwrite_first_nul>>},
    {"swapped-halves", "directory/encode", "directory.encoded-faithfully", as_encoder<PIPESPEC_DIRECTORY, encode_spoilt<wire::Directory, swap_halves>>},
    {"offset-in-words", "directory/encode", "directory.offset-in-bounds", as_encoder<PIPESPEC_DIRECTORY, encode_patched<name_offset_in_words>>},
    {"wrong-length", "directory/encode-recorded", "framing.packets-whole", as_encoder<PIPESPEC_DIRECTORY, encode_patched<count_header_in_length>>},
    {"narrow-period", "periodic-selection/encode", "selection.encoded-faithfully", as_encoder<PIPESPEC_PERIODIC_SELECTION, encode_spoilt<wire::PeriodicSelection, narrow_period>>},
    {"byte-order-ignored", "job-capture/encode", "capture.encoded-faithfully", as_encoder<PIPESPEC_JOB_CAPTURE, encode_little_endian>},
    {"missing-padding", "timeline-messages/encode", "timeline.encoded-faithfully", as_encoder<PIPESPEC_TIMELINE_MESSAGES, encode_without_padding>},
    {"sender-ignores-order", "periodic-capture/send", "capture.encoded-faithfully", [](pipespec_subject& s) { s.codecs[PIPESPEC_PERIODIC_CAPTURE].prepare = prepare_little_endian; }},

    {"writes-past-room", "job-selection/encode-without-room", "survival.subject-in-bounds", as_encoder<PIPESPEC_JOB_SELECTION, encode_forgetting_header>},
    {"drops-what-does-not-fit", "periodic-capture/encode-without-room", "framing.no-room-reported", as_encoder<PIPESPEC_PERIODIC_CAPTURE, encode_what_fits>},

    {"process-name-cut", "metadata/decode", "metadata.decoded-faithfully", as_decoder<PIPESPEC_METADATA, decode_spoilt<wire::Metadata, cut_process_name>>},
    {"swapped-halves-read", "directory/decode-plain", "directory.decoded-faithfully", as_decoder<PIPESPEC_DIRECTORY, decode_spoilt<wire::Directory, swap_halves>>},
    {"name-must-follow-record", "directory/decode-scattered", "directory.decoded-faithfully", as_decoder<PIPESPEC_DIRECTORY, decode_after<names_follow_records>>},
    {"no-2019-layouts", "directory/decode-2019-layouts", "directory.old-layouts-read", as_decoder<PIPESPEC_DIRECTORY, decode_after<is_todays_layout>>},
    {"uids-read-in-words", "periodic-selection/decode", "selection.decoded-faithfully", as_decoder<PIPESPEC_PERIODIC_SELECTION, decode_spoilt<wire::PeriodicSelection, drop_odd_uid>>},
    {"narrow-timestamp", "periodic-capture/decode-recorded", "capture.decoded-faithfully", as_decoder<PIPESPEC_PERIODIC_CAPTURE, decode_spoilt<wire::Capture, narrow_timestamp>>},
    {"head-and-tail-swapped", "timeline-messages/decode", "timeline.decoded-faithfully", as_decoder<PIPESPEC_TIMELINE_MESSAGES, decode_spoilt<wire::TimelineMessages, swap_head_and_tail>>},

    {"unchecked-count", "directory/decode-damaged", "survival.subject-in-bounds", as_decoder<PIPESPEC_DIRECTORY, decode_after<trust_device_count>>},
    {"unchecked-nul", "metadata/decode-damaged", "survival.subject-in-bounds", as_decoder<PIPESPEC_METADATA, decode_after<trust_final_nul>>},
    {"aborts-when-ragged", "periodic-capture/decode-damaged", "survival.subject-returns", as_decoder<PIPESPEC_PERIODIC_CAPTURE, decode_after<abort_if_ragged>>},
    {"hangs-when-ragged", "job-selection/decode-damaged", "survival.subject-returns", as_decoder<PIPESPEC_JOB_SELECTION, decode_after<hang_if_ragged>>},

    {"release-frees-too-much", "buffer/model", "buffer.bytes-kept", [](pipespec_subject& s) { s.buffer.release = release_all; }},
    {"grant-too-long", "buffer/model", "buffer.grants-usable", [](pipespec_subject& s) { s.buffer.reserve = grant_too_much; }},
    {"short-commit-lost", "buffer/model", "buffer.commits-readable", [](pipespec_subject& s) { s.buffer.commit = lose_short_commits; }},
    {"unused-grant-leaks", "buffer/model", "buffer.room-returns", leak_unused_grants},
};
// clang-format on

}  // namespace

std::span<const Defect> defects() {
  static const std::vector<Defect> all = [] {
    std::vector<Defect> both(std::begin(plain_defects), std::end(plain_defects));
    both.insert(both.end(), subtle_defects().begin(), subtle_defects().end());
    return both;
  }();
  return all;
}

const pipespec_subject* subject_with(std::string_view name) {
  static const std::vector<pipespec_subject> tables = [] {
    std::vector<pipespec_subject> planted;
    const auto add = [&](const auto& change) {
      pipespec_subject& table = planted.emplace_back(subject::reference_subject());
      table.name = change.name.data();
      table.last_error = nullptr;
      change.plant(table);
    };
    std::ranges::for_each(defects(), add);
    std::ranges::for_each(twins(), add);
    return planted;
  }();
  const auto found = std::ranges::find(tables, name, &pipespec_subject::name);
  return found != tables.end() ? &*found : nullptr;
}

}  // namespace pipespec::planted
