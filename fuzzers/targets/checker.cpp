// The checker on a client's whole stream: cuts change nothing, each finding shows the bytes that it speaks of, and a
// stream with a packet that cannot be decoded never passes.
#include "oracles.h"
#include "own_properties.h"
#include "rules/limit.h"

namespace pipespec::fuzz {
namespace {

void check_finding(const rules::Finding& finding, Bytes stream) {
  require(!finding.message.empty() && !has_control_characters(finding.message), "message-is-printable",
          finding.message);
  if (!finding.place) return;
  const rules::Place& place = *finding.place;
  require(place.byte <= stream.size() && place.excerpt_at <= stream.size() &&
              as_text(stream.subspan(place.excerpt_at)).starts_with(as_text(place.excerpt)),
          "place-is-in-stream", finding.message);
}

void fuzz_checker(Bytes input) try {
  bool all_decode = true;
  wire::PacketDecoder decoder;
  Reading whole;
  rules::Checker checker({.source = rules::Source::recording, .max_guids = 256},
                         [&](wire::Sender, const wire::Frame& frame) {
                           whole.add(frame);
                           // A message with an argument type that we do not know may still be sound.
                           const auto value = decoder.decode(frame);
                           all_decode &= value || value.error().problem == wire::Problem::unknown_argument;
                         });
  checker.on({.kind = conversation::EventKind::bytes, .bytes = input});
  checker.on({conversation::EventKind::finished});
  if (!checker.limit_passed().empty()) return;
  for (const rules::Finding& finding : checker.findings()) check_finding(finding, input);
  require(all_decode || rules::any_must(checker.findings()), "unreadable-never-passes");
  require(!describe(checker.status().layouts).empty(), "layout-is-named");

  generate::Choices choices = choices_beside(input);
  whole.finish(checker);
  require_no(cuts_agree(input, whole, choices), "cuts-agree");
} catch (const rules::LimitExceeded&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
}

const Registration checker_target({"checker", Format::packets, fuzz_checker, types_from(wire::Sender::client), true,
                                   4096});

}  // namespace
}  // namespace pipespec::fuzz
