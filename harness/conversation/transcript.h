// The transcript: a conversation's events as lines of text. docs/formats.md describes it.
#pragma once

#include <functional>

#include "base/text_lines.h"
#include "conversation/format_1.h"

namespace pipespec::conversation {

inline constexpr std::string_view transcript_signature = "pipespec-transcript";

inline constexpr double min_timeout_scale = 0.01;
inline constexpr double max_timeout_scale = 1000;

struct TranscriptHeader {
  double timeout_scale = 1;
  std::string case_id;
  bool operator==(const TranscriptHeader&) const = default;
};

// Each returns whole lines.
std::string transcript_text(const TranscriptHeader& header);
std::string transcript_text(const Event& event);

// Reads a transcript as a stream, in pieces of any size.
class TranscriptReader {
 public:
  TranscriptReader(std::function<void(const TranscriptHeader&)> on_header, std::function<void(const Event&)> on_event)
      : on_header_(std::move(on_header)), on_event_(std::move(on_event)) {}

  std::expected<void, base::TextError> feed(std::string_view text);
  // An error if the transcript stops before its `finished` line.
  std::expected<void, base::TextError> finish();

 private:
  std::expected<void, std::string> read_line(std::string_view line);
  std::expected<void, std::string> read_header(std::span<const std::string_view> words);
  std::expected<void, std::string> read_event(std::span<const std::string_view> words);

  std::function<void(const TranscriptHeader&)> on_header_;
  std::function<void(const Event&)> on_event_;
  std::optional<Format1> format_1_;
  std::string line_;
  std::size_t line_number_ = 1;
  bool header_read_ = false;
  bool finished_ = false;
  Time time_{};
};

}  // namespace pipespec::conversation
