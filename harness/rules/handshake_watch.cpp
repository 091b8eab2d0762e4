#include "rules/handshake_watch.h"

#include "rules/packet_checks.h"

namespace pipespec::rules {

void HandshakeWatch::on_ack() {
  if (std::exchange(context_.status.acked, true)) {
    second_ack_ = true;
    return;
  }
  acked_at_ = context_.now;
  on_request();
}

void HandshakeWatch::on_request() {
  ++called_for_;
  owed_.push_back(context_.now);
  context_.status.directories_owed = owed_.size();
}

bool HandshakeWatch::admit(wire::PacketType type) {
  if (type == wire::PacketType::metadata) return true;
  Findings& findings = context_.findings;
  if (context_.status.packets == 1) {
    findings.at(type_word, "metadata.comes-first", "the first packet is a {}", name_of(type));
    context_.status.broken = true;
  } else if (context_.live() && !context_.status.acked && findings.waives("handshake.quiet-until-ack")) {
    on_ack();  // gatord reads nothing more until it has sent it
  } else if (context_.live() && !context_.status.acked) {
    if (context_.judging())
      findings.at(type_word, "handshake.quiet-until-ack", "a {} came before the host had sent the ack", name_of(type));
    context_.status.broken = true;
    return false;
  }
  if (!directory_seen_ && !first_without_directory_) first_without_directory_ = findings.place_of(type_word);
  return true;
}

void HandshakeWatch::on_metadata(const wire::Frame& frame) {
  Status& status = context_.status;
  auto metadata = check_metadata(frame, context_.findings, status.layouts);
  if (!status.metadata) status.metadata = std::move(metadata);
  if (!status.metadata) status.broken = true;
  metadata_since_directory_ = true;
  if (directory_seen_ && context_.judging()) {
    context_.findings.at(type_word, "handshake.metadata-stops-at-ack", "the metadata came again after the directory");
  }
}

void HandshakeWatch::on_directory(const wire::Frame& frame) {
  Status& status = context_.status;
  const auto before = std::exchange(status.counters, check_directory(frame, context_.findings, status.layouts));
  // In a recording, metadata may start another run of the program.
  const bool same_session = !std::exchange(metadata_since_directory_, false) || context_.live();
  if (before && status.counters && same_session) check_later_directory(*before, *status.counters, context_.findings);
  directory_seen_ = true;
  ++status.directories;
  if (owed_.empty()) {
    if (second_ack_ && context_.judging() && context_.excuses.cause_since(Time{}).empty()) {
      context_.findings.at(type_word, "handshake.second-ack-ignored",
                           "a directory came that only the second ack can have caused");
    }
    return;
  }
  // While packets may be lost there is no telling which request this answers, or whether the others ever will be.
  status.excused ? owed_.clear() : owed_.pop_front();
  status.directories_owed = owed_.size();
  // A client that is working through a queue of requests is not silent.
  if (!owed_.empty()) owed_.front() = context_.now;
}

bool HandshakeWatch::ack_withheld() const {
  // Arm NN waits 3 s. A client with a timer like that starts it before we hear of the connection.
  constexpr Duration shortest_wait_for_ack = std::chrono::milliseconds(2500);
  const Time waited_until = context_.status.acked ? acked_at_ : context_.now;
  return context_.status.metadata && waited_until - context_.connected_at > shortest_wait_for_ack;
}

Time HandshakeWatch::deadline() const {
  if (context_.status.packets == 0) return silence_reported_ ? never : context_.overdue(context_.connected_at);
  return owed_.empty() ? never : context_.overdue(owed_.front());
}

void HandshakeWatch::expire() {
  Findings& findings = context_.findings;
  if (context_.status.packets == 0) {
    findings.report("metadata.comes-first",
                    "the client connected, but sent nothing for " + context_.waited(context_.connected_at));
    silence_reported_ = true;
  } else if (received() == 0) {
    findings.report("handshake.directory-follows-ack",
                    "no directory came within " + context_.waited(owed_.front()) + " of the ack");
  } else {
    findings.report(
        "directory.request-answered",
        fmt::format("directory request {} of {} had no answer after {}{}", received(), called_for_ - 1,
                    context_.waited(owed_.front()), context_.unknown_sent ? "; an unknown packet went before it" : ""));
  }
  owed_.clear();
  context_.status.directories_owed = 0;
  // A request that may have lost its answer can be made again, and is then owed in full.
  context_.status.broken |= !context_.status.excused || !directory_seen_;
}

void HandshakeWatch::finish() {
  if (context_.live() || directory_seen_ || !first_without_directory_ || context_.status.broken) return;
  context_.findings.report("handshake.directory-follows-ack",
                           "the client went on past the ack, but the stream has no counter directory",
                           first_without_directory_);
}

}  // namespace pipespec::rules
