// A sound client with the habits of ordinary programs, for live_client_test.cpp. Its files are in DIRECTORY.
//
//   DIRECTORY device SLOTS start|work|selection   takes one of so many locks at that point, or exits with status 1
//   DIRECTORY queue start|work                    waits there for the only lock
//   DIRECTORY lock-file                           works flat out, and on SIGTERM flushes and removes its lock file
//   DIRECTORY plain                               only works
//   DIRECTORY finishes STATUS                     exits after half a second of work
//   DIRECTORY network PORT                        exits with status 1 unless it reaches that port on loopback
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "client/reference_program.h"
#include "client/service.h"

namespace {

using namespace pipespec;

std::atomic<bool> asked_to_end = false;

[[noreturn]] void give_up(const char* why) {
  std::fputs(why, stderr);
  _exit(1);
}

void take_device(int slots, bool wait) {
  for (int slot = 0; slot < slots; ++slot) {
    const int file = open(("device-" + std::to_string(slot)).c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    if (flock(file, wait ? LOCK_EX : LOCK_EX | LOCK_NB) == 0) return;
  }
  give_up("the device is busy\n");
}

void reach_server(int port) {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port))};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (connect(socket(AF_INET, SOCK_STREAM, 0), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    give_up("no licence\n");
}

// Calls `on_selection` once, when the host first sends more than the 8 bytes of a command with no body.
struct SelectionTrap final : transport::Connection {
  SelectionTrap(std::unique_ptr<Connection> real, std::function<void()> action)
      : inner(std::move(real)), on_selection(std::move(action)) {}

  base::Result<std::size_t> read(MutableBytes into, Duration timeout) override {
    const auto size = inner->read(into, timeout);
    if (size.value_or(0) > 8 && on_selection) std::exchange(on_selection, nullptr)();
    return size;
  }
  base::Result<std::size_t> write(Bytes bytes, Duration timeout) override { return inner->write(bytes, timeout); }
  base::Result<void> close() override { return inner->close(); }

  std::unique_ptr<Connection> inner;
  std::function<void()> on_selection;
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 2 || chdir(words[0].c_str()) != 0) give_up("bad usage\n");
  const std::string& habit = words[1];
  const auto reach = [&](std::string_view point) {
    if (words.back() == point) take_device(habit == "device" ? std::stoi(words[2]) : 1, habit == "queue");
  };
  if (habit == "lock-file") {
    static_cast<void>(std::signal(SIGTERM, [](int) { asked_to_end = true; }));
    if (open("lock", O_CREAT | O_EXCL | O_CLOEXEC, 0600) < 0) give_up("it is running already\n");
  }
  if (habit == "network") reach_server(std::stoi(words[2]));
  reach("start");

  client::ServiceOptions options;
  options.connections = [&, real = options.connections]() -> transport::Connected {
    auto connection = real();
    if (!connection) return connection;
    return std::make_unique<SelectionTrap>(std::move(*connection), [&] { reach("selection"); });
  };
  client::Service service(client::reference_registry(), options);
  client::ReferenceProgram program(service);
  service.start();
  reach("work");
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
  while (!asked_to_end) {
    if (habit == "finishes" && std::chrono::steady_clock::now() > end) _exit(std::stoi(words[2]));
    for (int job = 0; job < (habit == "lock-file" ? 50 : 1); ++job) program.run_job();
    std::this_thread::sleep_for(client::ReferenceProgram::job_interval);
  }
  service.stop();
  unlink("lock");
}
