// The reference client: a made-up program on pipespec's client library. It runs until it is killed.
#include <cstdio>

#include "client/reference_program.h"
#include "client/service.h"

namespace {

constexpr const char* usage = R"(Usage: pipespec-client [OPTION...]
A made-up profiled program that keeps to every rule of the protocol. It runs until it is killed.

  -n, --namespace NAME   the host's socket name (default: gatord_namespace)
  --trust-any-user       talk to any user's host (default: this user's or root's)
  --big-endian           speak big-endian (default: this machine's order)
  --little-endian        speak little-endian
  --short-thread-ids     send 4-byte thread ids (default: 8)
  --timeline-from-ack    start the timeline without waiting for an activation
  --no-timeline          leave the timeline out of the version table
)";

}  // namespace

int main(int argc, char** argv) {
  using namespace pipespec;
  client::ServiceOptions options;
  client::Settings& settings = options.settings;
  std::string_view name = transport::default_socket_name;
  transport::TrustedUsers trusted;
  for (int index = 1; index < argc; ++index) {
    const std::string_view flag = argv[index];
    if ((flag == "-n" || flag == "--namespace") && index + 1 < argc) {
      name = argv[++index];
    } else if (flag == "--trust-any-user") {
      trusted.everyone = true;
    } else if (flag == "--big-endian" || flag == "--little-endian") {
      settings.order = flag == "--big-endian" ? ByteOrder::big : ByteOrder::little;
    } else if (flag == "--short-thread-ids") {
      settings.thread_id_size = wire::ThreadIdSize::four;
    } else if (flag == "--timeline-from-ack") {
      settings.timeline = client::TimelineMode::from_ack;
    } else if (flag == "--no-timeline") {
      settings.timeline = client::TimelineMode::unsupported;
    } else if (flag == "-h" || flag == "--help") {
      std::fputs(usage, stdout);
      return 0;
    } else {
      std::fprintf(stderr, "pipespec-client: unknown or incomplete option %s\n%s", argv[index], usage);
      return 2;
    }
  }

  options.connections = transport::socket_connections(name, trusted);
  client::Service service(client::reference_registry(), options);
  client::ReferenceProgram program(service);
  service.start();
  if (service.statistics().last_error == std::errc::filename_too_long) {
    std::fputs("pipespec-client: a socket name takes at most 107 bytes\n", stderr);
    return 2;
  }
  if (service.statistics().last_error == std::errc::permission_denied)
    std::fputs("pipespec-client: the host is another user's, so it gets nothing; see --trust-any-user\n", stderr);
  while (true) {
    program.run_job();
    std::this_thread::sleep_for(client::ReferenceProgram::job_interval);
  }
}
