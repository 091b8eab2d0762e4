// The packets of a client that a script plays, and the answers that a legal client gives without being told to.
#pragma once

#include "rules/status.h"
#include "script/script.h"
#include "wire/framer.h"

namespace pipespec::host {

class PlayedClient {
 public:
  explicit PlayedClient(ByteOrder order) { status_.order = order; }

  // Empty if there is nothing of that kind to send.
  ByteVector compose(const script::step::Compose& what, Time now);
  // Every whole packet of its connection, from either side, the script's own bytes included.
  void on_packet(wire::Sender sender, const wire::Frame& frame);

  // When answers() will have something.
  Time due() const;
  // Echoes, directories and captures. Send them between packets.
  ByteVector answers(Time now);

  // Only its byte order.
  const rules::Status& status() const { return status_; }
  bool was_selected() const { return was_selected_; }
  bool was_activated() const { return was_activated_; }

 private:
  ByteOrder order() const { return *status_.order; }
  ByteVector capture(wire::PacketType type, std::span<const std::uint16_t> uids, Time now);
  ByteVector events(std::uint32_t count, Time now);
  ByteVector timeline_directory();
  ByteVector answer(const ByteVector& command, Time now);
  std::vector<std::uint16_t> known(const std::vector<std::uint16_t>& uids) const;

  rules::Status status_;
  wire::Metadata metadata_;
  ByteVector directory_;  // the last that was sent
  std::vector<bool> uids_;
  std::vector<ByteVector> unanswered_;
  std::vector<std::uint16_t> selected_;
  Duration period_{};
  Time next_capture_ = never;
  Time last_stamp_{};
  std::uint64_t next_guid_ = 1;
  std::uint32_t next_name_ = 0;
  bool acked_ = false;
  bool timeline_on_ = false;
  bool timeline_declared_ = false;
  bool was_selected_ = false;
  bool was_activated_ = false;
};

}  // namespace pipespec::host
