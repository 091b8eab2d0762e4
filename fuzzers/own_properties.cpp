#include "own_properties.h"

#include <fmt/format.h>

#include "generate/streams.h"
#include "host/in_memory.h"
#include "rules/checker.h"
#include "subject/compare.h"

namespace pipespec::fuzz {

Failure round_trips(const wire::Packet& packet, ByteOrder order) {
  wire::PacketDecoder decoder;
  const auto decode = [&](const wire::Packet& value) -> wire::Decoded<wire::Packet> {
    const ByteVector bytes = wire::to_bytes(value, order);
    wire::Framer framer(order);
    framer.feed(bytes);
    if (framer.next() != wire::Framer::Status::done || framer.offset() != bytes.size())
      return std::unexpected(wire::DecodeError{wire::Problem::ragged, 0, "packet", bytes.size()});
    return decoder.decode(framer.frame());
  };
  if (const auto* timeline = std::get_if<wire::TimelineMessages>(&packet)) {
    if (!decode(wire::standard_timeline_directory(timeline->thread_id_size)))
      return "the standard declarations are unreadable";
  }
  const auto decoded = decode(packet);
  if (!decoded)
    return fmt::format("{} cannot be decoded: {}", subject::summary(packet), wire::describe(decoded.error()));
  if (*decoded != packet) return fmt::format("{} decodes as {}", subject::summary(packet), subject::summary(*decoded));
  return std::nullopt;
}

Reading read_with_checker(std::span<const Bytes> pieces) {
  Reading reading;
  rules::Checker checker({.source = rules::Source::recording}, [&](wire::Sender, const wire::Frame& frame) {
    reading.packets.emplace_back(frame.bytes.begin(), frame.bytes.end());
  });
  for (const Bytes piece : pieces) checker.on({.kind = conversation::EventKind::bytes, .bytes = piece});
  checker.on({conversation::EventKind::finished});
  reading.findings = checker.findings();
  // A bad header is reported at once, so how much of its body can be shown with it does depend on the cut.
  for (rules::Finding& finding : reading.findings) {
    if (finding.place) finding.place->excerpt.clear();
  }
  return reading;
}

Failure cuts_agree(Bytes stream, generate::Choices& choices, const StreamReader& read) {
  const Reading whole = read({&stream, 1});
  const std::vector<Bytes> pieces = generate::cut(choices, stream);
  const Reading cut = read(pieces);
  if (cut.packets != whole.packets) {
    return fmt::format("in {} pieces, packet {} differs", pieces.size(),
                       1 + (std::ranges::mismatch(cut.packets, whole.packets).in1 - cut.packets.begin()));
  }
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
