#include "conversation/transcript.h"

#include <fmt/format.h>

#include <sstream>

#include "base/text.h"
#include "wire/text.h"

namespace pipespec::conversation {
namespace {

constexpr std::uint64_t transcript_version = 2;
constexpr std::size_t max_transcript_line = 4 << 20;
constexpr std::size_t bytes_per_transcript_line = 1 << 20;

// In the order of EventKind.
constexpr std::string_view event_names[] = {"started", "judged",    "waived",     "connected", "refused",
                                            "clock",   "bytes",     "took",       "stalled",   "resumed",
                                            "filled",  "shut-read", "shut-write", "hung-up",   "deadline",
                                            "sample",  "baseline",  "outgrew",    "ended",     "finished"};
static_assert(std::size(event_names) == std::to_underlying(EventKind::finished) + 1);

// Times and amounts stay below this, so that no sum of a few can overflow.
constexpr std::uint64_t greatest_amount = std::uint64_t{1} << 61;

std::optional<std::int64_t> parse_amount(std::string_view word) {
  const bool negative = word.starts_with('-');
  const auto size = base::parse_number(word.substr(negative ? 1 : 0));
  if (!size || *size >= greatest_amount) return std::nullopt;
  return static_cast<std::int64_t>(*size) * (negative ? -1 : 1);
}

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

// What follows the event's name.
std::string details_of(const Event& event) {
  const Ending& ending = event.ending;
  switch (event.kind) {
    case EventKind::waived: return fmt::format(" {}", event.text);
    case EventKind::clock: return fmt::format(" {} {}", event.amount, event.text);
    case EventKind::sample: return text_of(*event.sample);
    case EventKind::baseline: return text_of(*event.baseline);
    case EventKind::refused:
    case EventKind::took:
    case EventKind::filled:
    case EventKind::outgrew: return fmt::format(" {}", event.amount);
    case EventKind::ended:
      return fmt::format(" {} {}",
                         !ending.signal.empty() ? ending.signal
                         : ending.status        ? std::to_string(*ending.status)
                                                : "unknown",
                         base::to_hex(as_bytes(ending.output)));
    case EventKind::finished: return fmt::format(" {} {}", name_of(event.verdict), base::to_hex(as_bytes(event.text)));
    default: return {};
  }
}

struct Borrowed {
  ByteVector data;
  Sample sample;
  Baseline baseline;
};

// The other way round. The event points into `words` and `borrowed`.
bool read_details(std::span<const std::string_view> words, Event& event, Borrowed& borrowed) {
  ByteVector& data = borrowed.data;
  const auto word = [&](std::size_t index) { return index < words.size() ? words[index] : std::string_view(); };
  const auto hex_ends_line = [&](std::size_t index) {
    auto bytes = base::parse_hex(word(index));
    if (bytes) data = std::move(*bytes);
    return bytes && words.size() <= index + 1;
  };
  const auto amount = event.kind == EventKind::bytes ? std::nullopt : parse_amount(word(0));
  event.amount = event.kind == EventKind::ended ? 0 : amount.value_or(0);
  switch (event.kind) {
    case EventKind::waived: event.text = word(0); return words.size() == 1;
    case EventKind::clock: event.text = word(1); return amount && words.size() == 2 && wire::is_identifier(event.text);
    case EventKind::sample: event.sample = &borrowed.sample; return read_words(words, borrowed.sample);
    case EventKind::baseline: event.baseline = &borrowed.baseline; return read_words(words, borrowed.baseline);
    case EventKind::refused:
    case EventKind::took:
    case EventKind::filled:
    case EventKind::outgrew: return amount >= 0 && words.size() == 1;
    case EventKind::bytes: {
      const bool sound = hex_ends_line(0);
      event.bytes = data;
      return sound;
    }
    case EventKind::ended: {
      const auto ending = hex_ends_line(1) ? parse_ending(word(0), data) : std::nullopt;
      event.ending = ending.value_or(Ending{});
      return ending.has_value();
    }
    case EventKind::finished:
      if (!hex_ends_line(1)) return false;
      event.text = as_text(data);
      for (const Verdict verdict : {Verdict::pass, Verdict::skip, Verdict::inconclusive}) {
        event.verdict = verdict;
        if (word(0) == name_of(verdict)) return true;
      }
      return false;
    default: return words.empty();
  }
}

}  // namespace

std::string transcript_text(const TranscriptHeader& header) {
  std::string id = header.case_id;
  std::ranges::replace_if(id, [](char c) { return static_cast<unsigned char>(c) <= ' ' || c == '#'; }, '_');
  return fmt::format("{} {} {} {}\n", transcript_signature, transcript_version, header.timeout_scale, id);
}

std::string transcript_text(const Event& event) {
  const std::string start = fmt::format("{} {} {} {}", event.time.count(), event.connection, name_of_side(event.side),
                                        event_names[std::to_underlying(event.kind)]);
  if (event.kind != EventKind::bytes) return start + details_of(event) + '\n';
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
  if (!std::exchange(header_read_, true)) return read_header(words);
  return read_event(format_1_ ? format_1_->words_for(words) : words);
}

std::expected<void, std::string> TranscriptReader::read_header(std::span<const std::string_view> words) {
  if (words.size() < 2 || words[0] != transcript_signature) return std::unexpected("this is not a pipespec transcript");
  if (base::parse_number(words[1]) == 1) {
    format_1_.emplace();
  } else if (base::parse_number(words[1]) != transcript_version) {
    return std::unexpected(fmt::format("the transcript has format {}, and this pipespec reads formats 1 to {}",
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
  const auto time = parse_amount(words[0]);
  if (!time || Time(*time) < time_)
    return std::unexpected(base::quote(words[0]) + " is not a time, or is before the last one");
  const auto* name = words.size() > 3 ? std::ranges::find(event_names, words[3]) : std::end(event_names);
  if (name == std::end(event_names)) return std::unexpected("the line has no known event");
  const auto connection = base::parse_number(words[1]);
  if (!connection || !std::in_range<ConnectionId>(*connection) || (words[2] != "client" && words[2] != "host"))
    return std::unexpected("the time is not followed by a connection's number and a side");

  time_ = Time(*time);
  Event event{EventKind(name - event_names),
              time_,
              words[2] == "host" ? Side::host : Side::client,
              {},
              static_cast<ConnectionId>(*connection)};
  Borrowed borrowed;
  if (!read_details(words.subspan(4), event, borrowed))
    return std::unexpected(
        fmt::format("what follows `{}` is damaged", format_1_ && event.kind == EventKind::bytes ? words[2] : *name));
  if (format_1_ && format_1_->filled_before(event))
    on_event_({EventKind::filled, time_, event.side, {}, event.connection});
  finished_ = event.kind == EventKind::finished;
  on_event_(event);
  return {};
}

}  // namespace pipespec::conversation
