// One listener for many programs, where there are no namespaces to give each its own. A connection goes to the program
// that the connecting process descends from, so a client that we did not start is never judged in the place of ours.
#pragma once

#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "base/cancellation.h"
#include "base/descriptor.h"
#include "process/program.h"

namespace pipespec::live {

class Switchboard {
 public:
  // One program's connections. Those that it has not accepted are closed with it.
  class Line {
   public:
    Line(Switchboard& board, const process::Program& program);
    Line(const Line&) = delete;
    Line& operator=(const Line&) = delete;
    ~Line();

    // Readable when there may be one to accept.
    const base::FileDescriptor& bell() const { return bell_; }
    // Never waits: the error is then operation_would_block.
    base::Result<base::FileDescriptor> accept();

   private:
    friend Switchboard;
    bool serves(const std::vector<pid_t>& lineage) const;

    Switchboard& board_;
    pid_t supervisor_;
    pid_t first_;
    base::FileDescriptor bell_;
  };

  // Throws CannotRun if the socket's name is taken.
  Switchboard();
  Switchboard(const Switchboard&) = delete;
  Switchboard& operator=(const Switchboard&) = delete;
  ~Switchboard() { closing_.request(); }

  // Who made the latest connection that is no open line's, for a message. Empty if there is none.
  std::string stranger();

 private:
  struct Call {
    base::FileDescriptor socket;
    std::vector<pid_t> lineage;  // taken at once, since the process may soon be gone
  };

  void take_calls();

  base::FileDescriptor listener_;
  std::mutex mutex_;
  std::list<Call> calls_;  // a stranger's stays open and unanswered: closing it could kill that program
  std::vector<Line*> lines_;
  base::Cancellation closing_;
  std::jthread thread_;
};

}  // namespace pipespec::live
