#include "certify/subject_child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "base/text.h"
#include "process/proc.h"
#include "rules/findings.h"
#include "subject/guarded.h"
#include "transport/socket.h"

namespace pipespec::certify {
namespace {

constexpr std::size_t subject_memory_limit = std::size_t{1} << 30;
constexpr std::size_t subject_output_kept = 2000;

// What the child tells its parent, in memory that they share and that outlasts a crash.
struct Noticeboard {
  struct Entry {
    std::size_t trial;
    const rules::Rule* rule;  // a fork keeps addresses
    char message[4096];
  };

  void post(std::size_t at, const rules::Finding& finding) {
    const std::span posted(entries, count);
    if (count == std::size(entries) || std::ranges::count(posted, &*finding.rule, &Entry::rule) != 0) return;
    Entry& entry = entries[count];
    entry.trial = at;
    entry.rule = &*finding.rule;
    finding.message.copy(entry.message, sizeof(entry.message) - 1);
    ++count;
  }

  std::atomic<std::size_t> trial;  // the one under way
  std::size_t judged;
  bool finished;
  std::optional<subject::Stray> stray;
  std::size_t count;
  Entry entries[32];
};

[[noreturn]] void throw_errno(const char* what) { throw std::system_error(errno, std::generic_category(), what); }

auto shared_noticeboard() {
  void* memory = mmap(nullptr, sizeof(Noticeboard), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw_errno("cannot share memory with the subject's process");
  const auto unmap = [](Noticeboard* board) { munmap(board, sizeof(Noticeboard)); };
  return std::unique_ptr<Noticeboard, decltype(unmap)>(new (memory) Noticeboard);  // the pages are zero already
}

// ---- In the child ----

Noticeboard* child_board = nullptr;
struct sigaction earlier_fault_action{};

// The access is repeated on return, and is then fatal. A sanitizer's handler gets to explain those that we cannot.
void note_fault(int number, siginfo_t* info, void*) {
  const bool was_sent = info->si_code <= 0;
  if (!was_sent) child_board->stray = subject::find_stray(info->si_addr);
  if (child_board->stray) earlier_fault_action = {};
  sigaction(number, &earlier_fault_action, nullptr);
  if (was_sent) raise(number);
}

void detach_from_parent(pid_t parent, int output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  setpgid(0, 0);  // Ctrl-C is for the parent
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_DFL);
  prctl(PR_SET_DUMPABLE, 0);  // the limit below does not stop a core dump that goes to a pipe
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  __fpurge(stdout);
  setvbuf(stdout, nullptr, _IONBF, 0);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  closefrom(STDERR_FILENO + 1);
  struct sigaction action{};
  action.sa_sigaction = note_fault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &earlier_fault_action);
}

// An exception must end the child here, and not unwind into the parent's code.
[[noreturn]] void run_trials(const std::function<subject::Outcome(std::size_t)>& trial, std::size_t last) noexcept {
  Noticeboard& board = *child_board;
  for (; board.trial < last; ++board.trial) {
    const subject::Outcome outcome = trial(board.trial);
    board.judged += outcome.judged ? 1 : 0;
    for (const rules::Finding& finding : outcome.findings) board.post(board.trial, finding);
  }
  board.finished = true;
  _exit(0);
}

// ---- In the parent ----

std::size_t resident_bytes(pid_t process) {
  return process::stat_of(process).value_or(process::ProcessStat{}).resident_bytes;
}

bool is_cancelled(ChildLimits limits) { return limits.cancellation != nullptr && limits.cancellation->requested(); }

struct Watched {
  conversation::Ending ending;
  std::string why_killed;
};

Watched watch_child(pid_t child, const base::FileDescriptor& output, const Noticeboard& board, ChildLimits limits) {
  using Clock = std::chrono::steady_clock;
  Watched watched;
  std::string text;
  bool output_open = true;
  const auto read_output = [&](int timeout_ms) {
    pollfd wanted{output.get(), POLLIN, 0};
    if (!output_open || poll(&wanted, 1, timeout_ms) <= 0) return;
    char chunk[65'536];
    const ssize_t size = read(output.get(), chunk, sizeof(chunk));
    output_open = size != 0;
    text.append(chunk, static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    text.erase(0, text.size() - std::min(text.size(), subject_output_kept));
  };

  int status = 0;
  std::size_t trial = board.trial;
  auto progress_at = Clock::now();
  while (waitpid(child, &status, WNOHANG) == 0) {
    read_output(10);
    if (!output_open) usleep(50);  // it is on its way out, unless it closed its own output
    const auto now = Clock::now();
    const std::size_t before = std::exchange(trial, board.trial);
    if (trial != before) progress_at = now;
    if (!watched.why_killed.empty()) continue;
    if (now - progress_at > limits.patience)
      watched.why_killed = "did not return within " + base::duration_text(limits.patience);
    if (output_open && resident_bytes(child) > subject_memory_limit + resident_bytes(getpid()))
      watched.why_killed = "took more than 1 GiB of memory";
    if (is_cancelled(limits)) watched.why_killed = "was interrupted";
    if (!watched.why_killed.empty()) kill(child, SIGKILL);
  }
  read_output(0);
  watched.ending = process::ending_of(status);
  watched.ending.output = std::move(text);
  return watched;
}

rules::Finding finding_for(const Watched& watched, const std::optional<subject::Stray>& stray) {
  rules::Finding finding{"survival.subject-returns", rules::Level::must, "the subject " + watched.why_killed};
  if (!watched.why_killed.empty()) return finding;
  finding.ending = watched.ending;
  finding.message += describe(watched.ending);
  if (stray) {
    finding.rule = "survival.subject-in-bounds";
    finding.message = fmt::format("the subject touched offset {}, outside the {} bytes that it was given",
                                  stray->offset, stray->window_size);
  }
  return finding;
}

}  // namespace

ChildResult run_in_child(const std::function<subject::Outcome(std::size_t)>& trial, std::size_t first, std::size_t last,
                         ChildLimits limits) {
  subject::guarded_window(0, subject::Guard::after);  // here, where a failure is not taken for the subject's
  const auto board = shared_noticeboard();
  board->trial = first;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw_errno("cannot make a pipe for the subject's output");
  const base::FileDescriptor output(ends[0]);
  base::FileDescriptor childs_end(ends[1]);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw_errno("cannot start a process for the subject");
  if (child == 0) {
    child_board = board.get();
    detach_from_parent(parent, childs_end.get());
    run_trials(trial, last);
  }
  childs_end.reset();
  const Watched watched = watch_child(child, output, *board, limits);
  if (is_cancelled(limits)) throw std::runtime_error("interrupted, so there is no verdict");

  ChildResult result{.next = last, .judged = board->judged};
  for (const Noticeboard::Entry& entry : std::span(board->entries, board->count))
    result.findings.push_back({entry.trial, {*entry.rule, entry.rule->level, entry.message}});
  if (!board->finished) {
    const std::size_t fatal = std::min<std::size_t>(board->trial, last - 1);
    result.end = watched.why_killed.empty() ? ChildResult::End::died : ChildResult::End::killed;
    result.next = fatal + 1;
    ++result.judged;
    result.findings.push_back({fatal, finding_for(watched, board->stray)});
  }
  return result;
}

}  // namespace pipespec::certify
