#include "process/program.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.h"
#include "process/isolation.h"
#include "process/peer.h"
#include "process/proc.h"
#include "process/supervisor.h"

namespace pipespec::process {
namespace {

struct CannotIsolate : CannotRun {
  explicit CannotIsolate(std::error_code why)
      : CannotRun("cannot make a network namespace: " + why.message() + "; try --no-isolation"), error(why) {}
  std::error_code error;
};

// Returns only if that fails.
std::function<void()> execution_of(Command command) {
  return [command = std::move(command)]() mutable {
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    execvp(arguments[0], arguments.data());
  };
}

[[noreturn]] void throw_cannot_start(const std::string& name) {
  throw CannotRun(fmt::format("cannot start {}: {}", name, base::last_error().error().message()));
}

void reap(pid_t child) {
  while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace

Spawner::Spawner(Command command, const Launch& launch) : name_(command.at(0)), isolates_(launch.isolate) {
  int ends[2] = {-1, -1};
  pid_ = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
  if (pid_ == 0) spawn_supervisors(execution_of(std::move(command)), launch, ends[1]);
  requests_.reset(ends[0]);
  const base::FileDescriptor theirs(ends[1]);
  if (pid_ < 0) throw_cannot_start(name_);
}

Spawner::~Spawner() {
  shutdown(requests_.get(), SHUT_WR);
  reap(pid_);
}

// All delegate, so that the destructor runs if start() throws.
Program::Program(Command command, const Launch& launch) : Program(std::string(command.at(0))) {
  fork_supervisor(execution_of(std::move(command)), launch);
}

Program::Program(const Spawner& spawner, Duration time_to_end, Session session) : Program(spawner.name_) {
  isolated_ = spawner.isolates_;
  start([&](int channel, int output) {
    const SupervisorReport given{.kind = SupervisorReport::Kind::given,
                                 .value = static_cast<int>(time_to_end / std::chrono::milliseconds(1)),
                                 .session = session};
    send_report(given, input_.get(), channel_.get());
    send_report(given, output, channel_.get());
    send_report(given, channel, spawner.requests_.get());
    return true;
  });
}

Program::Program(const std::function<void()>& function, const Launch& launch) : Program(std::string("a process")) {
  fork_supervisor(
      [&]() noexcept {
        closefrom(STDERR_FILENO + 1);
        __fpurge(stdout);  // what we have yet to print is not the function's
        static_cast<void>(setvbuf(stdout, nullptr, _IONBF, 0));
        function();
        _exit(0);
      },
      launch);
}

void Program::fork_supervisor(const std::function<void()>& body, const Launch& launch) {
  isolated_ = launch.isolate;
  start([&](int channel, int output) {
    child_ = fork();
    if (child_ != 0) return child_ > 0;
    setsid();  // out of reach of a signal to our process group
    supervise(body, launch, {channel, input_.get(), output});
  });
}

void Program::start(const std::function<bool(int channel, int output)>& bring_up) {
  // An empty file serves as /dev/null would, and its access time shows whether it was read.
  input_.reset(memfd_create("empty", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  fcntl(input_.get(), F_ADD_SEALS, F_SEAL_GROW);
  futimens(input_.get(), std::array<timespec, 2>{}.data());
  int channel[2] = {-1, -1};
  int output[2] = {-1, -1};
  const bool opened =
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) == 0 && pipe2(output, O_CLOEXEC) == 0;
  channel_.reset(channel[0]);
  output_pipe_.reset(output[0]);
  {
    const base::FileDescriptor their_channel(channel[1]);
    const base::FileDescriptor their_output(output[1]);
    under_way_ = opened && bring_up(channel[1], output[1]);
    if (!under_way_) throw_cannot_start(name_);
  }
  fcntl(output_pipe_.get(), F_SETFL, O_NONBLOCK);
  while (pid_ == 0) await_update();
  family_ = Family(pid_, supervisor_);
}

Program::~Program() {
  if (!under_way_) return;
  ask_to_end();
  // It may print as it ends, and must not wait for us to read that.
  for (base::FileDescriptor ignored;;) {
    auto waits = descriptors();
    base::wait_for(waits, Duration::max());
    read_output();
    const auto report = receive_report(channel_, ignored);
    if (!report && report.error() != std::errc::operation_would_block) break;
  }
  reap(child_);
}

void Program::ask_to_end() { shutdown(channel_.get(), SHUT_WR); }

void Program::update() {
  using enum SupervisorReport::Kind;
  read_output();
  for (;;) {
    base::FileDescriptor descriptor;
    const auto report = receive_report(channel_, descriptor);
    if (!report && (all_ended_ || report.error() == std::errc::operation_would_block)) return;
    if (!report) throw CannotRun(fmt::format("the process that supervises {} was killed", name_));
    const std::error_code error(report->value, std::generic_category());
    switch (report->kind) {
      case started:
        pid_ = report->pid;
        supervisor_ = report->value;
        listener_ = std::move(descriptor);
        break;
      case cannot_isolate: throw CannotIsolate(error);
      case cannot_listen: throw_cannot_listen(error);
      case cannot_execute: throw CannotRun(fmt::format("cannot start {}: {}", name_, error.message()));
      case connected: connection_ = std::move(descriptor); break;
      case cannot_connect: connection_ = std::unexpected(error); break;
      case given: break;
      case reaped:
        endings_[report->pid] = ending_of(report->value);
        all_ended_ = report->last;
        break;
    }
  }
}

void Program::await_update(Duration longest) {
  auto waits = descriptors();
  base::wait_for(waits, longest);
  update();
}

std::optional<conversation::Ending> Program::wait(Duration longest) {
  const Time start = base::now();
  while (!endings_.contains(pid_)) {
    await_update(longest - (base::now() - start));
    if (!endings_.contains(pid_) && base::now() - start >= longest) return std::nullopt;
  }
  conversation::Ending ending = endings_.at(pid_);
  ending.output = output();
  return ending;
}

base::Result<base::FileDescriptor> Program::connect() {
  if (send(channel_.get(), "c", 1, MSG_NOSIGNAL) < 0) return base::last_error();
  while (!connection_) await_update();
  auto socket = *std::exchange(connection_, std::nullopt);
  if (!socket || isolated_ || owns(peer_of(*socket))) return socket;
  throw_cannot_listen(std::make_error_code(std::errc::address_in_use));
}

bool Program::owns(pid_t pid) const {
  return pid == pid_ || endings_.contains(pid) || std::ranges::count(lineage_of(pid), supervisor_) != 0;
}

bool Program::tried_input() const {
  struct stat status{};
  return fstat(input_.get(), &status) == 0 && status.st_atime != 0;
}

bool Program::tried_network() const { return isolated_ && network_failed(supervisor_); }

void Program::read_output() {
  constexpr std::size_t kept = 4096;
  std::array<char, 1 << 16> block;  // all that a pipe holds
  const ssize_t size = read(output_pipe_.get(), block.data(), block.size());
  if (size == 0) output_pipe_.reset();
  if (size <= 0) return;
  printed_ += static_cast<std::size_t>(size);
  const std::string_view text(block.data(), size);
  output_ += text.substr(text.size() - std::min(text.size(), kept));
  output_.erase(0, output_.size() - std::min(output_.size(), kept));
}

std::string Program::output() {
  read_output();
  return output_;
}

std::error_code probe_isolation() {
  try {
    Program([] {}, {.isolate = true}).update();
    return {};
  } catch (const CannotIsolate& refusal) {
    return refusal.error;
  }
}

}  // namespace pipespec::process
