#include "certify/subject_child.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include <csignal>
#include <system_error>

#include "base/clock.h"
#include "base/text.h"
#include "process/proc.h"
#include "process/program.h"
#include "subject/guarded.h"
#include "subject/witness.h"

namespace pipespec::certify {
namespace {

using namespace std::chrono_literals;
using End = ChildResult::End;

constexpr std::uint64_t subject_memory_limit = 1 << 30;
// Our own work between two calls is slow in a sanitized build, and hangs only if the subject has wrecked the heap.
constexpr int patience_with_ourselves = 15;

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

  subject::Witness witness;
  std::size_t trial;  // the one under way
  std::size_t judged;
  bool finished;
  std::optional<subject::Stray> stray;
  std::size_t depth;
  void* stack[16];
  std::size_t count;
  Entry entries[32];
};

auto shared_noticeboard() {
  void* memory = mmap(nullptr, sizeof(Noticeboard), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot share memory with the subject's process");
  const auto unmap = [](Noticeboard* board) { munmap(board, sizeof(Noticeboard)); };
  return std::unique_ptr<Noticeboard, decltype(unmap)>(new (memory) Noticeboard);  // the pages are zero already
}

// ---- In the child ----

Noticeboard* child_board = nullptr;
struct sigaction earlier_actions[NSIG];

_Unwind_Reason_Code note_frame(_Unwind_Context* frame, void*) {
  Noticeboard& board = *child_board;
  if (board.depth == std::size(board.stack)) return _URC_END_OF_STACK;
  board.stack[board.depth++] = reinterpret_cast<void*>(_Unwind_GetIP(frame));  // NOLINT(performance-no-int-to-ptr)
  return _URC_NO_REASON;
}

// The access is repeated on return, and is then fatal. A sanitizer's handler gets to explain those that we cannot.
void note_fault(int number, siginfo_t* info, void*) {
  const bool was_sent = info->si_code <= 0;
  if (!was_sent) child_board->stray = subject::find_stray(info->si_addr);
  if (child_board->stray || child_board->witness.field != nullptr) earlier_actions[number] = {};
  sigaction(number, &earlier_actions[number], nullptr);
  _Unwind_Backtrace(note_frame, nullptr);  // last, since a smashed stack makes it fault
  if (was_sent) raise(number);
}

void run_trials(const std::function<subject::Outcome(std::size_t)>& trial, std::size_t last, bool stops_at_a_must) {
  Noticeboard& board = *child_board;
  subject::witness = &board.witness;
  struct sigaction action{};
  action.sa_sigaction = note_fault;
  action.sa_flags = SA_SIGINFO;
  for (const int number : {SIGSEGV, SIGABRT}) sigaction(number, &action, &earlier_actions[number]);
  for (bool stopped = false; board.trial < last && !stopped; ++board.trial) {
    const subject::Outcome outcome = trial(board.trial);
    board.judged += outcome.judged ? 1 : 0;
    for (const rules::Finding& finding : outcome.findings) board.post(board.trial, finding);
    stopped = stops_at_a_must && breaks_a_must(outcome);
  }
  board.finished = true;
}

// ---- In the parent ----

// How long the child has been in one call: on a core, or asleep. A loaded machine adds to neither.
class StallClock {
 public:
  StallClock(pid_t child, const subject::Witness& witness) : child_(child), witness_(witness) {}

  bool is_past(Duration patience) {
    const std::uint64_t pulse = witness_.pulse;
    const Time now = base::now();
    const Duration cpu = cpu_time();
    const auto stat = process::stat_of(child_);
    // One long gap says more about us than about the child.
    if (!stat || stat->state == 'S') asleep_ += std::min<Duration>(now - sampled_at_, 100ms);
    sampled_at_ = now;
    if (pulse != std::exchange(pulse_, pulse)) {
      cpu_at_pulse_ = cpu;
      asleep_ = {};
    }
    return std::max(cpu - cpu_at_pulse_, asleep_) > patience * (pulse % 2 == 1 ? 1 : patience_with_ourselves);
  }

 private:
  Duration cpu_time() const {
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(child_, &clock) == 0) clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
  }

  pid_t child_;
  const subject::Witness& witness_;
  std::uint64_t pulse_ = 0;
  Time sampled_at_ = base::now();
  Duration cpu_at_pulse_{};
  Duration asleep_{};
};

struct Watched {
  End end;
  std::optional<conversation::Ending> ending{};
};

Watched watch_child(process::Program& child, const Noticeboard& board, ChildLimits limits) {
  StallClock stall(child.pid(), board.witness);
  const std::uint64_t inherited = process::stat_of(getpid()).value_or(process::ProcessStat{}).resident_bytes;
  for (;;) {
    if (auto ending = child.wait(std::min<Duration>(20ms, limits.patience / 4)))
      return {board.finished ? End::finished : End::died, std::move(ending)};
    if (limits.cancellation != nullptr && limits.cancellation->requested())
      throw std::runtime_error("interrupted, so there is no verdict");
    if (stall.is_past(limits.patience)) return {End::hung};
    if (child.family().holds_more_than(subject_memory_limit + inherited)) return {End::too_large};
  }
}

rules::Finding finding_for(const Watched& watched, const Noticeboard& board, ChildLimits limits) {
  const auto must = [&](rules::RuleId rule, std::string message) {
    return rules::Finding{rule, rules::Level::must, std::move(message), std::nullopt, watched.ending};
  };
  constexpr rules::RuleId returns = "survival.subject-returns";
  if (watched.end == End::hung)
    return must(returns, "the subject did not return within " + base::duration_text(limits.patience));
  if (watched.end == End::too_large) return must(returns, "the subject took more than 1 GiB of memory");
  if (const char* field = board.witness.field; field != nullptr && watched.ending->signal == "SIGSEGV") {
    return board.stray
               ? must(board.stray->rule(), fmt::format("in what the decoder delivered, {} runs past the body", field))
               : must("survival.value-readable",
                      fmt::format("in what the decoder delivered, {} cannot be read", field));
  }
  if (board.stray) return must(board.stray->rule(), board.stray->describe());
  if (watched.ending->output.contains("SUMMARY: ThreadSanitizer: data race"))
    return must("buffer.thread-safe", "ThreadSanitizer found a data race");
  return must(returns, "the subject " + describe(*watched.ending));
}

}  // namespace

ChildResult run_in_child(const std::function<subject::Outcome(std::size_t)>& trial, std::size_t first, std::size_t last,
                         ChildLimits limits) {
  // Here, where a failure is not taken for the subject's.
  subject::input_window(0, subject::Guard::after);
  subject::output_window(0);
  const auto board = shared_noticeboard();
  board->trial = first;
  const Watched watched = [&] {
    process::Program child([&] {
      child_board = board.get();
      run_trials(trial, last, limits.stops_at_a_must);
    });
    return watch_child(child, *board, limits);
  }();

  ChildResult result{.end = watched.end, .next = board->trial, .judged = board->judged};
  for (const Noticeboard::Entry& entry : std::span(board->entries, board->count))
    result.findings.push_back({entry.trial, {*entry.rule, entry.rule->level, entry.message}});
  if (watched.end != End::finished) {
    const std::size_t fatal = std::min(board->trial, last - 1);
    result.next = fatal + 1;
    ++result.judged;
    result.findings.push_back(
        {fatal, finding_for(watched, *board, limits), std::vector<void*>(board->stack, board->stack + board->depth)});
  }
  return result;
}

}  // namespace pipespec::certify
