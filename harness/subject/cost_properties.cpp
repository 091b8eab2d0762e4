#include "subject/cost_properties.h"

#include <fmt/format.h>

#include "generate/edges.h"
#include "subject/meters.h"
#include "subject/witness.h"

namespace pipespec::subject {
namespace {

using namespace std::chrono_literals;

// An exercise with all of our own work done beforehand. It is good until this thread's windows are used again.
struct Rehearsal {
  std::function<pipespec_status()> call = [] { return PIPESPEC_BEYOND_LIMITS; };
  std::size_t input_size = 0;

  pipespec_status operator()() const {
    const Crossing crossing;
    return call();
  }
};

Rehearsal rehearse(const Subject& subject, const Input& input, bool always_with_sink = true) {
  const auto decode = subject.codec(input.type).decode;
  if (decode == nullptr) return {};
  pipespec_sink deaf{[](pipespec_sink*, const pipespec_packet*) {}};
  return {[=, guarded = input.to_guarded_c(), with_sink = false] mutable {
            with_sink = always_with_sink || !with_sink;
            return decode(&guarded, with_sink ? &deaf : nullptr);
          },
          input.body.size()};
}
// These are repeated and never timed, so every other call can have no sink, as in a benchmark.
Rehearsal rehearse(const Subject& subject, const Decoding& trial) { return rehearse(subject, trial.input, false); }
Rehearsal rehearse(const Subject& subject, const Damaged& trial) { return rehearse(subject, trial.input); }

// From prepare() to discard(), and for send() with a buffer that lasts.
Rehearsal rehearse(const Subject& subject, const Encoding& trial, std::size_t room) {
  const wire::PacketType type = type_of(trial.value);
  const pipespec_codec codec = subject.codec(type);
  const auto encode_prepared = subject.prepared_encoder(type);
  const std::shared_ptr<void> buffer = trial.through_buffer ? subject.create_buffer(room) : Handle(nullptr, nullptr);
  if (trial.through_buffer ? !codec.send || !buffer : trial.prepared ? !encode_prepared : !codec.encode) return {};
  const MutableBytes out = output_window(room);
  std::ranges::fill(out, 0);
  return {[=, &subject, value = constant_packet(trial.value).value, order = to_c(trial.order),
           is_direct = !trial.through_buffer && !trial.prepared] {
            std::size_t written = 0;
            if (is_direct) return codec.encode(value, order, out.data(), room, &written);
            void* prepared = nullptr;
            if (const pipespec_status status = codec.prepare(value, order, &prepared)) return status;
            const Handle owner(prepared, codec.discard);
            if (!buffer) return encode_prepared(prepared, out.data(), room, &written);
            const pipespec_status status = codec.send(prepared, buffer.get());
            subject.read_empty(buffer.get(), room);
            return status;
          },
          encoded_size(trial.value)};
}
Rehearsal rehearse(const Subject& subject, const Encoding& trial) {
  return rehearse(subject, trial, ample_room(trial.value));
}
Rehearsal rehearse(const Subject& subject, const Cramped& trial) {
  const std::size_t size = encoded_size(trial.value);
  return rehearse(subject, {trial.value, trial.order, false, trial.prepared}, size - std::min(size, trial.shortfall));
}
Rehearsal rehearse(const Subject& subject, const Crowded& trial) {
  return rehearse(subject, {trial.value, trial.order, true}, trial.packet_size);
}

Rehearsal rehearse(const Subject& subject, const Framing& trial) {
  if (!subject.has_framer()) return {};
  return {[&trial, functions = subject.table().framer]() -> pipespec_status {
            const Handle framer(functions.create(to_c(trial.order), trial.max_length), functions.destroy);
            if (!framer) return PIPESPEC_BEYOND_LIMITS;
            pipespec_frame_sink deaf{[](pipespec_frame_sink*, std::uint32_t, const std::uint8_t*, std::size_t) {}};
            Bytes rest = trial.stream;
            for (const std::size_t size : trial.pieces) {
              const Bytes piece = rest.first(std::min(size, rest.size()));
              rest = rest.subspan(piece.size());
              if (const pipespec_status status = functions.feed(framer.get(), piece.data(), piece.size(), &deaf))
                return status;
            }
            return rest.empty() ? PIPESPEC_OK : functions.feed(framer.get(), rest.data(), rest.size(), &deaf);
          },
          trial.stream.size()};
}

// From create() to destroy(), which may find commits unread.
Rehearsal rehearse(const Subject& subject, const generate::BufferPlan& plan) {
  return {[&]() -> pipespec_status {
            const Handle buffer = subject.create_buffer(plan.packet_size);
            if (!buffer) return PIPESPEC_BEYOND_LIMITS;
            try {
              BufferModel model(subject.table().buffer, buffer.get(), plan.packet_size, 1);
              for (const generate::BufferStep& step : plan.steps) model.step(step);
              model.drain();
              model.write(1);
            } catch (const BufferModel::Mismatch&) {
              return PIPESPEC_BEYOND_LIMITS;
            }
            return PIPESPEC_OK;
          },
          64 * plan.steps.size()};
}

Rehearsal rehearse_any(const Subject& subject, const Exercise& exercise) {
  return std::visit([&](const auto& one) { return rehearse(subject, one); }, exercise);
}

Duration time_of(const Rehearsal& rehearsal) {
  const Duration start = cpu_time();
  rehearsal();
  return cpu_time() - start;
}

double in_ms(Duration time) { return std::chrono::duration<double, std::milli>(time).count(); }

// In the byte order that the subject takes, if it takes only one.
Outcome in_either_order(const std::function<Outcome(ByteOrder)>& check) {
  Outcome outcome = check(ByteOrder::little);
  return outcome.judged ? outcome : check(ByteOrder::big);
}

// Four times the input takes 4 times as long if the work is linear, and 16 times if it is quadratic. A cache that has
// become too small makes one such step steep, but not two in a row.
Outcome judge_steepness(const Subject& subject, const Growth& trial, std::size_t n, ByteOrder order) {
  constexpr int steep = 9;
  const std::size_t sizes[] = {n / 16, n / 4, n};
  Duration times[3];
  for (std::size_t index = 0; index < 3; ++index) {
    const Exercise exercise = trial.make(sizes[index], order);
    const Rehearsal rehearsal = rehearse_any(subject, exercise);
    times[index] = std::min({time_of(rehearsal), time_of(rehearsal), time_of(rehearsal)});
    if (index != 0 && times[index] < steep * times[index - 1]) return {};
  }
  if (times[2] < trial.time_budget) return {};
  return broke("survival.time-in-proportion",
               fmt::format("the time grows much faster than the input: {:.2f}, {:.1f} and {:.0f} ms of CPU time where "
                           "n is {}, {} and {}",
                           in_ms(times[0]), in_ms(times[1]), in_ms(times[2]), sizes[0], sizes[1], sizes[2]));
}

Outcome check_growth(const Subject& subject, const Growth& trial, ByteOrder order) {
  constexpr std::size_t least = Growth::least;
  for (std::size_t n = least;; n = std::min(2 * n, trial.most)) {
    const Exercise exercise = trial.make(n, order);
    const Rehearsal rehearsal = rehearse_any(subject, exercise);
    const PeakMemory peak;
    const Duration start = cpu_time();
    const pipespec_status status = rehearsal();
    const Duration time = cpu_time() - start;
    // What the first call takes may be taken once and for all.
    if (n == least && status == PIPESPEC_BEYOND_LIMITS) return not_judged();
    Outcome outcome = n == least ? Outcome{} : peak.judge(rehearsal.input_size);
    for (rules::Finding& finding : outcome.findings) finding.message += fmt::format("; n is {}", n);
    if (outcome.findings.empty() && time > trial.time_budget && n >= 16 * least)
      outcome = judge_steepness(subject, trial, n, order);
    if (!outcome.findings.empty() || n == trial.most) return outcome;
  }
}

Outcome check_life(const Subject& subject, const CodecLife& life, ByteOrder order) {
  using Operation::decoder, Operation::encoder, Operation::sender;
  const auto value_at = [&](std::uint64_t call) {
    return generate::specimen(life.type, {call, 'n' + std::to_string(call), 1}, generate::plain_features);
  };
  const std::size_t room = ample_room(value_at(0));
  const Handle buffer = life.operation == sender ? subject.create_buffer(room) : Handle(nullptr, nullptr);
  const auto answer = [&](const wire::Packet& value) -> EncodeResult {
    if (!buffer) return life.operation == encoder ? subject.encode(value, order, room) : EncodeResult{};
    const Crossing crossing;
    const auto prepared = subject.prepare(value, order);
    EncodeResult result{prepared ? subject.codec(life.type).send(prepared->get(), buffer.get()) : prepared.error()};
    result.bytes = subject.read_empty(buffer.get(), room);
    return result;
  };
  const auto try_one = [&](std::uint64_t call) -> Outcome {
    wire::Packet value = value_at(call);
    if (life.operation == decoder) return check(subject, Decoding{input_for(value, order), std::move(value)});
    const EncodeResult result = answer(value);
    if (result.status == PIPESPEC_BEYOND_LIMITS) return not_judged();
    if (!result.wrote())
      return broke("survival.calls-independent", "the encoder returned " + subject.describe(result.status));
    // Most encoders lay so small a packet out as ours does, and then need no slower judge.
    return result.bytes == to_bytes(value, order) ? Outcome{} : judge_output(result, {std::move(value), order});
  };

  // What fails at once is another property's to report.
  Outcome outcome = try_one(0);
  if (!outcome.judged || breaks_a_must(outcome)) return not_judged();
  std::uint64_t calls = 1;
  const PeakMemory peak;
  const auto call = [&] {
    if (!breaks_a_must(outcome)) outcome = try_one(calls++);
  };
  constexpr std::uint64_t half_of_16_bits = 33'000;
  while (calls < half_of_16_bits && !breaks_a_must(outcome)) call();
  const Outcome memory = check_memory_levels_off(half_of_16_bits, 2 * calls_that_prove_a_leak, call);
  if (!breaks_a_must(outcome)) {
    // Memory that is mapped, and not from the heap, shows only in the peak.
    return {breaks_a_must(memory) || runs_under_sanitizer() ? memory.findings : peak.judge(0).findings};
  }
  for (rules::Finding& finding : outcome.findings) finding.message += fmt::format("\nthis was call {}", calls);
  return outcome;
}

}  // namespace

Outcome check(const Subject& subject, const Repeated& trial) {
  const Rehearsal rehearsal = rehearse_any(subject, trial.exercise);
  const bool is_within_limits = rehearsal() != PIPESPEC_BEYOND_LIMITS;
  // More than the seven blocks of one size that glibc counts as in use when they are free.
  constexpr std::uint64_t first_round = 16;
  // A leak that only a large input shows is of about its size, and so needs few calls.
  constexpr std::size_t small_input = 2048, most_bytes = 128 << 20;
  const std::uint64_t most =
      rehearsal.input_size <= small_input ? calls_that_prove_a_leak : most_bytes / rehearsal.input_size;
  // Declining an input is no excuse for a leak.
  Outcome outcome = check_memory_levels_off(first_round, most, [&] { rehearsal(); });
  outcome.judged = outcome.judged && (is_within_limits || !outcome.findings.empty());
  return outcome;
}

Outcome check(const Subject& subject, const Boastful& trial) {
  // A thousand times what such a body needs.
  constexpr Duration time_budget = 250ms;
  if (runs_under_sanitizer()) return not_judged();
  rehearse(subject, input_for(generate::specimen(trial.input.type, {}, generate::plain_features), trial.input.order))();
  const Rehearsal rehearsal = rehearse(subject, trial.input);
  const PeakMemory peak;
  const Duration start = cpu_time();
  const pipespec_status status = rehearsal();
  const Duration time = cpu_time() - start;
  if (Outcome memory = peak.judge(rehearsal.input_size); breaks_a_must(memory)) return memory;
  if (time < time_budget || time_of(rehearsal) < time_budget) return {.judged = status != PIPESPEC_BEYOND_LIMITS};
  return broke(
      "survival.time-in-proportion",
      fmt::format("for {} bytes of input the subject took {:.0f} ms of CPU time", rehearsal.input_size, in_ms(time)));
}

Outcome check(const Subject& subject, const Growth& trial) {
  if (runs_under_sanitizer()) return not_judged();
  return in_either_order([&](ByteOrder order) { return check_growth(subject, trial, order); });
}

Outcome check(const Subject& subject, const CodecLife& life) {
  return in_either_order([&](ByteOrder order) { return check_life(subject, life, order); });
}

}  // namespace pipespec::subject
