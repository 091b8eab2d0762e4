#include "rules/checker.h"

#include <algorithm>
#include <map>

#include "rules/host_watch.h"
#include "rules/limit.h"

namespace pipespec::rules {

using conversation::EventKind;
using conversation::Verdict;

struct Checker::State {
  Settings settings;
  PacketListener listener;
  Findings findings{};
  ClockWatch clock{};
  ProgramWatch program{settings, findings};
  std::optional<Time> started_at{};
  std::map<conversation::ConnectionId, ConnectionWatch> connections{};
  ConnectionWatch* latest = nullptr;
  bool judges_client = true;
  std::optional<HostWatch> host{};
  std::optional<wire::Metadata> client{};
  bool ever_connected = false;
  bool any_packet = false;
  Verdict verdict = Verdict::pass;
  std::string reason{};

  ConnectionWatch& watch_of(const conversation::Event& event) {
    const auto [watch, is_new] = connections.try_emplace(event.connection,
                                                         Context{.settings = settings,
                                                                 .findings = findings,
                                                                 .clock = clock,
                                                                 .program = &program,
                                                                 .connected_at = event.time,
                                                                 .started_at = started_at},
                                                         listener);
    if (is_new) latest = &watch->second;
    return watch->second;
  }

  // A connection that has ended is forgotten when the next one starts, so memory does not grow with their number.
  void make_room_for(const conversation::Event& event) {
    for (auto entry = connections.begin(); entry != connections.end();) {
      const bool over = entry->first == event.connection || !entry->second.status().linked;
      if (over) entry->second.make_way(event.time);
      entry = over ? connections.erase(entry) : std::next(entry);
    }
  }

  void no_verdict(std::string why) {
    if (std::exchange(verdict, Verdict::inconclusive) != Verdict::inconclusive) reason = std::move(why);
  }

  void on_end_of_program(const conversation::Ending& ending) {
    // A program that dies before it connects was not killed by a host.
    if (!ever_connected) return;
    // A host has no work of its own to finish, so even a quiet exit leaves its clients without one.
    if (ending.is_death() || !judges_client)
      findings.add({"survival.program-lives", Level::must, "the program " + describe(ending), std::nullopt, ending});
    no_verdict(fmt::format("the program {} before the case was over; keep it running longer", describe(ending)));
  }

  void finish(const conversation::Event& event) {
    clock.finish(findings, settings.stamp_tolerance());
    if (!findings.limit_passed().empty()) no_verdict(findings.limit_passed());
    if (std::ranges::count(findings.all(), Excuses::words_for(Excuses::Cause::held_up), &Finding::excuse) != 0)
      no_verdict(std::string(held_up_reason));
    if (verdict == Verdict::pass) std::tie(verdict, reason) = std::pair(event.verdict, event.text);
    if (verdict != Verdict::pass || settings.source != Source::live || any_packet) return;
    if (judges_client) no_verdict(ever_connected ? "the client sent no packet" : "the client never connected");
    if (!ever_connected) no_verdict("no connection was made");
  }
};

Checker::Checker(Settings settings, PacketListener listener)
    : state_(std::make_unique<State>(settings, std::move(listener))) {
  state_->watch_of({EventKind::connected});
}

Checker::~Checker() = default;

void Checker::on(const conversation::Event& event) {
  State& state = *state_;
  state.program.on(event, status());
  const auto tell_every_connection = [&] {
    if (!state.judges_client) return;
    for (auto& [id, watch] : state.connections) watch.on(event);
  };
  if (state.host) state.host->on(event);
  switch (event.kind) {
    case EventKind::started:
      state.started_at = event.time;
      state.judges_client = event.side == conversation::Side::client;
      [[fallthrough]];
    case EventKind::judged:
      if (event.side == conversation::Side::host && !state.host)
        state.host.emplace(state.settings, state.findings, state.judges_client ? PacketListener() : state.listener);
      return;
    case EventKind::sample:
    case EventKind::baseline:
    case EventKind::refused:
    case EventKind::took: return;
    case EventKind::waived: return state.findings.waive(event.text);
    case EventKind::clock: return state.clock.on_clock(event.text, Duration(event.amount));
    case EventKind::deadline: return tell_every_connection();
    case EventKind::outgrew:
      return state.findings.report(
          "survival.memory-bounded",
          fmt::format("the program grew past the limit of {} MiB, and was stopped", event.amount));
    case EventKind::ended: tell_every_connection(); return state.on_end_of_program(event.ending);
    case EventKind::finished: tell_every_connection(); return state.finish(event);
    case EventKind::connected: state.ever_connected = true; break;
    default: break;
  }
  if (!state.judges_client) return;
  if (event.kind == EventKind::connected) state.make_room_for(event);
  ConnectionWatch& watch = state.watch_of(event);
  watch.on(event);
  state.any_packet |= watch.status().packets != 0;
  if (!state.client) state.client = watch.status().metadata;
}

Time Checker::deadline() const {
  Time first = state_->host ? state_->host->deadline() : never;
  for (const auto& [id, watch] : state_->connections) first = std::min(first, watch.deadline());
  return first;
}

Time Checker::settled_time(Time time) const {
  Time last = state_->host && !state_->host->settled(time) ? never : Time{};
  for (const auto& [id, watch] : state_->connections) last = std::max(last, watch.settled_time(time));
  return last;
}

const std::vector<Finding>& Checker::findings() const { return state_->findings.all(); }
const std::string& Checker::limit_passed() const { return state_->findings.limit_passed(); }
const Status& Checker::status() const { return state_->latest->status(); }
const HostWatch* Checker::host() const { return state_->host ? &*state_->host : nullptr; }
const ProgramWatch& Checker::program() const { return state_->program; }
const Settings& Checker::settings() const { return state_->settings; }

Outcome Checker::outcome() const {
  const bool failed = any_must(findings());
  return {.verdict = failed ? Verdict::fail : state_->verdict,
          .reason = failed ? "" : state_->reason,
          .findings = findings(),
          .client = state_->client,
          .unchecked = state_->findings.unchecked(),
          .declarations = status().declarations};
}

std::vector<Finding> check_recording(Bytes client_bytes) {
  Checker checker({.source = Source::recording});
  checker.on({.kind = EventKind::bytes, .bytes = client_bytes});
  checker.on({EventKind::finished});
  if (!checker.limit_passed().empty()) throw LimitExceeded(checker.limit_passed());
  return checker.findings();
}

bool any_must(std::span<const Finding> findings) {
  return std::ranges::find(findings, Level::must, &Finding::level) != findings.end();
}

}  // namespace pipespec::rules
