#include "runner/host_server.h"

#include "process/listener.h"

namespace pipespec::runner {

HostServer::Client::Client(HostServer& server, const host::Observer& observer)
    : on_turn(observer.on_turn), session(server.script_, server.loop_, {server.settings_, true, observer}) {}

HostServer::HostServer(script::Script script, const std::string& name, rules::Settings settings, Observe observe)
    : script_(std::move(script)),
      settings_(settings),
      observe_(std::move(observe)),
      listener_(process::listen_as_host(name)) {}

Time HostServer::await(std::vector<pollfd>& descriptors) {
  if (out_of_descriptors_) return loop_.now() + live::SocketLink::reading_interval;
  if (clients_.size() < max_clients) descriptors.push_back({listener_.get(), POLLIN, 0});
  return never;
}

void HostServer::before_reading(Time) {
  while (clients_.size() < max_clients) {
    auto socket = transport::accept_from(listener_);
    out_of_descriptors_ = !socket && socket.error() == std::errc::too_many_files_open;
    if (!socket) return;
    const conversation::ConnectionId id = loop_.attach(std::move(*socket), conversation::Side::client);
    clients_.try_emplace(id, *this, observe_(id));
  }
}

void HostServer::on(conversation::Event event) {
  host::Session& session = clients_.at(event.connection).session;
  // The program is not ours to judge: it may stop profiling, or be stopped by its user, whenever it likes.
  const bool leaves = event.kind == conversation::EventKind::hung_up;
  session.on(std::move(event));
  if (leaves) session.stop("");
}

void HostServer::advance(Time now) {
  for (auto& [id, client] : clients_) client.session.advance(now);
  for (auto& [id, client] : clients_) {
    if (!client.session.done()) continue;
    client.on_turn(client.session);
    loop_.release(id);
  }
  std::erase_if(clients_, [](const auto& entry) { return entry.second.session.done(); });
}

void HostServer::stop(std::string_view) {
  listener_.reset();
  for (auto& [id, client] : clients_) client.session.stop("");
  advance(loop_.now());
}

Time HostServer::wake_time() const {
  Time first = never;
  for (const auto& [id, client] : clients_) first = std::min(first, client.session.wake_time());
  return first;
}

bool HostServer::reading(conversation::ConnectionId id) const { return clients_.at(id).session.reading(id); }

bool HostServer::blocked_on_write(conversation::ConnectionId id) const {
  return clients_.at(id).session.blocked_on_write(id);
}

}  // namespace pipespec::runner
