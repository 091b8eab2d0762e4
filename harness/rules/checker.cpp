#include "rules/checker.h"

#include "rules/connection_watch.h"

namespace pipespec::rules {

struct Checker::State {
  Settings settings;
  PacketListener listener;
  Findings findings{};
  std::optional<Time> started_at{};
  std::optional<ConnectionWatch> connection{};
  bool ever_connected = false;

  void start_connection(Time now) {
    findings.excuse_loss(false);
    connection.emplace(
        Context{.settings = settings, .findings = findings, .connected_at = now, .started_at = started_at}, listener);
  }
};

Checker::Checker(Settings settings, PacketListener listener)
    : state_(std::make_unique<State>(settings, std::move(listener))) {
  state_->start_connection(Time{});
}

Checker::~Checker() = default;

void Checker::on(const conversation::Event& event) {
  State& state = *state_;
  if (event.kind == conversation::EventKind::started) state.started_at = event.time;
  if (event.kind == conversation::EventKind::connected) {
    state.connection->on({conversation::EventKind::finished, event.time});
    state.start_connection(event.time);
    state.ever_connected = true;
  }
  state.connection->on(event);
  if (event.kind == conversation::EventKind::outgrew) {
    state.findings.report("survival.memory-bounded",
                          fmt::format("the program grew past the limit of {} MiB, and was stopped", event.mebibytes));
  }
  // A program that dies before it connects was not killed by a host.
  if (event.kind == conversation::EventKind::ended && event.ending.is_death() && state.ever_connected) {
    state.findings.add(
        {"survival.program-lives", Level::must, "the program " + describe(event.ending), std::nullopt, event.ending});
  }
}

Time Checker::deadline() const { return state_->connection->deadline(); }
Time Checker::settled_time(Time time) const { return state_->connection->settled_time(time); }
const std::vector<Finding>& Checker::findings() const { return state_->findings.all(); }
const Status& Checker::status() const { return state_->connection->status(); }
const Settings& Checker::settings() const { return state_->settings; }

std::vector<Finding> check_recording(Bytes client_bytes) {
  Checker checker({.source = Source::recording});
  checker.on({.kind = conversation::EventKind::client_bytes, .bytes = client_bytes});
  checker.on({conversation::EventKind::finished});
  return checker.findings();
}

bool any_must(std::span<const Finding> findings) {
  return std::ranges::find(findings, Level::must, &Finding::level) != findings.end();
}

}  // namespace pipespec::rules
