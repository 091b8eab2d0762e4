#include "conversation/transcript.h"

#include <sstream>

#include "base/text.h"
#include "wire/text.h"

namespace pipespec::conversation {
namespace {

constexpr std::uint64_t transcript_version = 1;
constexpr std::size_t max_transcript_line = 4 << 20;
constexpr std::size_t bytes_per_transcript_line = 1 << 20;

// In the order of EventKind.
constexpr std::string_view event_names[] = {
    "started",         "connected",    "client",         "host",     "stalled", "resumed", "host-shut-read",
    "host-shut-write", "host-hung-up", "client-hung-up", "deadline", "outgrew", "ended",   "finished",
};
static_assert(std::size(event_names) == std::to_underlying(EventKind::finished) + 1);

bool carries_bytes(EventKind kind) { return kind == EventKind::client_bytes || kind == EventKind::host_bytes; }

// "SIGABRT", "3", or "unknown".
std::optional<Ending> parse_ending(std::string_view how, Bytes output) {
  Ending ending{.output = std::string(as_text(output))};
  const auto status = base::parse_number(how);
  if (status && *status <= 255) {
    ending.status = static_cast<int>(*status);
  } else if (how.starts_with("SIG") && wire::is_identifier(how)) {
    ending.signal = how;
  } else if (how != "unknown") {
    return std::nullopt;
  }
  return ending;
}

}  // namespace

std::string transcript_text(const TranscriptHeader& header) {
  std::string id = header.case_id;
  std::ranges::replace_if(id, [](char c) { return static_cast<unsigned char>(c) <= ' ' || c == '#'; }, '_');
  return fmt::format("{} {} {} {}\n", transcript_signature, transcript_version, header.timeout_scale, id);
}

std::string transcript_text(const Event& event) {
  const std::string start = fmt::format("{} {}", event.time.count(), event_names[std::to_underlying(event.kind)]);
  if (event.kind == EventKind::ended) {
    const Ending& ending = event.ending;
    const std::string status = ending.status ? std::to_string(*ending.status) : "unknown";
    return fmt::format("{} {} {}\n", start, ending.signal.empty() ? status : ending.signal,
                       base::to_hex(as_bytes(ending.output)));
  }
  if (event.kind == EventKind::outgrew) return fmt::format("{} {}\n", start, event.mebibytes);
  if (!carries_bytes(event.kind)) return start + '\n';
  std::string lines;
  for (Bytes rest = event.bytes; !rest.empty();) {
    const std::size_t size = std::min(rest.size(), bytes_per_transcript_line);
    lines += start + ' ' + base::to_hex(rest.first(size)) + '\n';
    rest = rest.subspan(size);
  }
  return lines;
}

std::expected<void, base::TextError> TranscriptReader::feed(std::string_view text) {
  while (!text.empty()) {
    const std::size_t end = text.find('\n');
    line_ += text.substr(0, end);
    if (line_.size() > max_transcript_line)
      return std::unexpected(base::TextError{line_number_, "the line is longer than the limit of 4 MiB"});
    if (end == std::string_view::npos) break;
    text.remove_prefix(end + 1);
    if (auto read = read_line(line_); !read)
      return std::unexpected(base::TextError{line_number_, std::move(read.error())});
    line_.clear();
    ++line_number_;
  }
  return {};
}

std::expected<void, base::TextError> TranscriptReader::finish() {
  const std::size_t last_line = line_number_;
  const bool last_line_read = feed("\n").has_value();
  if (!last_line_read || !finished_)
    return std::unexpected(
        base::TextError{last_line, "the transcript is cut short: it does not end with a `finished` line"});
  return {};
}

std::expected<void, std::string> TranscriptReader::read_line(std::string_view line) {
  const auto words = base::words_of(line);
  if (words.empty()) return {};
  if (finished_) return std::unexpected("there is more after the `finished` line");
  return std::exchange(header_read_, true) ? read_event(words) : read_header(words);
}

std::expected<void, std::string> TranscriptReader::read_header(std::span<const std::string_view> words) {
  if (words.size() < 2 || words[0] != transcript_signature) return std::unexpected("this is not a pipespec transcript");
  if (base::parse_number(words[1]) != transcript_version) {
    return std::unexpected(fmt::format("the transcript has format {}, and this pipespec reads format {}",
                                       base::quote(words[1]), transcript_version));
  }
  TranscriptHeader header{.timeout_scale = 0, .case_id = std::string(words.size() > 3 ? words[3] : "")};
  // OSS-Fuzz builds with libc++, whose from_chars() takes no double before version 20.
  std::istringstream scale(std::string(words.size() > 2 ? words[2] : ""));
  scale.imbue(std::locale::classic());
  if (!(scale >> header.timeout_scale) || header.timeout_scale < min_timeout_scale ||
      header.timeout_scale > max_timeout_scale) {
    return std::unexpected("the timeout scale is missing or out of range");
  }
  on_header_(header);
  return {};
}

std::expected<void, std::string> TranscriptReader::read_event(std::span<const std::string_view> words) {
  const auto time = base::parse_number(words[0]);
  if (!time || *time >> 61 != 0 || Time(*time) < time_)
    return std::unexpected(base::quote(words[0]) + " is not a time, or is before the last one");
  const auto* name = words.size() > 1 ? std::ranges::find(event_names, words[1]) : std::end(event_names);
  if (name == std::end(event_names)) return std::unexpected("the time is not followed by a known event");
  Event event{EventKind(name - event_names), time_ = Time(*time)};

  const auto word = [&](std::size_t index) { return index < words.size() ? words[index] : std::string_view(); };
  std::optional<ByteVector> data;
  bool sound = words.size() == 2;
  if (carries_bytes(event.kind)) {
    data = base::parse_hex(word(2));
    sound = data && words.size() <= 3;
    if (data) event.bytes = *data;
  } else if (event.kind == EventKind::ended) {
    data = base::parse_hex(word(3));
    const auto ending = data ? parse_ending(word(2), *data) : std::nullopt;
    sound = ending && words.size() <= 4;
    if (ending) event.ending = *ending;
  } else if (event.kind == EventKind::outgrew) {
    event.mebibytes = base::parse_number(word(2)).value_or(0);
    sound = event.mebibytes != 0 && words.size() == 3;
  }
  if (!sound) return std::unexpected(fmt::format("what follows `{}` is damaged", *name));
  finished_ = event.kind == EventKind::finished;
  on_event_(event);
  return {};
}

}  // namespace pipespec::conversation
