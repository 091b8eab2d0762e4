// The client's four states, and every way between them.
#pragma once

#include <cstdint>
#include <optional>

namespace pipespec::client {

enum class State : std::uint8_t { uninitialised, not_connected, waiting_for_ack, active };

// `command` is any packet from the host but the ack.
enum class Input : std::uint8_t { start, link_up, ack, command, link_down, stop };

// Empty if `state` ignores `input`.
constexpr std::optional<State> next_state(State state, Input input) {
  using enum State;
  constexpr std::nullopt_t no = std::nullopt;
  // clang-format off
  constexpr std::optional<State> table[4][6] = {
      //                     start          link_up          ack     command link_down      stop
      /* uninitialised   */ {not_connected, no,              no,     no,     no,            no},
      /* not_connected   */ {no,            waiting_for_ack, no,     no,     no,            uninitialised},
      /* waiting_for_ack */ {no,            no,              active, no,     not_connected, uninitialised},
      /* active          */ {no,            no,              no,     active, not_connected, uninitialised},
  };
  // clang-format on
  return table[static_cast<int>(state)][static_cast<int>(input)];
}

}  // namespace pipespec::client
