// The mock host's loop: it runs one script against each client that connects, and goes on listening to them all.
#pragma once

#include <list>

#include "base/cancellation.h"
#include "base/descriptor.h"
#include "live/socket_session.h"

namespace pipespec::runner {

// Is told of one connection, on the thread that serves.
class ClientObserver {
 public:
  virtual ~ClientObserver() = default;
  virtual void on_event(const conversation::Event&) {}
  virtual void on_packet(wire::Sender, const wire::Frame&) {}
  virtual void on_finding(const rules::Finding&) {}
  virtual void on_command_skipped(const std::string&) {}
  // After each turn that the connection has had. The last call has `over`.
  virtual void on_turn(const host::Session& session, bool over) = 0;
};

class HostServer {
 public:
  // Called for each connection. They count from 1.
  using Observe = std::function<std::unique_ptr<ClientObserver>(std::size_t connection)>;

  // More wait until one leaves. With their recordings, this many fit the usual limit of 1024 open files.
  static constexpr std::size_t max_clients = 200;

  // Listens at once. Throws std::runtime_error if the name is taken or too long.
  HostServer(script::Script script, const std::string& name, rules::Settings settings, Observe observe);

  // Until it is cancelled. It then takes in what has arrived, and closes every connection.
  void serve(const base::Cancellation& cancellation);

 private:
  struct Client {
    Client(const HostServer& server, std::size_t connection);
    void take_turn(bool last);
    void own_up_if_behind();

    std::unique_ptr<ClientObserver> observer;
    live::SocketSession link;
    Time last_read;
    std::size_t bytes_this_turn = 0;
    bool hung_up = false;
  };

  void accept();
  void wait(const base::Cancellation& cancellation);

  script::Script script_;
  rules::Settings settings_;
  Observe observe_;
  base::FileDescriptor listener_;
  std::list<Client> clients_;
  std::size_t connections_ = 0;
};

}  // namespace pipespec::runner
