#include "script/script.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "rules/findings.h"
#include "wire/framer.h"

namespace pipespec::script {
namespace {

struct Mistake {
  std::string message;
};

// The words of one line, taken in turn. Each method throws a Mistake that names what it expected.
class Words {
 public:
  explicit Words(std::span<const std::string_view> words) : words_(words) {}

  bool empty() const { return words_.empty(); }

  // In lower case, but for a counter's name.
  std::string next(std::string_view expected) {
    if (empty()) throw Mistake{fmt::format("{} is missing", expected)};
    last_ = words_.front();
    words_ = words_.subspan(1);
    std::string word(last_);
    const auto end = word.begin() + static_cast<std::ptrdiff_t>(std::min(word.find(':'), word.size()));
    std::transform(word.begin(), end, word.begin(), [](unsigned char c) { return std::tolower(c); });
    return word;
  }

  bool accept(std::string_view keyword) {
    Words rest = *this;
    if (empty() || rest.next(keyword) != keyword) return false;
    *this = rest;
    return true;
  }

  [[noreturn]] void reject(std::string_view expected) const {
    throw Mistake{fmt::format("{} is not {}", base::quote(last_), expected)};
  }

  std::uint64_t number_in(std::string_view text, std::string_view expected, std::uint64_t least,
                          std::uint64_t most) const {
    const auto value = base::parse_number(text);
    if (!value || *value < least || *value > most) reject(fmt::format("{} from {} to {}", expected, least, most));
    return *value;
  }
  std::uint64_t number(std::string_view expected, std::uint64_t least, std::uint64_t most) {
    return number_in(next(expected), expected, least, most);
  }

  template <class Value, std::size_t Count>
  Value choice(const std::pair<std::string_view, Value> (&choices)[Count]) {
    std::vector<std::string_view> names;
    for (const auto& one : choices) names.push_back(one.first);
    const std::string expected = fmt::format("one of {}", fmt::join(names, ", "));
    const auto found = std::ranges::find(names, next(expected));
    if (found == names.end()) reject(expected);
    return choices[found - names.begin()].second;
  }

  // A bare number is microseconds, as in GatordMock's files.
  Duration duration(std::string_view expected, std::uint64_t most_micros) {
    const std::string word = next(expected);
    const std::size_t unit_at = std::min(word.find_first_of("ums"), word.size());
    const std::string_view unit = std::string_view(word).substr(unit_at);
    const std::uint64_t micros = unit == "s" ? 1'000'000 : unit == "ms" ? 1'000 : unit == "us" || unit.empty() ? 1 : 0;
    const auto count = base::parse_number(word.substr(0, unit_at));
    if (micros == 0 || !count || *count > most_micros / micros) {
      reject(fmt::format("{}: a whole number of microseconds up to {}, or one with ms or s after it", expected,
                         most_micros));
    }
    return std::chrono::microseconds(*count * micros);
  }

  std::vector<UidPick> picks() {
    std::vector<UidPick> picks;
    while (!empty()) picks.push_back(pick(next("a uid")));
    return picks;
  }

  std::vector<step::Datum> data() {
    std::vector<step::Datum> data;
    while (!empty()) data.push_back(datum(next("data")));
    return data;
  }

 private:
  UidPick pick(std::string_view word) const {
    const auto pick = parse_uid_pick(word);
    if (!pick) reject("a uid from 0 to 65535, a range of them, or a pick such as first, all or unknown");
    return *pick;
  }

  step::Datum datum(std::string_view word) const {
    const std::size_t colon = word.find(':');
    const std::string_view kind = word.substr(0, colon);
    const std::string_view value = word.substr(colon + 1);
    if (colon == std::string_view::npos) {
      if (auto bytes = base::parse_hex(word)) return std::move(*bytes);
    } else if (kind == "u8" || kind == "u16" || kind == "u32" || kind == "u64") {
      const std::uint64_t bits = *base::parse_number(kind.substr(1));
      return step::Number{number_in(value, "a number", 0, ~std::uint64_t{0} >> (64 - bits)),
                          static_cast<std::uint8_t>(bits / 8)};
    } else if (word == "zeros:max") {
      return step::ZerosToMax{};
    } else if (kind == "zeros" || kind == "ones") {
      return step::Fill{static_cast<std::uint32_t>(number_in(value, "a count", 0, wire::max_body_size)),
                        static_cast<std::uint8_t>(kind == "ones" ? 0xff : 0)};
    } else if (kind == "uids") {
      return std::vector{pick(value)};
    }
    reject("data: pairs of hex digits, u8:N, u16:N, u32:N, u64:N, zeros:N, ones:N or uids:PICK");
  }

  std::span<const std::string_view> words_;
  std::string_view last_;
};

class Parser {
 public:
  void parse(const base::TextLine& line) {
    line_ = line.number;
    Words words(line.words);
    const std::string command = words.next("a command");
    if (!directive(command, words) && !packet(command, words) && !block(command, words) && !control(command, words))
      words.reject("a command");
    if (!words.empty()) throw Mistake{fmt::format("`{}` does not take {}", command, base::quote(words.next("")))};
  }

  std::expected<Script, base::TextError> finish() {
    if (!open_.empty())
      return std::unexpected(base::TextError{script_.steps[open_.back().start].line, "this block has no `end`"});
    if (cut_line_ != 0) return std::unexpected(base::TextError{cut_line_, "`cut` is not followed by anything to send"});
    start();
    return std::move(script_);
  }

 private:
  struct Block {
    std::size_t start;
    std::uint64_t runs;  // of each step inside it
    bool joining;
  };

  bool joining() const { return !open_.empty() && open_.back().joining; }
  std::uint64_t runs() const { return open_.empty() ? 1 : open_.back().runs; }

  void start() {
    if (!script_.steps.empty()) return;
    script_.steps.push_back({line_, step::Expect{step::Awaited::metadata}});
    if (manual_handshake_) return;
    script_.steps.push_back({line_, step::Send{wire::PacketType::ack, {}}});
    script_.steps.push_back({line_, step::Expect{step::Awaited::directory}});
  }

  template <class Action>
  void add(Action action) {
    constexpr bool sends = std::is_same_v<Action, step::Send>;
    if (joining() && !sends && !std::is_same_v<Action, step::Repeat> && !std::is_same_v<Action, step::End>) {
      throw Mistake{"only commands that send something, and `repeat`, may stand inside `join`"};
    }
    total_ += runs();
    if (total_ > max_script_steps)
      throw Mistake{fmt::format("the script would run more than the limit of {} steps", max_script_steps)};
    if (sends) cut_line_ = 0;
    start();
    script_.steps.push_back({line_, std::move(action)});
  }

  bool directive(std::string_view command, Words& words) {
    if (command == "version") {
      if (words.next("a version") != "1") words.reject("a script version that this pipespec reads; it reads 1");
    } else if (command == "profile") {
      script_.profile = words.choice<conversation::Profile>(
          {{"core", conversation::Profile::core}, {"robust", conversation::Profile::robust}});
    } else if (command == "handshake") {
      manual_handshake_ = words.choice<bool>({{"manual", true}});
    } else if (command == "allow-huge") {
      script_.allow_huge = true;
    } else {
      return false;
    }
    if (!script_.steps.empty()) throw Mistake{fmt::format("`{}` must come before the first command", command)};
    return true;
  }

  bool packet(std::string_view command, Words& words) {
    using enum wire::PacketType;
    static constexpr std::pair<std::string_view, wire::PacketType> bare[] = {{"ack", ack},
                                                                             {"list", directory_request},
                                                                             {"enable", activate_timeline},
                                                                             {"disable", deactivate_timeline},
                                                                             {"stop", periodic_selection}};
    constexpr std::uint64_t most_u32 = 0xffffffff;
    if (const auto* found = std::ranges::find(bare, command, [](const auto& one) { return one.first; });
        found != std::end(bare)) {
      add(step::Send{found->second, {}});
    } else if (command == "set") {
      const auto period = static_cast<std::uint64_t>(words.duration("a period", most_u32).count() / 1000);
      add(step::Send{periodic_selection, {step::Number{period, 4}, words.picks()}});
    } else if (command == "job" && words.accept("stop")) {
      add(step::Send{job_selection, {}});
    } else if (command == "job") {
      add(step::Send{job_selection,
                     {step::Number{words.number("an object id", 0, ~std::uint64_t{0}), 8}, words.picks()}});
    } else if (command == "send") {
      add(step::Send{wire::PacketType(words.number("a type word", 0, most_u32)), words.data()});
    } else if (command == "header") {
      const std::uint64_t type = words.number("a type word", 0, most_u32);
      const std::uint64_t length = words.number("a length", 0, script_.allow_huge ? most_u32 : wire::max_body_size);
      add(step::Send{std::nullopt, {step::Number{type, 4}, step::Number{length, 4}}});
    } else if (command == "raw") {
      if (words.empty()) throw Mistake{"the data is missing"};
      add(step::Send{std::nullopt, words.data()});
    } else {
      return false;
    }
    return true;
  }

  bool block(std::string_view command, Words& words) {
    if (command == "join") {
      add(step::Join{});
      open_.push_back({script_.steps.size() - 1, runs(), true});
    } else if (command == "repeat") {
      const std::uint64_t count = words.number("a count", 1, max_script_steps);
      add(step::Repeat{count});
      open_.push_back({script_.steps.size() - 1, runs() * count, joining()});
    } else if (command == "end") {
      if (open_.empty()) throw Mistake{"there is no `join` or `repeat` to end"};
      add(step::End{open_.back().start});
      open_.pop_back();
    } else if (command == "cut") {
      step::Cut cut;
      if (words.accept("every")) cut.every = words.number("a size", 1, max_write_size);
      while (cut.every == 0 && (cut.offsets.empty() || !words.empty())) {
        cut.offsets.push_back(
            words.number("an offset", cut.offsets.empty() ? 1 : cut.offsets.back() + 1, max_write_size));
      }
      add(std::move(cut));
      cut_line_ = line_;
    } else {
      return false;
    }
    return true;
  }

  bool control(std::string_view command, Words& words) {
    using enum step::Awaited;
    using enum step::Control;
    if (command == "wait" || command == "sleep") {
      add(step::Sleep{words.duration("a time", 86'400'000'000)});
    } else if (command == "barrier") {
      add(step::Expect{barrier});
    } else if (command == "expect") {
      const auto what = words.choice<step::Awaited>({{"directory", directory},
                                                     {"echo", echo},
                                                     {"captures", captures},
                                                     {"jobs", jobs},
                                                     {"timeline", timeline},
                                                     {"messages", messages},
                                                     {"quiet", quiet},
                                                     {"survival", survival}});
      const bool counted = (what == captures || what == jobs || what == messages) && !words.empty();
      add(step::Expect{what, counted ? words.number("a count", 1, max_script_steps) : 1});
    } else if (command == "require") {
      add(step::Require{words.choice<wire::PacketType>({{"periodic", wire::PacketType::periodic_selection},
                                                        {"per-job", wire::PacketType::job_selection},
                                                        {"timeline", wire::PacketType::activate_timeline}})});
    } else if (command == "stall" || command == "resume") {
      add(command == "stall" ? stall : resume);
    } else if (command == "hangup") {
      add(words.empty() ? hang_up : words.choice<step::Control>({{"read", shut_read}, {"write", shut_write}}));
    } else if (command == "reconnect") {
      add(reconnect);
      add(step::Expect{metadata});
    } else {
      return false;
    }
    return true;
  }

  Script script_;
  std::vector<Block> open_;
  std::size_t line_ = 1;
  std::size_t cut_line_ = 0;
  std::uint64_t total_ = 0;
  bool manual_handshake_ = false;
};

}  // namespace

std::expected<Script, base::TextError> parse_script(std::string_view text) {
  const auto lines = base::lines_of(text);
  if (!lines) return std::unexpected(lines.error());
  Parser parser;
  for (const base::TextLine& line : *lines) {
    try {
      parser.parse(line);
    } catch (Mistake& mistake) {
      return std::unexpected(base::TextError{line.number, std::move(mistake.message)});
    }
  }
  auto script = parser.finish();
  const std::string_view first_line = text.substr(0, text.find_first_of("\r\n"));
  if (const std::size_t at = first_line.find('#');
      script && at != std::string_view::npos && base::words_of(first_line).empty()) {
    script->summary = fmt::format("{}", fmt::join(base::words_of(first_line.substr(at + 1)), " "));
  }
  return script;
}

Script load_script(const std::string& path) {
  auto script = parse_script(base::read_text(path));
  if (!script) throw std::runtime_error(script.error().in(path));
  return std::move(*script);
}

}  // namespace pipespec::script
