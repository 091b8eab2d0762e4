#include "runner/host_server.h"

#include "base/clock.h"
#include "process/listener.h"

namespace pipespec::runner {
namespace {

// A client may drop packets while it is not read. Past either of these, the checker is told that it was not.
constexpr Duration longest_gap_in_reading = std::chrono::milliseconds(300);
constexpr std::size_t most_bytes_in_a_turn = 2 << 20;

}  // namespace

HostServer::Client::Client(const HostServer& server, std::size_t connection)
    : observer(server.observe_(connection)),
      link(server.script_,
           {.settings = server.settings_,
            .keep_listening = true,
            .on_event =
                [this](const conversation::Event& event) {
                  if (event.kind == conversation::EventKind::client_bytes) bytes_this_turn += event.bytes.size();
                  hung_up |= event.kind == conversation::EventKind::client_hung_up;
                  observer->on_event(event);
                },
            .on_packet = [this](wire::Sender sender, const wire::Frame& frame) { observer->on_packet(sender, frame); },
            .on_finding = [this](const rules::Finding& finding) { observer->on_finding(finding); },
            .on_command_skipped = [this](const std::string& why) { observer->on_command_skipped(why); }}),
      last_read(base::now()) {}

void HostServer::Client::own_up_if_behind() {
  const Time now = base::now();
  const bool flooded = std::exchange(bytes_this_turn, 0) > most_bytes_in_a_turn;
  if (!link.session().reading() || (!flooded && now - last_read <= longest_gap_in_reading)) return;
  link.session().on({conversation::EventKind::stalled, std::exchange(last_read, now)});
  link.session().on({conversation::EventKind::resumed, now});
}

void HostServer::Client::take_turn(bool last) {
  host::Session& session = link.session();
  // Taken before reading, so that all that had arrived by then has been seen when deadlines are judged.
  const Time now = base::now();
  own_up_if_behind();
  last_read = now;
  link.receive();
  own_up_if_behind();
  if (!last && !hung_up) session.advance(now);
  // The program is not ours to judge: it may stop profiling, or be stopped by its user, whenever it likes.
  if (last || hung_up) session.stop();
  observer->on_turn(session, session.done());
}

HostServer::HostServer(script::Script script, const std::string& name, rules::Settings settings, Observe observe)
    : script_(std::move(script)),
      settings_(settings),
      observe_(std::move(observe)),
      listener_(process::listen_as_host(name)) {}

void HostServer::serve(const base::Cancellation& cancellation) {
  for (bool last = false; !last;) {
    wait(cancellation);
    last = cancellation.requested();
    accept();
    if (last) listener_.reset();
    for (Client& client : clients_) client.take_turn(last);
    clients_.remove_if([](Client& client) { return client.link.session().done(); });
  }
}

void HostServer::accept() {
  while (clients_.size() < max_clients) {
    auto socket = transport::accept_from(listener_);
    if (!socket && socket.error() == std::errc::too_many_files_open)
      throw std::system_error(socket.error(), "cannot take another client");
    if (!socket) return;
    clients_.emplace_back(*this, ++connections_).link.attach(std::move(*socket));
  }
}

void HostServer::wait(const base::Cancellation& cancellation) {
  std::vector waits{cancellation.descriptor(), pollfd{clients_.size() < max_clients ? listener_.get() : -1, POLLIN, 0}};
  // Short while there are clients, so that a longer gap shows that this process was held up.
  Time wake = base::now() + (clients_.empty() ? std::chrono::hours(1) : longest_gap_in_reading / 6);
  for (Client& client : clients_) {
    waits.push_back(client.link.interest());
    wake = std::min(wake, client.link.session().wake_time());
  }
  base::wait_for(waits, std::max(wake - base::now(), Duration{}));
}

}  // namespace pipespec::runner
