// The mock host: it runs one script against each client that connects, and goes on listening to them all.
#pragma once

#include "host/session.h"
#include "live/loop.h"

namespace pipespec::runner {

class HostServer final : private conversation::Actor, private live::Surroundings {
 public:
  // Called for each connection. Its observer's on_turn is also called once more, when the session is done.
  using Observe = std::function<host::Observer(conversation::ConnectionId)>;

  // More wait until one leaves. With their recordings, this many fit the usual limit of 1024 open files.
  static constexpr std::size_t max_clients = 200;

  // Listens at once. Throws std::runtime_error if the name is taken or too long.
  HostServer(script::Script script, const std::string& name, rules::Settings settings, Observe observe);

  // Until it is cancelled. It then takes in what has arrived, and closes every connection.
  void serve(const base::Cancellation& cancellation) { loop_.run(*this, *this, cancellation); }

 private:
  struct Client {
    Client(HostServer& server, const host::Observer& observer);
    std::function<void(host::Session&)> on_turn;
    host::Session session;
  };

  void on(conversation::Event event) override;
  void advance(Time now) override;
  void stop(std::string_view reason) override;
  Time wake_time() const override;
  bool reading(conversation::ConnectionId id) const override;
  bool blocked_on_write(conversation::ConnectionId id) const override;
  bool done() const override { return !listener_; }

  Time await(std::vector<pollfd>& descriptors) override;
  void before_reading(Time now) override;

  script::Script script_;
  rules::Settings settings_;
  Observe observe_;
  base::FileDescriptor listener_;
  bool out_of_descriptors_ = false;  // so the next client waits, as it does past max_clients
  live::Loop loop_;
  std::map<conversation::ConnectionId, Client> clients_;
};

}  // namespace pipespec::runner
