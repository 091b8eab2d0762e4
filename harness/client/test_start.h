// For tests: brings a service to any of its states.
#pragma once

#include "client/service.h"
#include "transport/test_host.h"

namespace pipespec::client {

// `service` is new and connects to `host`, which is not listening yet.
inline void start_in(State state, Service& service, transport::TestHost& host) {
  if (state == State::uninitialised) return;
  service.start();
  if (state == State::waiting_for_ack) host.accept();
  if (state == State::active) host.handshake();
}

}  // namespace pipespec::client
