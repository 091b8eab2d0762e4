// Each encoder and decoder, through the subject interface.
#include <fmt/format.h>

#include "suite.h"
#include "workloads.h"

namespace pipespec::benchmarks {
namespace {

using subject::Subject;

struct Kind {
  const char* name;
  wire::PacketType type;
  wire::Packet (*make)(std::size_t count, Dice& dice);
  std::size_t small, usual;
};

constexpr Kind directory_kind{"directory", wire::PacketType::directory, make_directory, 5, 100};
constexpr Kind kinds[] = {
    {"metadata", wire::PacketType::metadata, make_metadata, 5, 13},
    directory_kind,
    {"selection", wire::PacketType::periodic_selection, make_periodic_selection, 5, 50},
    {"job-selection", wire::PacketType::job_selection, make_job_selection, 5, 50},
    {"capture", wire::PacketType::periodic_capture, make_periodic_capture, 5, 50},
    {"job-capture", wire::PacketType::pre_job_capture, make_job_capture, 5, 50},
    {"timeline-directory", wire::PacketType::timeline_directory, make_timeline_directory, 1, 5},
    {"timeline", wire::PacketType::timeline_messages, make_timeline, 10, 100},
};

struct Workload {
  Kind kind;
  std::size_t count;
  ByteOrder order;

  // Iterations take these in turn, so that small packets do not all have one shape.
  std::vector<wire::Packet> packets() const {
    Dice dice(count);
    std::vector<wire::Packet> variants(count <= kind.usual ? 4 : 1);
    for (wire::Packet& packet : variants) packet = kind.make(count, dice);
    return variants;
  }
};

std::size_t largest_size(const std::vector<wire::Packet>& packets) {
  std::size_t largest = 0;
  for (const wire::Packet& packet : packets) largest = std::max(largest, encoded_size(packet));
  return largest;
}

// Times `operate(item)` on each item in turn. `operate` gives a status; the first try of each must be a success.
template <class Item, class Operate>
Loop loop_over(const Subject* subject, const Workload& work, std::vector<Item> all, std::size_t bytes,
               const Operate& operate) {
  const pipespec_status expected = operate(all.front());
  // A subject's own metadata or timeline directory is of about the usual size.
  if (expected == PIPESPEC_BEYOND_LIMITS || (expected == PIPESPEC_OWN_VALUE && work.count != work.kind.usual))
    throw std::runtime_error("skipped: beyond the subject's limits");
  if (expected != PIPESPEC_OK && expected != PIPESPEC_OWN_VALUE) throw std::runtime_error(subject->describe(expected));
  return [=, shared = std::make_shared<std::vector<Item>>(std::move(all))](benchmark::State& state) {
    const std::span items(*shared);
    std::size_t turn = 0;
    pipespec_status wrong = 0;
    for (auto _ : state) wrong |= operate(items[turn++ & (items.size() - 1)]) ^ expected;
    if (wrong != 0) return state.SkipWithError("the subject failed on some iterations");
    state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(bytes));
  };
}

std::size_t mean_size(const std::vector<wire::Packet>& packets) {
  std::size_t total = 0;
  for (const wire::Packet& packet : packets) total += encoded_size(packet);
  return total / packets.size();
}

// Encodes into given memory if the subject has no send(). Otherwise: reserve, encode and commit; then read and release,
// so that the buffer never fills.
Loop prepared_loop(const Subject& subject, const Workload& work) {
  const auto packets = work.packets();
  std::vector<subject::Handle> prepared;
  for (const wire::Packet& packet : packets) {
    auto value = subject.prepare(packet, work.order);
    if (!value) return loop_over(&subject, work, std::vector{0}, 0, [status = value.error()](int) { return status; });
    prepared.push_back(std::move(*value));
  }
  if (subject.codec(work.kind.type).send == nullptr) {
    const auto out = std::make_shared<ByteVector>((2 * largest_size(packets)) + usual_packet_size);
    return loop_over(&subject, work, std::move(prepared), mean_size(packets),
                     [out, encode = subject.prepared_encoder(work.kind.type)](const subject::Handle& value) {
                       std::size_t written = 0;
                       return encode(value.get(), out->data(), out->size(), &written);
                     });
  }
  const std::shared_ptr<void> buffer = subject.create_buffer(std::max(largest_size(packets), usual_packet_size));
  const auto operate = [buffer, send = subject.codec(work.kind.type).send,
                        functions = subject.table().buffer](const subject::Handle& value) -> pipespec_status {
    if (!buffer) return PIPESPEC_BEYOND_LIMITS;
    const pipespec_status status = send(value.get(), buffer.get());
    pipespec_span span;
    while (functions.read(buffer.get(), &span)) functions.release(buffer.get(), &span, span.size);
    return status;
  };
  return loop_over(&subject, work, std::move(prepared), mean_size(packets), operate);
}

// For a subject that has no prepared values.
Loop encode_loop(const Subject& subject, const Workload& work) {
  const auto packets = std::make_shared<std::vector<wire::Packet>>(work.packets());
  std::vector<std::unique_ptr<subject::CPacket>> values;
  for (const wire::Packet& packet : *packets) values.push_back(std::make_unique<subject::CPacket>(packet));
  const auto out = std::make_shared<ByteVector>((2 * largest_size(*packets)) + usual_packet_size);
  return loop_over(&subject, work, std::move(values), mean_size(*packets),
                   [packets, out, encode = subject.codec(work.kind.type).encode,
                    order = subject::to_c(work.order)](const auto& value) {
                     std::size_t written = 0;
                     return encode(value->get(), order, out->data(), out->size(), &written);
                   });
}

Loop decode_loop(const Subject& subject, const Workload& work) {
  const auto packets = work.packets();
  const auto bodies = std::make_shared<std::vector<subject::Input>>();
  std::vector<pipespec_input> inputs;
  inputs.reserve(packets.size());
  for (const wire::Packet& packet : packets)
    inputs.push_back(bodies->emplace_back(subject::input_for(packet, work.order)).to_c());
  return loop_over(&subject, work, std::move(inputs), mean_size(packets),
                   [bodies, decode = subject.codec(work.kind.type).decode](const pipespec_input& input) {
                     return decode(&input, nullptr);
                   });
}

Loop memcpy_loop(const Workload& work) {
  const auto packets = work.packets();
  std::vector<ByteVector> all;
  all.reserve(packets.size());
  for (const wire::Packet& packet : packets) all.push_back(to_bytes(packet, work.order));
  return loop_over(nullptr, work, std::move(all), mean_size(packets),
                   [out = std::make_shared<ByteVector>(largest_size(packets))](const ByteVector& bytes) {
                     benchmark::DoNotOptimize(std::memcpy(out->data(), bytes.data(), bytes.size()));
                     return PIPESPEC_OK;
                   });
}

// Calls `add(name, workload)` for each size and byte order.
void for_each_workload(const char* operation, auto add) {
  for (const Kind& kind : kinds) {
    for (const auto& [order, order_name] : byte_orders) {
      for (const std::size_t count : {kind.small, kind.usual, 10 * kind.usual})
        add(fmt::format("{}/{}/{}/{}", operation, kind.name, order_name, count), Workload{kind, count, order});
    }
  }
}

}  // namespace

void add_codec_benchmarks(Suite& suite, const Subject& subject) {
  for_each_workload("encode", [&](const std::string& name, const Workload& work) {
    const pipespec_codec& codec = subject.codec(work.kind.type);
    const auto loop = codec.prepare != nullptr ? prepared_loop : encode_loop;
    if (codec.prepare != nullptr || codec.encode != nullptr)
      suite.push_back({name, [=, &subject] { return loop(subject, work); }});
  });
  for_each_workload("decode", [&](const std::string& name, const Workload& work) {
    if (subject.codec(work.kind.type).decode != nullptr)
      suite.push_back({name, [=, &subject] { return decode_loop(subject, work); }});
  });
}

void add_memcpy_benchmarks(Suite& suite) {
  for (const char* operation : {"encode", "decode"}) {
    for_each_workload(operation, [&](const std::string& name, const Workload& work) {
      suite.push_back({name, [work] { return memcpy_loop(work); }});
    });
  }
}

void add_scale_benchmarks(Suite& suite, const Subject& ours) {
  for (const std::size_t count : {10'000, 60'000}) {
    suite.push_back({fmt::format("decode/directory/le/{}", count),
                     [count, &ours] { return decode_loop(ours, {directory_kind, count, ByteOrder::little}); }});
  }
}

}  // namespace pipespec::benchmarks
