#include "conversation/format_1.h"

#include <algorithm>

#include "wire/selection.h"

namespace pipespec::conversation {

std::vector<std::string_view> Format1::words_for(std::span<const std::string_view> words) {
  struct Name {
    std::string_view old, side, kind;
  };
  static constexpr Name names[] = {
      {"started", "client", "started"},
      {"connected", "client", "connected"},
      {"client", "client", "bytes"},
      {"host", "host", "bytes"},
      {"stalled", "host", "stalled"},
      {"resumed", "host", "resumed"},
      {"host-shut-read", "host", "shut-read"},
      {"host-shut-write", "host", "shut-write"},
      {"host-hung-up", "host", "hung-up"},
      {"client-hung-up", "client", "hung-up"},
      {"deadline", "host", "deadline"},
      {"outgrew", "client", "outgrew"},
      {"ended", "client", "ended"},
      {"finished", "host", "finished"},
  };
  const Name* name = words.size() > 1 ? std::ranges::find(names, words[1], &Name::old) : std::end(names);
  if (name == std::end(names)) return {words[0]};
  if (name->old == "connected") number_ = std::to_string(++connections_);
  std::vector<std::string_view> today{words[0], number_, name->side, name->kind};
  if (name->old == "finished") today.emplace_back("pass");
  today.insert(today.end(), words.begin() + 2, words.end());
  return today;
}

bool Format1::filled_before(const Event& event) {
  using enum wire::PacketType;
  constexpr std::uint32_t fast_period_micros = 1000;
  Connection& state = connection_;
  if (event.kind == EventKind::connected) state = {};
  if (event.kind != EventKind::bytes) return false;
  if (event.side == Side::host) {
    if (!state.commands) state.commands.emplace(state.order);
    for (state.commands->feed(event.bytes); state.commands->next() == wire::Framer::Status::done;) {
      const wire::PacketType type = state.commands->frame().header.type;
      if (state.acked ? type == directory_request : type == ack) ++state.directories_owed;
      state.acked |= type == ack;
    }
    return false;
  }
  const bool pressed = state.directories_owed > 1 || state.fast;
  const bool full = state.gauge.nearly_full(event.bytes, [&](const wire::Frame& frame) {
    state.order = frame.order;
    if (frame.header.type == directory && state.directories_owed != 0) --state.directories_owed;
    if (frame.header.type != periodic_selection) return;
    const auto echo = wire::decode_periodic_selection(frame.body(), frame.order);
    state.fast = echo && !echo->uids.empty() && echo->key != 0U && echo->key < fast_period_micros;
  });
  return pressed && full;
}

}  // namespace pipespec::conversation
