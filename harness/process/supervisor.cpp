#include "process/supervisor.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstring>

#include "process/isolation.h"
#include "process/proc.h"

namespace pipespec::process {
namespace {

using ReportKind = SupervisorReport::Kind;

constexpr int channel_fd = 3;

// One report, with room for one descriptor.
struct Envelope {
  explicit Envelope(SupervisorReport& report) : data{&report, sizeof report} {}
  iovec data;
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

void send_report(SupervisorReport report, int descriptor = -1) {
  Envelope envelope(report);
  cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  header->cmsg_len = CMSG_LEN(sizeof descriptor);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  if (descriptor < 0) envelope.message.msg_controllen = 0;
  sendmsg(channel_fd, &envelope.message, MSG_NOSIGNAL);
}

[[noreturn]] void fail_with(ReportKind kind, int error) {
  send_report({.kind = kind, .value = error});
  _exit(127);
}

// The other cases' sockets came with the fork, and their clients must see them close.
void keep_only(int channel, int output) {
  channel = fcntl(channel, F_DUPFD, channel_fd + 1);
  output = fcntl(output, F_DUPFD, channel_fd + 1);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup3(channel, channel_fd, O_CLOEXEC);
  closefrom(channel_fd + 1);
}

[[noreturn]] void become_client(char* const* command) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // 1 is too small for a core file, and is also the one value that stops a piped core handler.
  const rlimit no_core{1, 1};
  setrlimit(RLIMIT_CORE, &no_core);
  // An ignored SIGPIPE would survive exec, and hide that a host can kill the program with it.
  for (int signal = 1; signal < NSIG; ++signal) static_cast<void>(std::signal(signal, SIG_DFL));
  sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execvp(command[0], command);
  fail_with(ReportKind::cannot_execute, errno);
}

void report_ended_children() {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    siginfo_t other{};
    send_report({ReportKind::reaped, pid, status, waitid(P_ALL, 0, &other, WEXITED | WNOHANG | WNOWAIT) != 0});
  }
}

// Orphans become our children, so killing children until none is left reaches those that left the process group.
void kill_descendants(pid_t client) {
  siginfo_t info{};
  const bool client_unreaped = waitid(P_PID, client, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
  if (client_unreaped) {
    kill(-client, SIGKILL);
    kill(client, SIGKILL);
    waitpid(client, nullptr, 0);
  }
  for (pid_t reaped = 0; (reaped = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (reaped != 0) continue;
    DIR* processes = opendir("/proc");
    if (processes == nullptr) return;
    while (const dirent* entry = readdir(processes)) {
      pid_t pid = 0;
      std::from_chars(std::begin(entry->d_name), entry->d_name + std::strlen(entry->d_name), pid);
      if (const auto stat = pid != 0 ? stat_of(pid) : std::nullopt; stat && stat->parent == getpid())
        kill(pid, SIGKILL);
    }
    closedir(processes);
    waitpid(-1, nullptr, 0);
  }
}

}  // namespace

void supervise(char* const* command, bool isolate, int channel, int output) {
  sigset_t signals{};
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  setsid();  // out of reach of a signal to the runner's process group
  prctl(PR_SET_NAME, "supervisor");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  keep_only(channel, output);

  if (const std::error_code error = isolate ? enter_network_namespace() : std::error_code())
    fail_with(ReportKind::cannot_isolate, error.value());
  auto listener = transport::listen_on();
  if (!listener) fail_with(ReportKind::cannot_listen, listener.error().value());
  const pid_t client = fork();
  if (client == 0) become_client(command);
  if (client < 0) fail_with(ReportKind::cannot_execute, errno);
  send_report({ReportKind::started, client}, listener->get());
  listener->reset();

  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  std::array<pollfd, 2> waits{{{channel_fd, POLLIN, 0}, {signalfd(-1, &signals, SFD_NONBLOCK), POLLIN, 0}}};
  while (waits[0].revents == 0) {
    signalfd_siginfo consumed{};
    while (read(waits[1].fd, &consumed, sizeof consumed) > 0) {
    }
    report_ended_children();
    poll(waits.data(), waits.size(), -1);
  }
  kill_descendants(client);
  _exit(0);
}

base::Result<SupervisorReport> receive_report(const base::FileDescriptor& channel, base::FileDescriptor& listener) {
  SupervisorReport report{};
  Envelope envelope(report);
  const ssize_t size = recvmsg(channel.get(), &envelope.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size < 0) return base::last_error();
  if (size == 0) return base::failure(std::errc::broken_pipe);
  if (const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message)) {
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    listener.reset(descriptor);
  }
  return report;
}

}  // namespace pipespec::process
