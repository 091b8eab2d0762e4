// From text to a tree.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "script/tree.h"
#include "wire/framer.h"

namespace pipespec::script {
namespace {

// In lower case, but for a counter's name.
std::string folded(std::string_view written) {
  std::string word(written);
  const auto end = word.begin() + static_cast<std::ptrdiff_t>(std::min(word.find(':'), word.size()));
  std::transform(word.begin(), end, word.begin(), [](unsigned char c) { return std::tolower(c); });
  return word;
}

// GatordMock's files have notes that start with `//`.
bool starts_note(std::string_view word) { return word.starts_with("//"); }

// Reads the words of one line in turn. Each method throws a TextError that names what it expected.
class LineParser {
 public:
  explicit LineParser(const base::TextLine& line)
      : line_(line.number), words_(line.words.begin(), std::ranges::find_if(line.words, starts_note)) {}

  bool empty() const { return words_.empty(); }

  [[noreturn]] void fail(std::string message) const { throw base::TextError{line_, std::move(message)}; }

  bool ends_block() {
    if (folded(words_.front()) != "end") return false;
    next("end");
    expect_no_more("end");
    return true;
  }

  Command command() {
    using enum Parameter::Occurs;
    Command read{.form = &form(), .line = line_};
    for (const Parameter& parameter : read.form->parameters) {
      if (parameter.occurs == once || parameter.occurs == at_least_once || !empty()) add(parameter, read.arguments);
      while ((parameter.occurs == at_least_once || parameter.occurs == any_number) && !empty())
        add(parameter, read.arguments);
    }
    expect_no_more(read.form->name);
    return read;
  }

 private:
  std::string next(std::string_view expected) {
    if (empty()) fail(fmt::format("{} is missing", expected));
    last_ = words_.front();
    words_ = words_.subspan(1);
    return folded(last_);
  }

  [[noreturn]] void reject(std::string_view expected) const {
    fail(fmt::format("{} is not {}", base::quote(last_), expected));
  }

  void expect_no_more(std::string_view name) const {
    if (!empty()) fail(fmt::format("`{}` does not take {}", name, base::quote(words_.front())));
  }

  // The form with the longest name that the line starts with.
  const Form& form() {
    for (std::string name = next("a command");; name += ' ' + next("")) {
      std::vector<std::string_view> sequels;
      const std::string start = name + ' ';
      for (const Form& longer : forms()) {
        if (!longer.name.starts_with(start)) continue;
        const std::string_view rest = longer.name.substr(start.size());
        sequels.push_back(rest.substr(0, rest.find(' ')));
      }
      if (!empty() && std::ranges::count(sequels, folded(words_.front())) != 0) continue;
      if (const auto found = std::ranges::find(forms(), name, &Form::name); found != forms().end()) return *found;
      if (sequels.empty()) reject("a command");
      const std::string expected = fmt::format("one of {}", fmt::join(sequels, ", "));
      next(expected);
      reject(expected);
    }
  }

  void add(const Parameter& parameter, std::vector<Argument>& arguments) {
    using enum Parameter::Type;
    const std::string word = next(parameter.what);
    const std::uint64_t least = parameter.type == offset && !arguments.empty()
                                    ? std::get<std::uint64_t>(arguments.back()) + 1
                                    : parameter.least;
    switch (parameter.type) {
      case number:
      case type_word:
      case offset: arguments.emplace_back(number_in(word, parameter.what, least, parameter.most)); break;
      case time: arguments.emplace_back(time_in(word, parameter)); break;
      case uids: arguments.emplace_back(pick_in(word)); break;
      case data: arguments.push_back(datum_in(word)); break;
    }
  }

  std::uint64_t number_in(std::string_view text, std::string_view what, std::uint64_t least, std::uint64_t most) const {
    const auto value = base::parse_number(text);
    if (!value || *value < least || *value > most) reject(fmt::format("{} from {} to {}", what, least, most));
    return *value;
  }

  // A bare number is microseconds, as in GatordMock's files.
  Duration time_in(std::string_view word, const Parameter& parameter) const {
    const std::size_t unit_at = std::min(word.find_first_of("ums"), word.size());
    const std::string_view unit = word.substr(unit_at);
    const std::uint64_t micros = unit == "s" ? 1'000'000 : unit == "ms" ? 1'000 : unit == "us" || unit.empty() ? 1 : 0;
    const auto count = base::parse_number(word.substr(0, unit_at));
    if (micros == 0 || !count || *count > parameter.most / micros) {
      reject(fmt::format("{}: a whole number of microseconds up to {}, or one with ms or s after it", parameter.what,
                         parameter.most));
    }
    return std::chrono::microseconds(*count * micros);
  }

  UidPick pick_in(std::string_view word) const {
    const auto pick = parse_uid_pick(word);
    if (!pick) reject("a uid from 0 to 65535, a range of them, or a pick such as first, all or unknown");
    return *pick;
  }

  Argument datum_in(std::string_view word) const {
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
      return pick_in(value);
    }
    reject("data: pairs of hex digits, u8:N, u16:N, u32:N, u64:N, zeros:N, ones:N or uids:PICK");
  }

  std::size_t line_;
  std::span<const std::string_view> words_;
  std::string_view last_;
};

Commands commands_of(std::span<const base::TextLine> lines) {
  Commands top;
  Commands open;  // the blocks whose `end` is still to come
  const auto close = [&](Command finished) { (open.empty() ? top : open.back().body).push_back(std::move(finished)); };
  for (const base::TextLine& line : lines) {
    LineParser parser(line);
    if (parser.empty()) continue;
    if (parser.ends_block()) {
      if (open.empty()) parser.fail("there is no `join` or `repeat` to end");
      Command block = std::move(open.back());
      open.pop_back();
      close(std::move(block));
    } else if (Command read = parser.command(); read.form->role != Form::Role::block) {
      close(std::move(read));
    } else if (open.size() == max_block_depth) {
      parser.fail(fmt::format("blocks are nested deeper than the limit of {}", max_block_depth));
    } else {
      open.push_back(std::move(read));
    }
  }
  if (!open.empty()) throw base::TextError{open.back().line, "this block has no `end`"};
  return top;
}

std::string summary_of(std::string_view text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  const std::size_t at = std::min(line.find('#'), line.find("//"));
  if (at == std::string_view::npos || !base::words_of(line.substr(0, at)).empty()) return {};
  return fmt::format("{}", fmt::join(base::words_of(line.substr(at + (line[at] == '#' ? 1 : 2))), " "));
}

}  // namespace

std::expected<Tree, base::TextError> parse_tree(std::string_view text) try {
  const auto lines = base::lines_of(text);
  if (!lines) return std::unexpected(lines.error());
  return Tree{summary_of(text), commands_of(*lines)};
} catch (base::TextError& mistake) {
  return std::unexpected(std::move(mistake));
}

}  // namespace pipespec::script
