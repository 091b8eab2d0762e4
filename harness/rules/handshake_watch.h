// The metadata, the ack, and the directories that the ack and each request call for.
#pragma once

#include <deque>

#include "rules/context.h"

namespace pipespec::rules {

class HandshakeWatch {
 public:
  explicit HandshakeWatch(Context& context) : context_(context) {}

  void on_ack();
  void on_request();
  // Every client packet passes here first. False if it should be held to no more than its own form.
  bool admit(wire::PacketType type);
  void on_metadata(const wire::Frame& frame);
  void on_directory(const wire::Frame& frame);

  // Directories called for, and received. A command has been seen once a directory called for after it is received.
  std::uint64_t called_for() const { return called_for_; }
  std::uint64_t received() const { return called_for_ - owed_.size(); }
  // Whether the host has withheld the ack for so long that a client may give up.
  bool ack_withheld() const;

  Time deadline() const;
  void expire();
  void finish();

 private:
  Context& context_;
  std::deque<Time> owed_;  // when each unanswered ack or request was sent
  std::uint64_t called_for_ = 0;
  Time acked_at_{};
  bool silence_reported_ = false;
  bool second_ack_ = false;
  bool directory_seen_ = false;
  bool metadata_since_directory_ = false;
  std::optional<Place> first_without_directory_;
};

}  // namespace pipespec::rules
