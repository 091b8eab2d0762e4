// The host's stream on one connection: cuts it into packets, and judges their form. Files and live runs share this.
#pragma once

#include <bitset>
#include <memory>

#include "rules/findings.h"
#include "rules/status.h"

namespace pipespec::rules {

class CommandWatch {
 public:
  // `client` is what the client has sent so far. It is null for a host's bytes by themselves.
  CommandWatch(Findings& findings, const Status* client) : findings_(&findings), client_(client) {}

  // `bytes` must stay valid until next() has returned null.
  void feed(Bytes bytes);
  const wire::Frame* next();
  void on_metadata() { ++acks_called_for_; }
  void on_directory(const CounterIndex& counters);
  // From now on it judges into `findings`.
  void report_to(Findings& findings) { findings_ = &findings; }
  // The rest of the packet that has started will not come. `how` is such as "the file is cut short".
  void give_up(std::string_view how);

  bool in_packet() const { return !lost_ && framer_ && !framer_->partial().empty(); }
  bool lost() const { return lost_; }  // the stream cannot be read further
  bool acked() const { return acks_ != 0; }
  std::uint64_t packets() const { return packets_; }

 private:
  void judge_header(const wire::Header& header);
  void judge_packet(const wire::Frame& frame);
  void judge_uids(const std::vector<std::uint16_t>& uids, std::size_t at);
  template <class View>
  void judge_selection(const wire::Decoded<View>& selection);

  Findings* findings_;
  const Status* client_;
  std::optional<wire::Framer> framer_;
  std::optional<std::uint64_t> judged_offset_;
  std::uint64_t packets_ = 0;
  std::uint64_t acks_ = 0;
  std::uint64_t acks_called_for_ = 0;
  // Of every directory so far, since a selection may have crossed a new one on its way.
  std::unique_ptr<std::bitset<1 << 16>> offered_;
  std::vector<std::uint16_t> selected_blindly_;  // before the first directory
  std::optional<Place> blind_selection_;
  bool lost_ = false;
};

}  // namespace pipespec::rules
