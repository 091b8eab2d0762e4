#include "recordings/host_stream.h"

#include "wire/selection.h"

namespace pipespec::recordings {

const wire::Frame* HostStream::next() {
  if (lost_) return nullptr;
  const wire::Framer::Status status = framer_.next();
  if (status == wire::Framer::Status::too_long) {
    lost_ = true;
    enter_unfinished();
    findings_.at(rules::length_word, "framing.length-plausible",
                 "the host announces {} bytes, past the limit of {} MiB", framer_.header()->length,
                 wire::max_body_size >> 20);
  }
  if (status != wire::Framer::Status::done) return nullptr;

  const wire::Frame& frame = framer_.frame();
  const wire::PacketType type = frame.header.type;
  findings_.enter_packet(++packets_, frame.header, frame.bytes, frame.order);
  const auto require = [&](const auto& selection) {
    if (!selection) findings_.unreadable("selection.length-fits", selection.error());
  };
  if (type == wire::PacketType::periodic_selection) require(wire::decode_periodic_selection(frame.body(), frame.order));
  if (type == wire::PacketType::job_selection) require(wire::decode_job_selection(frame.body(), frame.order));
  if (!is_well_formed(type))
    findings_.at(rules::type_word, "framing.type-known", "{:#010x} is not a packet's type word", word_of(type));
  return &frame;
}

void HostStream::finish() {
  if (lost_ || framer_.partial().empty()) return;
  enter_unfinished();
  findings_.at({0, wire::header_size}, "framing.packets-whole", "the file is cut short {} bytes into a packet",
               framer_.partial().size());
}

void HostStream::enter_unfinished() {
  const wire::Header unknown{wire::PacketType{~0U}, 0, framer_.offset()};
  findings_.enter_packet(packets_ + 1, framer_.header().value_or(unknown), framer_.partial(),
                         framer_.order().value_or(native_order));
}

}  // namespace pipespec::recordings
