#include "own_properties.h"

#include <fmt/format.h>

#include "generate/streams.h"
#include "host/in_memory.h"
#include "rules/checker.h"
#include "subject/compare.h"

namespace pipespec::fuzz {

Failure round_trips(const wire::Packet& packet, ByteOrder order) {
  const ByteVector bytes = wire::to_bytes(packet, order);
  wire::Framer framer(order);
  framer.feed(bytes);
  if (framer.next() != wire::Framer::Status::done || framer.offset() != bytes.size())
    return subject::summary(packet) + " is not written as one whole packet";
  const auto* timeline = std::get_if<wire::TimelineMessages>(&packet);
  const wire::Decoded<wire::Packet> decoded =
      timeline == nullptr
          ? wire::PacketDecoder().decode(framer.frame())
          : wire::Decoded<wire::Packet>(decode_timeline_messages(
                framer.frame().body(), order, wire::TimelineSchema::standard(timeline->thread_id_size)));
  if (!decoded)
    return fmt::format("{} cannot be decoded: {}", subject::summary(packet), wire::describe(decoded.error()));
  if (*decoded != packet) return fmt::format("{} decodes as {}", subject::summary(packet), subject::summary(*decoded));
  return std::nullopt;
}

void Reading::add(const wire::Frame& frame) {
  append(bytes, frame.bytes);
  ends.push_back(bytes.size());
}

// A bad header is reported at once, so how much of its body can be shown with it does depend on the cut.
void Reading::finish(const rules::Checker& checker) {
  findings = checker.findings();
  for (rules::Finding& finding : findings) {
    if (finding.place) finding.place->excerpt.clear();
  }
}

Reading read_with_checker(std::span<const Bytes> pieces) {
  Reading reading;
  rules::Checker checker({.source = rules::Source::recording},
                         [&](wire::Sender, const wire::Frame& frame) { reading.add(frame); });
  for (const Bytes piece : pieces) checker.on({.kind = conversation::EventKind::bytes, .bytes = piece});
  checker.on({conversation::EventKind::finished});
  reading.finish(checker);
  return reading;
}

Failure cuts_agree(Bytes stream, const Reading& whole, generate::Choices& choices, const StreamReader& read) {
  const std::vector<Bytes> pieces = generate::cut(choices, stream);
  const Reading cut = read(pieces);
  if (cut.bytes != whole.bytes || cut.ends != whole.ends)
    return fmt::format("in {} pieces, the packets differ", pieces.size());
  if (cut.findings == whole.findings) return std::nullopt;
  const auto [is, should_be] = std::ranges::mismatch(cut.findings, whole.findings);
  const auto show = [](auto finding, const Reading& reading) {
    return finding == reading.findings.end() ? "nothing" : fmt::format("{}: {}", finding->rule->id, finding->message);
  };
  return fmt::format("in {} pieces the stream gives [{}], and whole [{}], or a place or a count differs", pieces.size(),
                     show(is, cut), show(should_be, whole));
}

Failure breaks_no_rule(std::span<const generate::Move> moves, conversation::Peer& peer) {
  const std::string text = generate::script_text(moves);
  const auto script = script::parse_script(text);
  if (!script) return fmt::format("{}\n{}", script.error().in("the script"), text);
  for (const rules::Finding& finding : host::run_in_memory(*script, peer).findings) {
    const bool excused = finding.level != finding.rule->level;
    if (!excused) return fmt::format("{}: {}\n{}", finding.rule->id, finding.message, text);
  }
  return std::nullopt;
}

}  // namespace pipespec::fuzz
