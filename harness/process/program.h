// A program that we start, from then until none of its processes is left. Nothing else in the harness forks.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "conversation/ending.h"
#include "process/family.h"
#include "process/listener.h"

namespace pipespec::process {

using Command = std::vector<std::string>;

// Every program starts with empty standard input, no other descriptor of ours, default signals and no core dumps, out
// of reach of Ctrl-C.
struct Launch {
  bool isolate = false;      // in a network namespace of its own
  bool listen = false;       // take the host's socket name for it first: see Program::listener()
  std::optional<int> cpu{};  // the only one that it may run on
  unsigned descriptors = 0;  // the most that it may have open; 0: as many as we may
  int output = -1;           // a descriptor for its standard output, in place of Program::output()
  int errors = -1;           // the same for its standard error
  // From SIGTERM to SIGKILL. Only a program that does not end pays it.
  Duration time_to_end = std::chrono::milliseconds(500);
};

// Linux may share the processors among sessions and not among threads. A light copy in a session of its own then runs
// promptly on a busy machine. But many busy ones would starve the harness, so those share one.
enum class Session : bool { own, shared };

// A small process from which many copies of one command are started. To fork a process with a hundred busy threads
// costs more than a whole conversation does. Several threads may use it at once.
class Spawner {
 public:
  // Copies get the environment and the directory of this moment. Launch::output and Launch::errors are not taken.
  Spawner(Command command, const Launch& launch);
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;
  ~Spawner();

 private:
  friend class Program;
  std::string name_;
  bool isolates_;
  pid_t pid_;
  base::FileDescriptor requests_;
};

// One thread at a time may use it. Whatever throws, throws CannotRun.
class Program {
 public:
  explicit Program(Command command, const Launch& launch = {});
  Program(const Spawner& spawner, Duration time_to_end, Session session);
  // Runs `function` in a copy of this process, which then exits with status 0. An exception aborts the copy.
  explicit Program(const std::function<void()>& function, const Launch& launch = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  // Does ask_to_end(), and waits until all of its processes are gone.
  ~Program();

  // Call update() when one of these is ready.
  std::array<pollfd, 2> descriptors() const { return {{{channel_.get(), POLLIN, 0}, {output_pipe_.get(), POLLIN, 0}}}; }
  void update();
  // For a caller with no loop of its own: updates until the first process has ended, and says how, with output().
  // Empty if it still runs after `longest`.
  std::optional<conversation::Ending> wait(Duration longest);
  // Sends its processes SIGTERM, and SIGKILL to those that outlast Launch::time_to_end. Returns at once.
  void ask_to_end();

  // With Launch::listen: where its connections arrive.
  const base::FileDescriptor& listener() const { return listener_; }
  // For a program that is a host: a connection to it, made in its namespace. The error is connection_refused while it
  // does not listen. Throws if the listener is another program's, which is then sent nothing.
  base::Result<base::FileDescriptor> connect();

  pid_t pid() const { return pid_; }                // of the first process
  pid_t supervisor() const { return supervisor_; }  // the ancestor of them all
  // All of its processes, orphans included.
  Family& family() { return family_; }
  // Whether this process is or was one of them. Unlike family(), it knows one that has only just started.
  bool owns(pid_t pid) const;
  // How the first process, and any that was orphaned, has ended.
  const std::map<pid_t, conversation::Ending>& endings() const { return endings_; }
  bool all_ended() const { return all_ended_; }

  // The last 4 KiB that it printed.
  std::string output();
  // How many bytes it had printed at the last update().
  std::uint64_t printed() const { return printed_; }
  // What it may be missing: whether it has read its standard input, or failed to reach something from its namespace.
  bool tried_input() const;
  bool tried_network() const;

 private:
  explicit Program(std::string name) : name_(std::move(name)) {}
  void fork_supervisor(const std::function<void()>& body, const Launch& launch);
  // `bring_up` gets the supervisor's ends of the channel and the output, and says whether one is on its way.
  void start(const std::function<bool(int channel, int output)>& bring_up);
  void await_update(Duration longest = Duration::max());
  void read_output();

  std::string name_;
  bool isolated_ = false;
  bool under_way_ = false;
  pid_t child_ = 0;  // the supervisor, if it is ours to reap
  pid_t supervisor_ = 0;
  pid_t pid_ = 0;
  base::FileDescriptor channel_;
  base::FileDescriptor input_;
  base::FileDescriptor output_pipe_;
  base::FileDescriptor listener_;
  std::optional<base::Result<base::FileDescriptor>> connection_;  // the supervisor's answer to connect()
  Family family_;
  std::map<pid_t, conversation::Ending> endings_;
  bool all_ended_ = false;
  std::string output_;
  std::uint64_t printed_ = 0;
};

// Why Launch::isolate cannot be had here, if so. Docker's default profile and Ubuntu 24.04 forbid it.
std::error_code probe_isolation();

}  // namespace pipespec::process
