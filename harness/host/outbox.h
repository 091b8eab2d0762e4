// Turns a script's sends into writes: joined, cut, and paced so that the other side really sees each cut.
#pragma once

#include <functional>

#include "conversation/link.h"
#include "rules/status.h"
#include "script/script.h"
#include "wire/framer.h"

namespace pipespec::host {

// Why a send cannot be made. A case that lacks a counter is skipped; any other refusal leaves it inconclusive.
struct Refusal {
  std::string reason;
  bool lacks_counter = false;
};

// What a send puts on the wire, to this client.
std::expected<ByteVector, Refusal> bytes_of(const script::step::Send& send, const rules::Status& status);

std::expected<ByteVector, Refusal> body_of(const script::step::Send& send, const rules::Status& status,
                                           ByteOrder order);

class Outbox {
 public:
  enum class Progress : std::uint8_t { done, pausing, blocked, closed };

  Outbox(const rules::Settings& settings, bool allow_huge, wire::Sender plays = wire::Sender::host)
      : settings_(settings), allow_huge_(allow_huge), to_host_(plays == wire::Sender::client) {}

  std::optional<Refusal> add(const script::step::Send& send, const rules::Status& status);
  void cut_next(const script::step::Cut& cut) { cut_ = cut; }

  // Writes what it can of all that was added, and reports each write. After `pausing`, call again at wake_time().
  Progress flush(conversation::Link& link, const std::function<void(Bytes)>& on_written);
  bool empty() const { return bytes_.empty(); }
  Time wake_time() const { return pause_until_; }
  // Drops what is unsent.
  void clear();

 private:
  std::size_t piece_end() const;
  // A client's packets are long, so when all of one is cut up, the pieces follow each other closely.
  bool hurried() const { return to_host_ && cut_.every != 0; }
  bool pausing(const conversation::Link& link);

  const rules::Settings& settings_;
  bool allow_huge_;
  bool to_host_;
  std::optional<wire::Framer> announced_;  // what a client would make of all that was added
  ByteVector bytes_;
  std::size_t sent_ = 0;
  script::step::Cut cut_;
  Time drain_until_ = never;
  Time pause_until_ = never;
  bool client_drains_ = true;
};

}  // namespace pipespec::host
