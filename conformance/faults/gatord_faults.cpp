// Planted faults that gatord's own sequence of commands brings out.
#include "mutant.h"

namespace pipespec::mutants {

// clang-format off
std::vector<Mutant> gatord_faults() {
  using enum wire::PacketType;
  const auto is_stop = [](const Tamper& t) { return t.type == periodic_selection && t.body_size() == 0; };
  return {
    {.name = "frees-a-per-job-selection-that-never-was", .rule = "survival.program-lives", .caught_by = "gatord/idle",
     .on_command = on(job_selection, [](Tamper& t) { if (t.received[job_selection] == 1 && t.body_size() == 0) t.die("SIGSEGV"); })},
    {.name = "refuses-one-millisecond", .rule = "capture.every-uid-arrives", .caught_by = "gatord/capture",
     .on_packet = on(periodic_capture, [](Tamper& t) { if (!t.kept.empty()) drop(t); }),
     .on_command = edit<wire::PeriodicSelection>([](wire::PeriodicSelection& s, Tamper& t) { t.kept.assign(s.key == 1000 ? 1 : 0, 1); })},
    {.name = "sampler-ends-with-the-first-capture", .rule = "capture.every-uid-arrives", .caught_by = "gatord/second-capture",
     .on_packet = on(periodic_capture, [](Tamper& t) { if (t.received[job_selection] > 1 && t.received[activate_timeline] > 1) drop(t); })},
    {.name = "timeline-waits-for-a-counter", .rule = "timeline.activation-starts", .caught_by = "gatord/timeline-only",
     .on_command = [is_stop](Tamper& t) {
       if (t.type == activate_timeline && t.received[job_selection] != 0) t.kept = std::exchange(t.packet, {});
       if (t.type == periodic_selection && !is_stop(t)) t.to_machine = std::exchange(t.kept, {});
     }},
    {.name = "activation-too-soon-after-ack", .rule = "timeline.activation-starts", .caught_by = "gatord/joins-a-capture",
     .on_command = on(activate_timeline, [](Tamper& t) { if (t.received[deactivate_timeline] + t.received[periodic_selection] == 0) drop(t); })},
    {.name = "stamps-since-the-connection", .rule = "capture.timestamps-on-clock", .caught_by = "gatord/clock",
     .on_packet = edit<wire::Capture>([](wire::Capture& c, Tamper& t) { c.timestamp -= static_cast<std::uint64_t>(t.connected_at.count()); })},
    {.name = "sampler-outlives-its-socket", .rule = "survival.program-lives", .caught_by = "gatord/exits-in-a-capture",
     .on_disconnect = [](Tamper& t) { if (t.sent[periodic_capture] != 0) t.die("SIGPIPE"); }},
    {.name = "directory-sent-once-in-a-lifetime", .rule = "handshake.directory-follows-ack", .caught_by = "gatord/restarts",
     .on_packet = on(directory, [](Tamper& t) { if (t.connections > 1 && t.sent[directory] == 1) drop(t); })},
  };
}
// clang-format on

}  // namespace pipespec::mutants
