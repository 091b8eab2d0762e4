// Planted faults that show only in the course of a conversation. Each case has at least one.
#include "host/in_memory.h"
#include "mutant.h"

namespace pipespec::mutants {
namespace {

using namespace std::chrono_literals;
using enum wire::PacketType;
using wire::JobSelection;
using wire::PeriodicSelection;

void abort_program(Tamper& t) { t.die(); }
void hang_up(Tamper& t) { t.out->hung_up = true; }
void stop_captures(Tamper& t) { t.command(PeriodicSelection{}); }
void stop_timeline(Tamper& t) { t.command(deactivate_timeline); }
bool is_unknown(Tamper& t) { return find_kind(t.type) == nullptr; }
bool is_second(Tamper& t) { return t.received[t.type] == 2; }

Mutant dies_of_command(std::string_view name, std::string_view caught_by, bool (*condition)(Tamper&)) {
  return of_commands(name, "survival.program-lives", caught_by, when(condition, abort_program));
}

Mutant dies_of_read(std::string_view name, std::string_view caught_by, bool (*condition)(Tamper&)) {
  return {.name = name,
          .rule = "survival.program-lives",
          .caught_by = caught_by,
          .after_read = when(condition, abort_program)};
}

Mutant dies_of_hang_up(std::string_view name, std::string_view caught_by, bool (*condition)(Tamper&)) {
  return {.name = name,
          .rule = "survival.program-lives",
          .caught_by = caught_by,
          .on_disconnect = when(condition, abort_program)};
}

// The machine runs another selection than the one that the host is told of.
template <class Selection>
Mutant runs_other_selection(std::string_view name, std::string_view rule, std::string_view caught_by,
                            void (*change)(Selection&, Tamper&)) {
  const Filter echo_and_change = edit<Selection>([change](Selection& selection, Tamper& t) {
    if (t.received[ack] == 0) return;
    Selection echo = selection;
    std::erase_if(echo.uids, [](std::uint16_t uid) {
      return uid != 0 && uid != 1 && (uid < 8 || uid > 11) && uid != 21 && uid != 300;
    });
    constexpr std::size_t longest_echo = 100;  // so that the echo of a long selection is no second fault
    echo.uids.resize(std::min(echo.uids.size(), longest_echo));
    t.send(echo);
    change(selection, t);
  });
  return {.name = name,
          .rule = rule,
          .caught_by = caught_by,
          .on_packet = on(Selection::type, drop),
          .on_command = echo_and_change};
}

// A command makes the machine do something else as well, and the host is not told.
Mutant also_stops_captures(std::string_view name, std::string_view caught_by, Filter on_command) {
  const Filter hide_echo = on(periodic_selection, [](Tamper& t) {
    if (t.sent[t.type] <= t.received[t.type]) return;
    --t.sent[t.type];
    drop(t);
  });
  return {.name = name,
          .rule = "capture.every-uid-arrives",
          .caught_by = caught_by,
          .on_packet = hide_echo,
          .on_command = std::move(on_command)};
}

template <class Selection>
void add_uid_0_to_second(Selection& selection, Tamper& t) {
  if (is_second(t) && selection.key) selection.uids.push_back(0);
}

void keep_running(PeriodicSelection& selection, bool condition) {
  if (condition) selection = {10'000, {0}};
}

// clang-format off
std::vector<Mutant> handshake_faults() {
  return {
    of_packets("no-directory-on-ack", "handshake.directory-follows-ack", "handshake/directory-follows-ack", when([](Tamper& t) { return t.sent[directory] == 1; }, on(directory, drop))),
    {.name = "tires-of-waiting", .rule = "handshake.quiet-until-ack", .caught_by = "handshake/slow-ack",
     .on_connect = [](Tamper& t) { t.delayed_commands.emplace(t.now + 1s, t.bytes_of(wire::RawPacket{ack, {}})); }},
    of_commands("answers-before-ack", "handshake.quiet-until-ack", "handshake/commands-before-ack", on(directory_request, [](Tamper& t) { t.command(ack); })),
    {.name = "captures-outlast-connection", .rule = "handshake.quiet-until-ack", .caught_by = "handshake/reconnect",
     .on_connect = [](Tamper& t) { if (t.connections > 1) t.send(wire::Capture{.timestamp = static_cast<std::uint64_t>(t.now.count()), .samples = {{0, 0}}}); }},
    {.name = "half-command-outlasts-connection", .rule = "handshake.directory-follows-ack", .caught_by = "handshake/reconnect-mid-command",
     .after_read = [](Tamper& t) { t.kept.assign(t.unfinished_command.begin(), t.unfinished_command.end()); },
     .on_connect = [](Tamper& t) { t.to_machine = t.kept; }},
    of_packets("metadata-goes-on", "handshake.metadata-stops-at-ack", "directory/each-request-answered", on(directory, [](Tamper& t) { append(t.packet, t.last_sent[metadata]); })),
    of_commands("second-ack-resends", "handshake.second-ack-ignored", "handshake/second-ack", on(ack, when(is_second, [](Tamper& t) { t.command(directory_request); }))),
    also_stops_captures("second-ack-resets", "handshake/second-ack", on(ack, when(is_second, stop_captures))),
    of_commands("second-ack-activates", "timeline.deactivation-stops", "handshake/second-ack-with-timeline", on(ack, when(is_second, [](Tamper& t) { t.command(activate_timeline); }))),
    of_commands("ack-read-alone", "directory.request-answered", "handshake/command-joined-to-ack", when([](Tamper& t) { return t.position_in_read == 1 && t.received[periodic_selection] == 0; }, drop)),
    of_packets("late-ack-loses-declarations", "timeline.guids-declared", "handshake/very-slow-ack",
               when([](Tamper& t) { return t.now - t.connected_at > 3s && t.sent[timeline_messages] == 1; }, on(timeline_messages, drop))),
    of_commands("answers-five-requests", "directory.request-answered", "directory/each-request-answered", when([](Tamper& t) { return t.received[directory_request] > 5; }, drop)),
    of_packets("directory-moved-from", "directory.counters-stay", "directory/each-request-answered",
               edit<wire::Directory>([](wire::Directory& d, Tamper& t) { if (t.sent[directory] > 1) d.categories.clear(); })),
    also_stops_captures("request-resets-selection", "directory/request-while-capturing", on(directory_request, stop_captures)),
  };
}

std::vector<Mutant> selection_faults() {
  const auto echoed = [](std::string_view name, std::string_view caught_by, void (*change)(std::vector<std::uint16_t>&)) {
    return of_commands(name, "selection.echo-matches", caught_by, edit<PeriodicSelection>([change](PeriodicSelection& s, Tamper&) { change(s.uids); }));
  };
  return {
    of_commands("selection-ignored", "selection.periodic-echoed", "selection/one-counter", on(periodic_selection, drop)),
    of_commands("idle-stop-ignored", "selection.periodic-echoed", "selection/stop-when-idle", when([](Tamper& t) { return t.sent[periodic_selection] == 0 && t.body_size() == 0; }, on(periodic_selection, drop))),
    of_commands("same-selection-ignored", "selection.periodic-echoed", "selection/same-twice", on(periodic_selection, [](Tamper& t) { if (std::exchange(t.kept, t.packet) == t.packet) drop(t); })),
    of_commands("per-job-ignored", "selection.job-echoed", "selection/per-job-echoed", on(job_selection, drop)),
    of_packets("object-id-cut-to-32-bits", "selection.echo-matches", "selection/per-job-echoed", edit<JobSelection>([](JobSelection& s, Tamper&) { if (s.key) *s.key &= 0xffffffff; })),
    echoed("at-most-four-uids", "selection/all-counters", [](auto& uids) { uids.resize(std::min<std::size_t>(uids.size(), 4)); }),
    echoed("fixed-array-of-uids", "selection/long-selection", [](auto& uids) { uids.resize(std::min<std::size_t>(uids.size(), 256)); }),
    echoed("assumes-sorted", "selection/any-order", [](auto& uids) { uids.erase(std::ranges::is_sorted_until(uids), uids.end()); }),
    echoed("repeat-toggles", "selection/repeated-uid", [](auto& uids) { if (std::ranges::count(uids, 0) == 2) std::erase(uids, 0); }),
    echoed("knows-first-core-only", "selection/per-core-counter", [](auto& uids) { std::erase_if(uids, [](auto uid) { return uid > 8 && uid < 12; }); }),
    echoed("one-core-selects-all", "selection/one-core", [](auto& uids) { if (uids.size() == 1 && uids[0] == 11) uids = {8, 9, 10, 11}; }),
    {.name = "echoes-unknown-uids", .rule = "selection.echo-matches", .caught_by = "selection/unknown-uids-left-out",
     .on_packet = on(periodic_selection, [](Tamper& t) { t.packet = t.kept; }), .on_command = on(periodic_selection, [](Tamper& t) { t.kept = t.packet; })},
    {.name = "set-limit-applied-after-echo", .rule = "capture.every-uid-arrives", .caught_by = "selection/more-than-a-set-allows",
     .directory = [](wire::Directory& d) { d.categories[1].counters[1].counter_set = d.counter_sets[1].uid; d.counter_sets[1].count = 1; },
     .on_packet = edit<wire::Capture>([](wire::Capture& c, Tamper&) { if (c.samples.size() == 8) c.samples.pop_back(); })},
    of_commands("period-zero-means-fastest", "selection.stop-echoed-as-stop", "capture/stop-with-period-zero", edit<PeriodicSelection>([](PeriodicSelection& s, Tamper&) { if (s.key == 0) s.key = 1; })),
    of_packets("echoes-twice", "selection.echo-asked-for", "selection/one-counter", on(periodic_selection, [](Tamper& t) { append(t.out->bytes, t.packet); })),
  };
}

std::vector<Mutant> capture_faults() {
  using wire::Capture;
  const auto periodic = runs_other_selection<PeriodicSelection>;
  return {
    periodic("captures-an-extra-counter", "capture.only-selected", "selection/one-counter", [](PeriodicSelection& s, Tamper&) { if (s.key) s.uids.push_back(21); }),
    periodic("selections-add-up", "capture.stops", "selection/replaces-the-last", add_uid_0_to_second),
    periodic("empty-body-does-not-stop", "capture.stops", "capture/stop-with-empty-body", [](PeriodicSelection& s, Tamper&) { keep_running(s, !s.key); }),
    {.name = "empty-captures-after-stop", .rule = "capture.stops", .caught_by = "capture/stop-with-empty-body",
     .on_command = on(periodic_selection, [](Tamper& t) {
       const Time later = t.now + 600ms;
       if (t.body_size() == 0) t.delayed.emplace(later, t.bytes_of(Capture{.timestamp = static_cast<std::uint64_t>(later.count())}));
     })},
    periodic("no-uids-does-not-stop", "capture.stops", "capture/stop-with-no-uids", [](PeriodicSelection& s, Tamper&) { keep_running(s, s.key && s.uids.empty()); }),
    periodic("unknown-uids-do-not-stop", "capture.stops", "capture/stop-with-unknown-uids", [](PeriodicSelection& s, Tamper&) { keep_running(s, !s.uids.empty() && s.uids[0] == 2); }),
    periodic("period-in-milliseconds", "capture.every-uid-arrives", "selection/one-counter", [](PeriodicSelection& s, Tamper&) { if (s.key) *s.key *= 1000; }),
    periodic("cannot-restart", "capture.every-uid-arrives", "capture/restart", [](PeriodicSelection& s, Tamper& t) { if (t.received[t.type] > 2) s = {}; }),
    periodic("period-doubled", "capture.period-kept", "capture/period", [](PeriodicSelection& s, Tamper&) { if (s.key) *s.key *= 2; }),
    periodic("period-plus-work-time", "capture.period-kept", "capture/period", [](PeriodicSelection& s, Tamper&) { if (s.key) *s.key += 55'000; }),
    periodic("period-halved", "capture.period-kept", "capture/period", [](PeriodicSelection& s, Tamper&) { if (s.key) *s.key /= 2; }),
    periodic("nanoseconds-in-32-bits", "capture.period-kept", "capture/long-period", [](PeriodicSelection& s, Tamper&) { if (s.key) *s.key = *s.key * 1000 / 1000; }),
    periodic("minimum-period-not-echoed", "capture.period-kept", "capture/shortest-period", [](PeriodicSelection& s, Tamper&) { if (s.key == 1) s.key = 10'000; }),
    periodic("first-period-stays", "capture.period-kept", "capture/period-changes", [](PeriodicSelection& s, Tamper& t) { if (is_second(t) && s.key) s.key = 10'000; }),
    of_commands("deaf-while-asleep", "selection.periodic-echoed", "capture/after-a-long-period", edit<PeriodicSelection>([](PeriodicSelection& s, Tamper& t) {
      if (!t.kept.empty()) drop(t);
      if (s.key >= 1'000'000) t.kept = t.packet;
    })),
    stamps_ahead_by(host::MemoryLimits().monotonic_ahead),
    of_packets("stamp-taken-once", "capture.timestamps-rise", "selection/one-counter", edit<Capture>([](Capture& c, Tamper& t) { c.timestamp = t.connected_at.count(); })),
    of_packets("no-pre-job-capture", "capture.jobs-bracketed", "capture/jobs", on(pre_job_capture, drop)),
    of_packets("no-post-job-capture", "capture.jobs-bracketed", "capture/jobs", on(post_job_capture, drop)),
    of_packets("no-post-job-capture-of-rare-jobs", "capture.jobs-bracketed", "capture/jobs",
               when([](Tamper& t) { return t.type == post_job_capture || (t.type == pre_job_capture && t.sent[t.type] % 50 != 1); }, drop)),
    of_packets("no-job-captures", "capture.jobs-bracketed", "capture/jobs", when([](Tamper& t) { return t.type == pre_job_capture || t.type == post_job_capture; }, drop)),
    of_packets("job-capture-lacks-a-uid", "capture.jobs-bracketed", "capture/jobs", on(post_job_capture, edit<Capture>([](Capture& c, Tamper&) { c.samples.resize(1); }))),
    runs_other_selection<JobSelection>("job-selections-add-up", "capture.stops", "capture/jobs-replaced", add_uid_0_to_second),
    also_stops_captures("one-selection-for-both", "capture/jobs-beside-periodic", on(job_selection, stop_captures)),
    of_packets("short-write-loses-the-rest", "framing.length-plausible", "capture/slow-reader", [](Tamper& t) {
      if (t.out->bytes.size() > 20'000 && t.kept.empty()) t.packet = t.kept = ByteVector(t.packet.begin(), t.packet.begin() + 3);
    }),
  };
}

std::vector<Mutant> timeline_faults() {
  const auto restarted = [](Tamper& t) { return t.received[deactivate_timeline] != 0 && t.received[activate_timeline] > 1; };
  return {
    of_commands("activation-ignored", "timeline.activation-starts", "timeline/activation", on(activate_timeline, drop)),
    of_packets("directory-after-messages", "timeline.directory-first", "timeline/activation", on(timeline_directory, [](Tamper& t) { t.delayed.emplace(t.now + 50ms, std::exchange(t.packet, {})); })),
    of_packets("declarations-late", "timeline.guids-declared-first", "timeline/activation", when([](Tamper& t) { return t.sent[timeline_messages] == 1; },
               on(timeline_messages, [](Tamper& t) { t.delayed.emplace(t.now + 2s, std::exchange(t.packet, {})); }))),
    of_packets("attribute-never-declared", "timeline.guids-declared", "timeline/activation", edit_messages<wire::Relationship>([](wire::Relationship& r, Tamper&) { r.attribute = 0xabcdef; })),
    of_packets("guid-spaces-by-kind", "timeline.guids-unique", "timeline/activation", edit_messages<wire::Relationship>([](wire::Relationship& r, Tamper&) { r.guid = r.head; })),
    of_packets("labels-change-on-restart", "timeline.guids-unique", "timeline/reactivation", when(restarted, edit_messages<wire::Label>([](wire::Label& l, Tamper&) { l.text += '2'; }))),
    of_packets("restart-without-directory", "timeline.activation-starts", "timeline/reactivation", when(restarted, on(timeline_directory, drop))),
    of_packets("restart-without-messages", "timeline.activation-starts", "timeline/reactivation-beside-jobs", when(restarted, on(timeline_messages, drop))),
    of_commands("activation-toggles", "timeline.keeps-running", "timeline/keeps-running", on(activate_timeline, when(is_second, stop_timeline))),
    of_commands("second-ack-stops-timeline", "timeline.keeps-running", "timeline/keeps-running", on(ack, when(is_second, stop_timeline))),
    of_commands("stop-ends-timeline-too", "timeline.keeps-running", "timeline/keeps-running", when([](Tamper& t) { return t.body_size() == 0; }, on(periodic_selection, stop_timeline))),
    of_commands("deactivation-ignored", "timeline.deactivation-stops", "timeline/deactivation", on(deactivate_timeline, drop)),
    of_commands("activations-counted", "timeline.deactivation-stops", "timeline/second-activation", when([](Tamper& t) { return t.received[activate_timeline] > t.received[deactivate_timeline] + 1; }, on(deactivate_timeline, drop))),
    of_commands("count-goes-below-zero", "timeline.activation-starts", "timeline/deactivation-first", when([](Tamper& t) { return t.received[activate_timeline] <= t.received[deactivate_timeline]; }, on(activate_timeline, drop))),
    of_commands("every-activation-resends", "timeline.second-activation-ignored", "timeline/second-activation", on(activate_timeline, [](Tamper& t) { append(t.out->bytes, t.last_sent[timeline_directory]); })),
    also_stops_captures("deactivation-stops-captures", "timeline/beside-captures", on(deactivate_timeline, stop_captures)),
  };
}

std::vector<Mutant> framing_faults() {
  return {
    dies_of_read("header-read-once", "framing/cut-in-header", [](Tamper& t) { return t.unfinished_command.size() == 4; }),
    dies_of_read("ack-read-once", "framing/cut-ack", [](Tamper& t) { return t.received[ack] == 0; }),
    dies_of_read("body-expected-at-once", "framing/cut-after-header", [](Tamper& t) { return t.unfinished_command.size() == 8; }),
    dies_of_read("body-read-once", "framing/cut-in-body", [](Tamper& t) { return t.unfinished_command.size() == 13; }),
    dies_of_read("header-read-twice-at-most", "framing/byte-by-byte", [](Tamper& t) { return t.unfinished_command.size() == 7; }),
    dies_of_read("remainder-not-moved", "framing/joined-and-cut", [](Tamper& t) { return t.position_in_read != 0 && !t.unfinished_command.empty(); }),
    dies_of_read("skips-with-one-read", "framing/unknown-packet-cut", [](Tamper& t) { return t.unfinished_command.size() == 12; }),
    of_commands("one-command-for-each-read", "selection.periodic-echoed", "framing/joined", when([](Tamper& t) { return t.position_in_read != 0; }, drop)),
    of_commands("hangs-up-on-unknown", "framing.unknown-skipped", "framing/unknown-packet", when(is_unknown, hang_up)),
    of_commands("family-ignored", "framing.unknown-skipped", "framing/unknown-packet-body", [](Tamper& t) { t.set_word(0, t.word(0) & 0x03ffffff); }),
    of_commands("max-length-off-by-one", "framing.unknown-skipped", "framing/longest-packet", when([](Tamper& t) { return t.body_size() == client::Settings().max_data_length; }, hang_up)),
    {.name = "hangs-up-on-unlisted", .rule = "framing.unknown-skipped", .caught_by = "framing/unlisted-commands",
     .on_packet = edit<wire::Metadata>([](wire::Metadata& m, Tamper&) { unlist(m, {job_selection}); }), .on_command = on(job_selection, [](Tamper& t) { drop(t); hang_up(t); })},
  };
}

std::vector<Mutant> survival_faults() {
  return {
    of_commands("hangs-up-on-stop", "survival.connection-kept", "selection/stop-when-idle", when([](Tamper& t) { return t.body_size() == 0; }, on(periodic_selection, hang_up))),
    dies_of_hang_up("throws-without-ack", "survival/hang-up-before-ack", [](Tamper& t) { return t.received[ack] == 0; }),
    dies_of_hang_up("throws-on-end-of-file", "survival/hang-up-when-idle", [](Tamper& t) { return t.received[ack] != 0; }),
    dies_of_hang_up("throws-on-reset", "survival/hang-up-while-sending", [](Tamper& t) { return !t.out->bytes.empty(); }),
    dies_of_hang_up("throws-on-short-body", "survival/hang-up-mid-command", [](Tamper& t) { return !t.unfinished_command.empty(); }),
    dies_of_hang_up("sigpipe-on-write", "survival/host-stops-receiving", [](Tamper& t) { return t.received[directory_request] != 0; }),
    dies_of_hang_up("throws-on-half-close", "survival/host-stops-sending", [](Tamper& t) { return t.received[ack] != 0; }),
    dies_of_command("throws-on-full-buffer", "survival/answers-unread", [](Tamper& t) { return t.out->bytes.size() > 200'000; }),
    dies_of_command("period-read-unchecked", "survival/short-selection", [](Tamper& t) { return t.type == periodic_selection && t.body_size() == 2; }),
    dies_of_command("half-uid-read", "survival/ragged-selection", [](Tamper& t) { return t.type == periodic_selection && t.body_size() % 2 == 1; }),
    dies_of_command("object-id-read-unchecked", "survival/malformed-per-job-selection", [](Tamper& t) { return t.type == job_selection && t.body_size() == 4; }),
    dies_of_command("asserts-empty-body", "survival/bodies-on-bare-commands", [](Tamper& t) { return t.type == ack && t.body_size() != 0; }),
    dies_of_command("no-handler-for-own-types", "survival/client-packets-from-host", [](Tamper& t) { return t.type == timeline_messages; }),
    dies_of_command("fixed-buffer-overflows", "survival/longer-than-max", [](Tamper& t) { return t.body_size() > client::Settings().max_data_length; }),
    dies_of_command("period-overflows", "survival/longest-period", [](Tamper& t) { return t.type == periodic_selection && t.body_size() >= 4 && t.word(8) > 0x7fffffff; }),
    dies_of_command("asserts-ack-first", "survival/garbage-for-ack", [](Tamper& t) { return is_unknown(t) && t.received[ack] == 0; }),
    {.name = "allocates-by-length", .rule = "survival.memory-bounded", .caught_by = "survival/huge-length",
     .after_read = [](Tamper& t) { if (const auto header = wire::Reader(t.unfinished_command, t.order).record<8>(0)) t.out->resident_mebibytes = header->u32<4>() >> 15; }},
  };
}
// clang-format on

}  // namespace

Mutant stamps_ahead_by(Duration drift) {
  const auto shift = [drift](auto& stamped, Tamper&) { stamped.timestamp += drift.count(); };
  return of_packets("stamps-with-clock-monotonic", "clock.monotonic-raw", "capture/clock", [shift](Tamper& t) {
    edit<wire::Capture>(shift)(t);
    edit_messages<wire::Event>(shift)(t);
  });
}

std::vector<Mutant> conversation_faults() {
  std::vector<Mutant> all;
  for (const auto group :
       {handshake_faults, selection_faults, capture_faults, timeline_faults, framing_faults, survival_faults}) {
    std::ranges::move(group(), std::back_inserter(all));
  }
  return all;
}

}  // namespace pipespec::mutants
