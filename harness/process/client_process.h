// A client's program, from its start until none of its processes is left.
#pragma once

#include <map>

#include "base/descriptor.h"
#include "conversation/ending.h"
#include "process/listener.h"
#include "process/proc.h"

namespace pipespec::process {

class ClientProcess {
 public:
  ClientProcess(std::vector<std::string> command, bool isolate);
  ClientProcess(const ClientProcess&) = delete;
  ClientProcess& operator=(const ClientProcess&) = delete;
  // Kills all of its processes, and waits until they are gone.
  ~ClientProcess();

  // Call update() when one of these is ready.
  std::array<pollfd, 2> descriptors() const { return {{{channel_.get(), POLLIN, 0}, {output_pipe_.get(), POLLIN, 0}}}; }
  // Throws CannotRun.
  void update();

  // Not open until the client has been started.
  const base::FileDescriptor& listener() const { return listener_; }
  pid_t pid() const { return pid_; }
  // How the command itself, and any process that it orphaned, has ended.
  const std::map<pid_t, conversation::Ending>& endings() const { return endings_; }
  bool all_ended() const { return all_ended_; }
  // The last 4 KiB that it printed.
  std::string output();

 private:
  void read_output();

  std::string program_;
  pid_t supervisor_ = 0;
  pid_t pid_ = 0;
  base::FileDescriptor channel_;
  base::FileDescriptor output_pipe_;
  base::FileDescriptor listener_;
  std::map<pid_t, conversation::Ending> endings_;
  bool all_ended_ = false;
  std::string output_;
};

}  // namespace pipespec::process
