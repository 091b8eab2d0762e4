#include "process/client_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/supervisor.h"

namespace pipespec::process {

ClientProcess::ClientProcess(std::vector<std::string> command, bool isolate) : program_(command.at(0)) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  int channel[2] = {-1, -1};
  int output[2] = {-1, -1};
  const bool opened =
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) == 0 && pipe2(output, O_CLOEXEC) == 0;
  channel_.reset(channel[0]);
  output_pipe_.reset(output[0]);
  const base::FileDescriptor their_channel(channel[1]);
  const base::FileDescriptor their_output(output[1]);
  supervisor_ = opened ? fork() : -1;
  if (supervisor_ == 0) supervise(arguments.data(), isolate, channel[1], output[1]);
  if (supervisor_ < 0)
    throw CannotRun(fmt::format("cannot start {}: {}", program_, base::last_error().error().message()));
  fcntl(output_pipe_.get(), F_SETFL, O_NONBLOCK);
}

ClientProcess::~ClientProcess() {
  shutdown(channel_.get(), SHUT_RDWR);
  while (waitpid(supervisor_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void ClientProcess::update() {
  using enum SupervisorReport::Kind;
  read_output();
  for (;;) {
    const auto report = receive_report(channel_, listener_);
    if (!report && report.error() == std::errc::operation_would_block) return;
    if (!report) throw CannotRun("the process that supervises the client was killed");
    const std::error_code error(report->value, std::generic_category());
    switch (report->kind) {
      case started: pid_ = report->pid; break;
      case cannot_isolate:
        throw CannotRun("cannot make a network namespace: " + error.message() + "; try --no-isolation");
      case cannot_listen: throw_cannot_listen(error);
      case cannot_execute: throw CannotRun(fmt::format("cannot start {}: {}", program_, error.message()));
      case reaped:
        endings_[report->pid] = ending_of(report->value);
        all_ended_ = report->last;
        break;
    }
  }
}

void ClientProcess::read_output() {
  constexpr std::size_t kept = 4096;
  std::array<char, 1 << 16> block;  // all that a pipe holds
  const ssize_t size = read(output_pipe_.get(), block.data(), block.size());
  if (size == 0) output_pipe_.reset();
  if (size <= 0) return;
  const std::string_view text(block.data(), size);
  output_ += text.substr(text.size() - std::min(text.size(), kept));
  output_.erase(0, output_.size() - std::min(output_.size(), kept));
}

std::string ClientProcess::output() {
  read_output();
  return output_;
}

}  // namespace pipespec::process
