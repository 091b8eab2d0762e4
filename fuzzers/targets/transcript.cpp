// Any text gives findings or a located error, however it is cut and its lines end. Written out again, it gives the
// same.
#include "conversation/transcript.h"

#include "generate/streams.h"
#include "oracles.h"
#include "rules/replay.h"

namespace pipespec::fuzz {
namespace {

std::string rewritten(std::string_view text) {
  std::string again;
  const auto write = [&](const auto& line) { again += conversation::transcript_text(line); };
  conversation::TranscriptReader reader(write, write);
  require(reader.feed(text) && reader.finish(), "reads-the-same-twice");
  return again;
}

void fuzz_transcript(Bytes input) {
  const std::string_view text = as_text(input);
  const auto outcome = rules::replay({&input, 1});
  const auto agrees = [&](std::span<const Bytes> pieces) {
    const auto again = rules::replay(pieces);
    return outcome ? again && same_judgement(*again, *outcome) : !again;
  };
  // One of the three for each input, since each takes as long as the first reading.
  const auto saved = as_saved_on_windows(text);
  generate::Choices choices = choices_beside(input);
  if (input.size() % 3 == 0) require(agrees(generate::cut(choices, input)), "cuts-agree");
  if (input.size() % 3 == 1 && saved) require(agrees({{as_bytes(*saved)}}), "line-ends-change-nothing");
  if (input.size() % 3 == 2 && outcome) require(agrees({{as_bytes(rewritten(text))}}), "round-trips");

  if (!outcome) return require_located(outcome.error(), text);
  for (const rules::Finding& finding : outcome->findings) require(!finding.message.empty(), "finding-says-why");
}

const Registration transcript_target(
    {.name = "transcript", .format = Format::transcript, .run = fuzz_transcript, .max_size = 8192});

}  // namespace
}  // namespace pipespec::fuzz
