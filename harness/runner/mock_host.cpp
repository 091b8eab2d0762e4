#include "runner/mock_host.h"

#include <unistd.h>

#include <atomic>

#include "base/text.h"
#include "rules/findings.h"
#include "wire/packet.h"

namespace pipespec::runner {
namespace {

script::Script script_of_commands(std::string_view commands) {
  auto script = script::parse_script(commands);
  if (!script) throw std::runtime_error(script.error().in("commands"));
  return std::move(*script);
}

MockHostOptions with_socket_name(MockHostOptions options) {
  static std::atomic<int> made;
  if (options.name.empty()) options.name = fmt::format("pipespec-mock-host-{}-{}", getpid(), ++made);
  return options;
}

}  // namespace

// Gathers a turn's news and publishes it at once, so that a waiter never sees a count without its values.
class MockHost::Observer {
 public:
  Observer(MockHost& host, std::size_t connection) : host_(host), index_(connection - 1) {}

  void on_packet(wire::Sender sender, const wire::Frame& frame) {
    if (sender != wire::Sender::client) return;
    if (frame.header.type == wire::PacketType::timeline_messages) ++timeline_packets_;
    if (frame.header.type == wire::PacketType::directory) {
      if (auto packet = wire::PacketDecoder().decode(frame)) directory_ = std::get<wire::Directory>(std::move(*packet));
    } else if (capture_kind(frame.header.type, frame.header.length) == wire::CaptureKind::periodic) {
      const auto capture = wire::decode_capture(wire::CaptureKind::periodic, frame.body(), frame.order);
      if (!capture) return;
      for (const wire::Sample sample : capture->samples) samples_.push_back(sample);
    }
  }

  void on_notice(const std::string& text) { skipped_.push_back(text); }

  void on_turn(const host::Session& session) {
    const rules::Status& status = session.checker().status();
    const std::scoped_lock lock(host_.mutex_);
    if (index_ >= host_.clients_.size()) host_.clients_.resize(index_ + 1);
    SeenClient& seen = host_.clients_[index_];
    if (!seen.metadata) seen.metadata = status.metadata;
    if (directory_) seen.directory = std::exchange(directory_, std::nullopt);
    seen.captures = status.captures;
    seen.job_captures = status.job_captures;
    seen.timeline_packets = timeline_packets_;
    for (const auto [uid, value] : std::exchange(samples_, {})) seen.values[uid] = value;
    seen.findings = session.checker().findings();
    for (std::string& why : std::exchange(skipped_, {})) seen.skipped_commands.push_back(std::move(why));
    seen.connected = !session.done();
    host_.changed_.notify_all();
  }

 private:
  MockHost& host_;
  std::size_t index_;
  std::uint64_t timeline_packets_ = 0;
  std::optional<wire::Directory> directory_;
  std::vector<wire::Sample> samples_;
  std::vector<std::string> skipped_;
};

MockHost::MockHost(std::string_view commands, MockHostOptions options)
    : options_(with_socket_name(std::move(options))),
      server_(
          script_of_commands(commands), options_.name, options_.settings,
          [this](std::size_t connection) { return host::observer_of(std::make_shared<Observer>(*this, connection)); }),
      thread_([this] {
        std::string why = "the mock host has stopped";
        try {
          server_.serve(cancellation_);
        } catch (const std::exception& error) {
          why += std::string(": ") + error.what();
        }
        const std::scoped_lock lock(mutex_);
        stopped_ = why;
        changed_.notify_all();
      }) {}

SeenClient MockHost::wait_for(const Condition& condition) const {
  std::unique_lock lock(mutex_);
  auto found = clients_.end();
  changed_.wait_for(lock, options_.patience,
                    [&] { return (found = std::ranges::find_if(clients_, condition)) != clients_.end() || stopped_; });
  if (found != clients_.end()) return *found;
  std::string message = stopped_.value_or(fmt::format("{} connected, and none met the condition within {}",
                                                      clients_.size(), base::duration_text(options_.patience)));
  for (const SeenClient& client : clients_) {
    for (const std::string& why : client.skipped_commands) message += "; " + why;
    for (const rules::Finding& finding : client.findings)
      message += fmt::format("; {}: {}", finding.rule->id, finding.message);
  }
  throw std::runtime_error(message);
}

SeenClient MockHost::wait_for_captures(std::uint64_t count) const {
  return wait_for([count](const SeenClient& client) { return client.captures >= count; });
}

std::vector<SeenClient> MockHost::clients() const {
  const std::scoped_lock lock(mutex_);
  return clients_;
}

void MockHost::stop() {
  cancellation_.request();
  if (thread_.joinable()) thread_.join();
}

}  // namespace pipespec::runner
