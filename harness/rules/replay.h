// Judges a transcript again.
#pragma once

#include "conversation/transcript.h"
#include "rules/checker.h"

namespace pipespec::rules {

inline Settings settings_for(const conversation::TranscriptHeader& header) {
  return {.timeout_scale = header.timeout_scale};
}

// The text may come in pieces of any size.
inline std::expected<Outcome, base::TextError> replay(std::span<const Bytes> pieces) {
  std::optional<Checker> checker;
  conversation::TranscriptReader reader(
      [&](const conversation::TranscriptHeader& header) { checker.emplace(settings_for(header)); },
      [&](const conversation::Event& event) { checker->on(event); });
  for (const Bytes piece : pieces) {
    if (const auto fed = reader.feed(as_text(piece)); !fed) return std::unexpected(fed.error());
  }
  if (const auto finished = reader.finish(); !finished) return std::unexpected(finished.error());
  return checker->outcome();
}

// Whether a replay gave all that the live run did. A transcript does not keep the account of the exchange.
inline bool same_judgement(const Outcome& a, const Outcome& b) {
  return std::tie(a.verdict, a.reason, a.findings, a.unchecked) ==
         std::tie(b.verdict, b.reason, b.findings, b.unchecked);
}

}  // namespace pipespec::rules
