#include "process/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstring>
#include <fstream>

#include "base/descriptor.h"
#include "base/text.h"

namespace pipespec::process {
namespace {

// After `unshare --pid` with no new mount, the numbers in /proc are those of another namespace.
bool proc_is_ours() {
  std::array<char, 16> link{};
  pid_t self = 0;
  if (readlink("/proc/self", link.data(), link.size()) > 0) std::from_chars(link.begin(), link.end(), self);
  return self == getpid();
}
const bool proc_usable = proc_is_ours();

}  // namespace

std::optional<ProcessStat> stat_of(pid_t pid) {
  if (!proc_usable) return std::nullopt;
  std::array<char, 1024> text{};
  fmt::format_to(text.data(), "/proc/{}/stat", pid);
  const base::FileDescriptor file(open(text.data(), O_RDONLY | O_CLOEXEC));
  const ssize_t size = file ? read(file.get(), text.data(), text.size()) : -1;
  std::string_view rest(text.data(), std::max<ssize_t>(size, 0));
  // The second field is the program's name in brackets, and may hold anything. proc(5) numbers the rest.
  const std::size_t name_end = rest.rfind(") ");
  if (name_end == std::string_view::npos || name_end + 2 >= rest.size()) return std::nullopt;
  rest.remove_prefix(name_end + 2);
  ProcessStat stat{.state = rest.front()};
  for (int field = 3; !rest.empty(); ++field) {
    if (field == 4) std::from_chars(rest.begin(), rest.end(), stat.parent);
    if (field == 5) std::from_chars(rest.begin(), rest.end(), stat.group);
    if (field == 20) std::from_chars(rest.begin(), rest.end(), stat.threads);
    if (field == 22) std::from_chars(rest.begin(), rest.end(), stat.started);
    if (field == 24) std::from_chars(rest.begin(), rest.end(), stat.resident_bytes);
    if (field == 52) std::from_chars(rest.begin(), rest.end(), stat.wait_status);
    rest.remove_prefix(std::min(rest.find(' '), rest.size() - 1) + 1);
  }
  stat.resident_bytes *= static_cast<std::size_t>(getpagesize());
  return stat;
}

std::vector<pid_t> lineage_of(pid_t pid) {
  std::vector<pid_t> lineage{pid};
  // If an ancestor ends meanwhile, the line goes through whoever took in its children.
  for (int restarts_left = 3; lineage.back() > 1;) {
    if (const auto stat = stat_of(lineage.back())) {
      lineage.push_back(stat->parent);
    } else if (lineage.size() > 1 && restarts_left-- > 0) {
      lineage.resize(1);
    } else {
      break;
    }
  }
  return lineage;
}

std::string process_text(pid_t pid) {
  if (pid == 0) return "a process in another PID namespace";
  std::string name;
  std::getline(std::ifstream(fmt::format("/proc/{}/comm", pid)), name);
  return fmt::format("process {}", pid) + (name.empty() ? "" : " (" + base::printable(name) + ")");
}

void for_each_process(const std::function<void(pid_t, ino_t)>& visit) {
  DIR* processes = opendir("/proc");
  if (processes == nullptr) return;
  while (const dirent* entry = readdir(processes)) {
    pid_t pid = 0;
    std::from_chars(std::begin(entry->d_name), entry->d_name + std::strlen(entry->d_name), pid);
    if (pid != 0) visit(pid, entry->d_ino);
  }
  closedir(processes);
}

conversation::Ending ending_of(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return {.status = WEXITSTATUS(wait_status)};
  const char* name = sigabbrev_np(WTERMSIG(wait_status));
  return {.signal = "SIG" + (name != nullptr ? std::string(name) : std::to_string(WTERMSIG(wait_status)))};
}

}  // namespace pipespec::process
