#include "rules/framing_watch.h"

namespace pipespec::rules {

void FramingWatch::feed(Bytes bytes) {
  if (framer_.partial().empty()) packet_started_ = context_.now;
  last_byte_ = context_.now;
  framer_.feed(bytes);
}

const wire::Frame* FramingWatch::next() {
  if (lost_) return nullptr;
  const bool done = framer_.next() == wire::Framer::Status::done;
  context_.status.order = framer_.order();
  // A header is judged as soon as it is there: the body that a damaged one announces may never come.
  const auto header = done ? framer_.frame().header : framer_.header();
  if (!header) return nullptr;
  const Bytes bytes = done ? framer_.frame().bytes : framer_.partial();
  context_.findings.enter_packet(context_.status.packets + 1, *header, bytes, framer_.order().value_or(native_order));
  if (std::exchange(judged_offset_, header->offset) != header->offset) judge_header(*header);
  if (!done || lost_) return nullptr;
  ++context_.status.packets;
  previous_ = header;
  packet_started_ = context_.now;
  return &framer_.frame();
}

void FramingWatch::judge_header(const wire::Header& header) {
  Findings& findings = context_.findings;
  const bool known = may_send(wire::Sender::client, header.type);
  const bool too_long = header.length > wire::max_body_size;
  const bool was_doubted = std::exchange(doubted_, !known);
  if (known && !too_long) return;
  context_.status.broken = true;
  lost_ = too_long || (was_doubted && !is_well_formed(header.type));
  if (was_doubted && lost_) return;

  const std::uint32_t word = word_of(header.type);
  if (known) {
    const bool swapped = std::byteswap(header.length) <= 0xffffff;
    findings.at(length_word, "framing.length-plausible", "the {} announces {} bytes, past the limit of 64 MiB{}",
                name_of(header.type), header.length,
                swapped && header.type != wire::PacketType::metadata ? "; its length may be in the other byte order"
                                                                     : suspect());
  } else if (!previous_) {
    findings.at(type_word, "metadata.comes-first",
                "the stream starts with the type word {:#010x}, not with the metadata's 0", word);
  } else if (may_send(wire::Sender::host, header.type)) {
    findings.at(type_word, "framing.type-known", "the client sent a {} ({}), which only a host may send",
                name_of(header.type), family_and_id(header.type));
  } else if (may_send(wire::Sender::client, wire::PacketType{std::byteswap(word)})) {
    findings.at(type_word, "framing.type-known", "the type word {:#010x} is not in the byte order of the magic", word);
  } else {
    findings.at(type_word, "framing.type-known", "{:#010x} is not a packet's type word{}", word, suspect());
  }
}

std::string FramingWatch::suspect() const {
  if (!previous_) return "";
  return fmt::format("; suspect the packet before: packet {} ({}) has the length {} at byte {}",
                     context_.status.packets, name_of(previous_->type), previous_->length, previous_->offset + 4);
}

void FramingWatch::report_unfinished(std::string_view how) {
  lost_ = true;
  if (doubted_) return;
  const auto header = framer_.header();
  const Bytes bytes = framer_.partial();
  Findings& findings = context_.findings;
  findings.enter_packet(context_.status.packets + 1,
                        header.value_or(wire::Header{wire::PacketType{~0U}, 0, framer_.offset()}), bytes,
                        framer_.order().value_or(native_order));
  if (header) {
    findings.at(length_word, "framing.packets-whole", "the {} announces {} bytes, but {} after {} of them",
                name_of(header->type), header->length, how, bytes.size() - wire::header_size);
  } else {
    findings.at({0, bytes.size()}, "framing.packets-whole", "{} {} bytes into a packet{}", how, bytes.size(),
                suspect());
  }
}

// A slow writer gets more time for as long as it keeps writing, but a wrong length could swallow packets for ever.
Time FramingWatch::deadline() const {
  if (unfinished_since() == never) return never;
  return std::min(context_.overdue(last_byte_), context_.overdue(packet_started_) + (2 * context_.settings.patience()));
}

void FramingWatch::expire() {
  report_unfinished("the client stopped");
  context_.status.broken = true;
}

void FramingWatch::finish() {
  if (!context_.live() && unfinished_since() != never) report_unfinished("the file is cut short");
}

}  // namespace pipespec::rules
