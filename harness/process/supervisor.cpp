#include "process/supervisor.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <set>

#include "base/clock.h"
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

void tell_harness(SupervisorReport report, int descriptor = -1) { send_report(report, descriptor, channel_fd); }

[[noreturn]] void fail_with(ReportKind kind, int error) {
  tell_harness({.kind = kind, .value = error});
  _exit(127);
}

// The other programs' sockets came with the fork, and those programs must see them close.
void arrange_descriptors(const Launch& launch, SupervisorDescriptors given) {
  const auto moved_up = [](int descriptor) { return fcntl(descriptor, F_DUPFD, channel_fd + 1); };
  const int channel = moved_up(given.channel);
  const int errors = moved_up(launch.errors >= 0 ? launch.errors : given.output);
  const int output = moved_up(launch.output >= 0 ? launch.output : given.output);
  dup2(moved_up(given.input >= 0 ? given.input : open("/dev/null", O_RDONLY)), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  dup3(channel, channel_fd, O_CLOEXEC);
  closefrom(channel_fd + 1);
}

[[noreturn]] void become_program(const std::function<void()>& body, const Launch& launch) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // 1 is too small for a core file, and is also the one value that stops a piped core handler.
  const rlimit no_core{1, 1};
  setrlimit(RLIMIT_CORE, &no_core);
  const rlimit descriptors{launch.descriptors, launch.descriptors};
  if (launch.descriptors != 0) setrlimit(RLIMIT_NOFILE, &descriptors);
  if (launch.cpu) {
    cpu_set_t cpus{};
    CPU_SET(*launch.cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
  }
  // An ignored SIGPIPE would survive exec, and hide that a host can kill the program with it. A function keeps the
  // handlers by which a sanitizer explains a fault.
  for (int signal = 1; signal < NSIG; ++signal) {
    if (std::ranges::count(std::array{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}, signal) == 0)
      static_cast<void>(std::signal(signal, SIG_DFL));
  }
  const sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  body();
  fail_with(ReportKind::cannot_execute, errno);
}

bool has_child(idtype_t kind, pid_t id) {
  siginfo_t info{};
  return waitid(kind, static_cast<id_t>(id), &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void report_ended_children(const base::FileDescriptor& child_signals) {
  signalfd_siginfo consumed{};
  while (read(child_signals.get(), &consumed, sizeof consumed) > 0) {
  }
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
    tell_harness({ReportKind::reaped, pid, status, !has_child(P_ALL, 0)});
}

// Sends each process the signal once, since a second SIGTERM often means "do not clean up". False if some outlast
// `patience`. Orphans become our children, so going on with those reaches all that have left the first's group.
bool end_all(pid_t first, int signal, Duration patience, const base::FileDescriptor& child_signals) {
  constexpr Duration usual_end = std::chrono::milliseconds(20);  // most are gone by then, and /proc need not be read
  const auto send = [&](pid_t target) {
    kill(target, signal);
    kill(target, SIGCONT);
  };
  // While a child of ours is in the group, its number cannot have gone to another.
  const bool group_told = has_child(P_PGID, first);
  if (group_told) send(-first);
  std::set<pid_t> told;
  for (const Time end = base::now() + patience; has_child(P_ALL, 0); report_ended_children(child_signals)) {
    if (base::now() > end) return false;
    if (base::wait_for(child_signals, POLLIN, usual_end)) continue;
    for_each_process([&](pid_t pid, ino_t) {
      const auto stat = pid != getpid() && has_child(P_PID, pid) ? stat_of(pid) : std::nullopt;
      if (stat && (stat->group != first || !group_told) && told.insert(pid).second) send(pid);
    });
  }
  return true;
}

}  // namespace

void supervise(const std::function<void()>& body, const Launch& launch, SupervisorDescriptors descriptors) {
  sigset_t signals{};
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));  // were it ignored, the kernel would throw each status away
  prctl(PR_SET_NAME, "supervisor");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  arrange_descriptors(launch, descriptors);

  if (const std::error_code error = launch.isolate ? enter_network_namespace() : std::error_code())
    fail_with(ReportKind::cannot_isolate, error.value());
  auto listener = launch.listen ? transport::listen_on() : base::FileDescriptor();
  if (!listener) fail_with(ReportKind::cannot_listen, listener.error().value());
  const pid_t first = fork();
  if (first == 0) become_program(body, launch);
  if (first < 0) fail_with(ReportKind::cannot_execute, errno);
  setpgid(first, first);  // here too, so that the group is there however soon we must end it
  tell_harness({ReportKind::started, first, getpid()}, listener->get());
  listener->reset();

  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  const base::FileDescriptor child_signals(signalfd(-1, &signals, SFD_NONBLOCK));
  for (char request = 0;;) {
    report_ended_children(child_signals);
    std::array<pollfd, 2> waits{{{channel_fd, POLLIN, 0}, {child_signals.get(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), -1);
    if (waits[0].revents == 0) continue;
    if (read(channel_fd, &request, 1) <= 0) break;
    const auto socket = transport::connect_to();
    socket ? tell_harness({ReportKind::connected}, socket->get())
           : tell_harness({ReportKind::cannot_connect, 0, socket.error().value()});
  }
  // Even SIGKILL does not end another user's process, or one that is stuck in a driver.
  constexpr Duration time_to_die = std::chrono::seconds(10);
  if (!end_all(first, SIGTERM, launch.time_to_end, child_signals)) end_all(first, SIGKILL, time_to_die, child_signals);
  _exit(0);
}

void spawn_supervisors(const std::function<void()>& body, Launch launch, int requests) {
  sigset_t signals{};
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  static_cast<void>(std::signal(SIGCHLD, SIG_IGN));  // so that they need no reaping
  setsid();
  prctl(PR_SET_NAME, "spawner");
  const int nothing = open("/dev/null", O_RDWR);
  arrange_descriptors({}, {requests, nothing, nothing});
  for (const base::FileDescriptor own(channel_fd);;) {
    base::wait_for(own, POLLIN, Duration::max());
    base::FileDescriptor channel;
    const auto request = receive_report(own, channel);
    if (!request && request.error() != std::errc::operation_would_block) _exit(0);
    const pid_t child = request ? fork() : 1;
    if (child < 0) send_report({.kind = ReportKind::cannot_execute, .value = errno}, -1, channel.get());
    if (child != 0) continue;
    base::FileDescriptor input;
    base::FileDescriptor output;
    if (!receive_report(channel, input) || !receive_report(channel, output)) _exit(0);
    if (request->session == Session::own) setsid();
    launch.time_to_end = std::chrono::milliseconds(request->value);
    supervise(body, launch, {channel.get(), input.get(), output.get()});
  }
}

void send_report(SupervisorReport report, int descriptor, int channel) {
  Envelope envelope(report);
  cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  header->cmsg_len = CMSG_LEN(sizeof descriptor);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  if (descriptor < 0) envelope.message.msg_controllen = 0;
  sendmsg(channel, &envelope.message, MSG_NOSIGNAL);
}

base::Result<SupervisorReport> receive_report(const base::FileDescriptor& channel, base::FileDescriptor& sent) {
  SupervisorReport report{};
  Envelope envelope(report);
  const ssize_t size = recvmsg(channel.get(), &envelope.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size < 0) return base::last_error();
  if (size == 0) return base::failure(std::errc::broken_pipe);
  if (const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message)) {
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    sent.reset(descriptor);
  }
  return report;
}

}  // namespace pipespec::process
