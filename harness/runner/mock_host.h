// The mock host for a test: it serves on a thread of its own, and checks its clients as `pipespec host` does.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "runner/host_server.h"
#include "wire/directory.h"

namespace pipespec::runner {

// What the host has seen of one connection.
struct SeenClient {
  std::optional<wire::Metadata> metadata;
  std::optional<wire::Directory> directory;  // the last that could be read
  std::uint64_t captures = 0;                // packets of each kind
  std::uint64_t job_captures = 0;
  std::uint64_t timeline_packets = 0;
  std::map<std::uint16_t, std::uint32_t> values;  // each uid's last periodic sample
  std::vector<rules::Finding> findings;
  std::vector<std::string> skipped_commands;  // such as one that names a counter which the client lacks
  bool connected = true;
};

struct MockHostOptions {
  std::string name{};  // of the socket; empty for one that no other host has
  Duration patience = std::chrono::seconds(30);
  rules::Settings settings{};
};

class MockHost {
 public:
  using Condition = std::function<bool(const SeenClient&)>;

  // `commands` is the text of a command file. Throws std::runtime_error on a bad line, or if the name is taken.
  explicit MockHost(std::string_view commands = "", MockHostOptions options = {});
  ~MockHost() { stop(); }

  const std::string& name() const { return options_.name; }

  // The first client that meets the condition, as soon as one does. Throws std::runtime_error if none has within the
  // patience, or the host has stopped. The condition must not call the host.
  SeenClient wait_for(const Condition& condition) const;
  SeenClient wait_for_captures(std::uint64_t count) const;
  // In the order in which they connected, with those that have left.
  std::vector<SeenClient> clients() const;

  // Hangs up on every client. Their findings are final after this.
  void stop();

 private:
  class Observer;

  MockHostOptions options_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::vector<SeenClient> clients_;
  std::optional<std::string> stopped_;  // why
  base::Cancellation cancellation_;
  HostServer server_;
  std::thread thread_;
};

}  // namespace pipespec::runner
