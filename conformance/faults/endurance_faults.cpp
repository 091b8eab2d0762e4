// Planted faults that take a long time, or many rounds, to show in the bytes.
#include "mutant.h"

namespace pipespec::mutants {
namespace {

using namespace std::chrono_literals;
using enum wire::PacketType;

Duration age_of(const Tamper& t) { return t.now - t.connected_at; }

// A count that is kept in eight bits comes round, and the command is lost.
Mutant loses_256th(std::string_view name, std::string_view rule, std::string_view caught_by, wire::PacketType type) {
  return of_commands(name, rule, caught_by, on(type, when([](Tamper& t) { return t.received[t.type] == 256; }, drop)));
}

// Once its socket has been full it never writes these packets again.
Mutant latched_by_a_stall(std::string_view name, std::string_view rule, std::string_view caught_by,
                          std::vector<wire::PacketType> types) {
  return of_packets(name, rule, caught_by, [types = std::move(types)](Tamper& t) {
    if (t.out->bytes.size() > 100'000) t.kept = {1};
    if (!t.kept.empty() && std::ranges::count(types, t.type) != 0) drop(t);
  });
}

Mutant stuck_after_a_stall(std::string_view name, std::string_view caught_by) {
  return latched_by_a_stall(name, "directory.request-answered", caught_by, {directory});
}

// Of the command that has not arrived whole.
std::uint32_t announced_length(const Tamper& t) {
  const auto header = wire::Reader(t.unfinished_command, t.order).record<wire::header_size>(0);
  return header ? header->u32<4>() : 0;
}

template <class Stamped>
void lose_one_in_fifty(Stamped& stamped, Tamper& t) {
  stamped.timestamp -= age_of(t).count() / 50;
}

// Values are looked up by their place in the selection, and not by uid.
void take_value_of_first_counter(wire::Capture& capture, Tamper&) {
  if (!capture.samples.empty() && capture.samples.front().uid != 0) capture.samples.front().value = 1;
}

// Its baseline is taken once for each selection.
void send_running_total(Tamper& t) {
  if (t.type == periodic_selection) t.kept.clear();
  edit<wire::Capture>([](wire::Capture& capture, Tamper& tamper) {
    for (wire::Sample& sample : capture.samples) {
      if (sample.uid != 0) continue;
      tamper.kept.resize(tamper.kept.size() + sample.value);
      sample.value = static_cast<std::uint32_t>(tamper.kept.size());
    }
  })(t);
}

}  // namespace

// clang-format off
std::vector<Mutant> endurance_faults() {
  using wire::Capture;
  const auto dies = [](Tamper& t) { t.die(); };
  return {
    of_packets("capture-clock-runs-slow", "capture.timestamps-on-clock", "capture/soak", edit<Capture>(lose_one_in_fifty<Capture>)),
    of_packets("event-clock-runs-slow", "timeline.timestamps-on-clock", "capture/soak", edit_messages<wire::Event>(lose_one_in_fifty<wire::Event>)),
    of_packets("timer-wraps", "capture.every-uid-arrives", "capture/soak", on(periodic_capture, when([](Tamper& t) { return age_of(t).count() >> 32 != 0; }, drop))),
    of_packets("period-doubles-late", "capture.period-kept", "capture/soak-slowly", on(periodic_capture, when([](Tamper& t) { return age_of(t) > 6s && t.sent[t.type] % 2 == 0; }, drop))),
    of_packets("post-job-capture-lost-at-times", "capture.jobs-bracketed", "capture/soak-with-jobs", on(post_job_capture, when([](Tamper& t) { return t.sent[t.type] % 20 == 0; }, drop))),
    of_packets("pre-job-capture-lost-at-times", "capture.jobs-bracketed", "capture/soak-with-jobs", on(pre_job_capture, when([](Tamper& t) { return t.sent[t.type] % 20 == 0; }, drop))),
    of_packets("job-captures-end", "capture.jobs-bracketed", "capture/soak-with-jobs", when([](Tamper& t) { return (t.type == pre_job_capture || t.type == post_job_capture) && t.sent[t.type] > 256; }, drop)),
    of_packets("timeline-buffer-never-reused", "timeline.keeps-running", "capture/soak-with-jobs", on(timeline_messages, when([](Tamper& t) { return age_of(t) > 5s; }, drop))),
    of_packets("values-by-place", "capture.values-own", "capture/values", edit<Capture>(take_value_of_first_counter)),
    of_packets("delta-declared-absolute", "capture.values-fit-class", "capture/values", edit<wire::Directory>([](auto& d, Tamper&) { d.categories[0].counters[0].counter_class = wire::CounterClass::absolute; })),
    of_packets("absolute-declared-delta", "capture.values-fit-class", "capture/values", edit<wire::Directory>([](auto& d, Tamper&) { d.categories[1].counters[2].counter_class = wire::CounterClass::delta; })),
    of_packets("delta-never-reset", "capture.values-fit-class", "capture/values", send_running_total),
    of_packets("short-period-echoed-as-asked", "capture.period-kept", "capture/soak", edit<wire::PeriodicSelection>([](auto& echo, Tamper&) { if (echo.key == 5000U) echo.key = 1000; })),
    of_commands("idle-link-times-out", "survival.connection-kept", "handshake/idle-link", when([](Tamper& t) { return age_of(t) > 10s; }, [](Tamper& t) { t.out->hung_up = true; })),
    of_commands("ack-after-giving-up", "survival.program-lives", "handshake/no-ack", on(ack, when([](Tamper& t) { return age_of(t) > 5s; }, dies))),
    {.name = "table-of-sessions-overflows", .rule = "survival.program-lives", .caught_by = "handshake/many-reconnections",
     .on_command = on(ack, when([](Tamper& t) { return t.connections > 64; }, dies))},
    {.name = "table-of-attempts-overflows", .rule = "survival.program-lives", .caught_by = "handshake/many-hang-ups-before-ack",
     .on_disconnect = when([](Tamper& t) { return t.connections > 32 && t.received[ack] == 0; }, dies)},
    loses_256th("request-count-wraps", "directory.request-answered", "directory/many-requests", directory_request),
    loses_256th("selection-count-wraps", "selection.periodic-echoed", "selection/many-selections", periodic_selection),
    loses_256th("per-job-count-wraps", "selection.job-echoed", "selection/many-per-job-selections", job_selection),
    loses_256th("activation-count-wraps", "timeline.activation-starts", "timeline/many-activations", activate_timeline),
    of_commands("log-of-unknown-packets-overflows", "survival.program-lives", "framing/many-unknown-packets", when([](Tamper& t) { return find_kind(t.type) == nullptr && t.received[t.type] > 128; }, dies)),
    of_commands("log-of-errors-overflows", "survival.program-lives", "survival/much-nonsense", when([](Tamper& t) { return t.body_size() % 2 == 1 && t.received[t.type] > 128; }, dies)),
    of_commands("capture-outgrows-its-buffer", "survival.program-lives", "survival/many-uids", on(periodic_selection, when([](Tamper& t) { return t.body_size() > 2048; }, dies))),
    of_commands("job-capture-outgrows-its-buffer", "survival.program-lives", "survival/many-uids-with-jobs", on(job_selection, when([](Tamper& t) { return t.body_size() > 2048; }, dies))),
    {.name = "length-taken-as-signed", .rule = "survival.program-lives", .caught_by = "survival/length-wraps",
     .after_read = when([](Tamper& t) { return announced_length(t) >> 31 != 0; }, dies)},
    {.name = "watchdog-fires-mid-command", .rule = "survival.program-lives", .caught_by = "survival/host-stops-mid-command",
     .on_packet = when([](Tamper& t) { return !t.kept.empty() && t.sent[periodic_capture] > 150; }, dies),
     .after_read = [](Tamper& t) { t.kept.assign(t.unfinished_command.begin(), t.unfinished_command.end()); }},
    {.name = "sampler-outlives-its-session", .rule = "survival.program-lives", .caught_by = "survival/host-exits",
     .on_disconnect = when([](Tamper& t) { return t.sent[periodic_capture] > 50; }, dies)},
    latched_by_a_stall("captures-latched-off", "capture.every-uid-arrives", "capture/after-a-stall", {periodic_capture}),
    latched_by_a_stall("job-captures-latched-off", "capture.jobs-bracketed", "survival/long-stall-with-jobs", {pre_job_capture, post_job_capture}),
    latched_by_a_stall("timeline-latched-off", "timeline.keeps-running", "survival/long-stall-with-jobs", {timeline_messages}),
    stuck_after_a_stall("stuck-after-a-stall", "survival/long-stall"),
    stuck_after_a_stall("stuck-after-a-stall-with-jobs", "survival/long-stall-with-jobs"),
    stuck_after_a_stall("stuck-after-a-flood", "survival/flood-in-a-stall"),
    {.name = "queue-freed-twice", .rule = "survival.program-lives", .caught_by = "survival/hang-up-in-a-stall",
     .on_disconnect = when([](Tamper& t) { return t.out->bytes.size() > 100'000; }, dies)},
  };
}
// clang-format on

}  // namespace pipespec::mutants
