#include "bench/execute.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>

#include "base/text_lines.h"

namespace pipespec::bench {
namespace {

int or_throw(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

[[noreturn]] void become(Arguments& command, std::optional<int> cpu) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
  alarm(max_run_seconds);
  if (cpu) {
    cpu_set_t cpus{};
    CPU_SET(*cpu, &cpus);
    sched_setaffinity(0, sizeof(cpus), &cpus);
  }
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words[0], words.data());
  std::perror(words[0]);
  _exit(127);
}

std::string describe_end(int status, std::string_view errors) {
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    return fmt::format("it ran past the limit of {} s", max_run_seconds);
  const std::string end = WIFSIGNALED(status) ? fmt::format("it died ({})", strsignal(WTERMSIG(status)))
                                              : fmt::format("it exited with status {}", WEXITSTATUS(status));
  const auto lines = base::split_lines(errors);
  return lines.empty() ? end : fmt::format("{} after printing: {:.300}", end, lines.back());
}

}  // namespace

MemoryFile::MemoryFile() : descriptor_(or_throw(memfd_create("pipespec-bench", 0), "cannot make a file in memory")) {}
MemoryFile::~MemoryFile() { close(descriptor_); }
std::string MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }
std::string MemoryFile::content() const { return base::read_text(path(), std::string::npos); }

Execution execute(Arguments command, std::optional<int> cpu) {
  const MemoryFile output;
  const MemoryFile errors;
  const pid_t child = or_throw(fork(), "cannot start a process");
  if (child == 0) {
    dup2(output.descriptor(), STDOUT_FILENO);
    dup2(errors.descriptor(), STDERR_FILENO);
    become(command, cpu);
  }
  int status = 0;
  or_throw(waitpid(child, &status, 0), "cannot wait for a process");
  Execution execution{output.content(), errors.content()};
  if (status != 0) execution.failure = describe_end(status, execution.errors);
  return execution;
}

}  // namespace pipespec::bench
