// Cuts the client's stream into packets, and judges its headers.
#pragma once

#include "rules/context.h"

namespace pipespec::rules {

class FramingWatch {
 public:
  explicit FramingWatch(Context& context) : context_(context) {}

  void feed(Bytes bytes);
  // The next whole packet, entered in the findings and counted. Null when more bytes are needed, or framing is lost.
  const wire::Frame* next();

  // When the unfinished packet began to arrive; `never` if there is none.
  Time unfinished_since() const { return lost_ || framer_.partial().empty() ? never : packet_started_; }
  const wire::Framer& framer() const { return framer_; }
  Time deadline() const;
  void expire();
  void finish();

 private:
  void judge_header(const wire::Header& header);
  std::string suspect() const;
  void report_unfinished(std::string_view how);

  Context& context_;
  wire::Framer framer_;
  std::optional<wire::Header> previous_;  // the last whole packet
  std::optional<std::uint64_t> judged_offset_;
  bool doubted_ = false;  // the last header made no sense, so its length may not either
  bool lost_ = false;
  Time packet_started_{};
  Time last_byte_{};
};

}  // namespace pipespec::rules
