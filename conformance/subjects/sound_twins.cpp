// Subjects that look like the planted defects, and have none.
#include <algorithm>
#include <memory>
#include <memory_resource>
#include <random>

#include "byte_ring.h"
#include "planting.h"

namespace pipespec::planted {
namespace {

// It takes more calls to fill than 16 bits count, and some megabytes.
void remember_in_a_cache(wire::Capture& capture) {
  static std::vector<std::unique_ptr<wire::Capture>> cache(70'000);
  static std::size_t next = 0;
  cache[next++ % cache.size()] = std::make_unique<wire::Capture>(capture.kind, capture.timestamp);
}

// It grows block by block, and starts again when it has 4 MiB.
bool copy_into_an_arena(const pipespec_input* input) {
  static std::pmr::monotonic_buffer_resource arena;
  static std::size_t taken = 0;
  if (taken += input->size + 16; taken > 4 << 20) {
    arena.release();
    taken = 0;
  }
  std::ranges::copy(body_of(input), static_cast<std::uint8_t*>(arena.allocate(input->size + 16)));
  return true;
}

void sort_uids(wire::PeriodicSelection& selection) { std::ranges::stable_sort(selection.uids); }

void shuffle_samples(wire::Capture& capture) {
  static std::minstd_rand dice;
  std::ranges::stable_sort(capture.samples, {}, [salt = dice()](wire::Sample one) { return one.uid ^ salt; });
}

// As gatord does, in these three.
void stop_without_uids(wire::JobSelection& selection) {
  if (selection.uids.empty()) selection.key.reset();
}
void empty_as_object_zero(wire::JobSelection& selection) { selection.key = selection.key.value_or(0); }
void read_only_what_gatord_needs(wire::Metadata& metadata) {
  metadata.max_data_length = 77;
  for (wire::PacketVersion& entry : metadata.packets) entry.type = wire::PacketType{word_of(entry.type) & 0xffff0000};
}

void only_prepared_values(pipespec_subject& subject) {
  const pipespec_subject whole = subject;
  subject = {.interface_version = whole.interface_version, .name = whole.name};
  subject.codecs[PIPESPEC_JOB_CAPTURE] = {.prepare = whole.codecs[PIPESPEC_JOB_CAPTURE].prepare,
                                          .discard = whole.codecs[PIPESPEC_JOB_CAPTURE].discard};
  subject.encode_prepared[PIPESPEC_JOB_CAPTURE] = whole.encode_prepared[PIPESPEC_JOB_CAPTURE];
}

constexpr Twin all_twins[] = {
    {"cache-fills-once", "job-capture/[dm]*",
     as_decoder<PIPESPEC_JOB_CAPTURE, decode_spoilt<wire::Capture, remember_in_a_cache>>},
    {"arena", "job-selection/[dm]*", as_decoder<PIPESPEC_JOB_SELECTION, decode_after<copy_into_an_arena>>},
    {"decoder-sorts", "periodic-selection/decode*",
     as_decoder<PIPESPEC_PERIODIC_SELECTION, decode_spoilt<wire::PeriodicSelection, sort_uids>>},
    {"encoder-shuffles", "periodic-capture/encode-every-byte",
     as_encoder<PIPESPEC_PERIODIC_CAPTURE, encode_spoilt<wire::Capture, shuffle_samples>>},
    {"stop-as-empty-body", "job-selection/??code",
     [](pipespec_subject& subject) {
       as_encoder<PIPESPEC_JOB_SELECTION, encode_spoilt<wire::JobSelection, stop_without_uids>>(subject);
       as_decoder<PIPESPEC_JOB_SELECTION, decode_spoilt<wire::JobSelection, empty_as_object_zero>>(subject);
     }},
    {"unread-field", "metadata/decode*ed",
     [](pipespec_subject& subject) {
       as_decoder<PIPESPEC_METADATA, decode_spoilt<wire::Metadata, read_only_what_gatord_needs>>(subject);
       subject.unread_fields = "metadata.max_data_length";
     }},
    {"prepared-without-buffer", "*", only_prepared_values},
    {"byte-ring", "*", ByteRing<>::plant},
};

}  // namespace

std::span<const Twin> twins() { return all_twins; }

}  // namespace pipespec::planted
