#include "conversation/sample.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text_lines.h"

namespace pipespec::conversation {
namespace {

// Calls `visit` on each number of a sample or a baseline, in the order in which a transcript stores them.
void visit_numbers(Sample& sample, auto visit) {
  for (std::int64_t& amount : sample.held) visit(amount);
  visit(sample.cpu);
  visit(sample.printed);
  visit(sample.main_thread);
}

void visit_numbers(ThreadSample& thread, auto visit) {
  visit(thread.id);
  visit(thread.runnable);
  visit(thread.sleeps);
  visit(thread.cpu);
  visit(thread.queued);
}

void visit_numbers(Baseline& baseline, auto visit) {
  visit(baseline.watched);
  for (std::int64_t& amount : baseline.peak) visit(amount);
  for (std::int64_t& amount : baseline.growth) visit(amount);
  visit(baseline.main_pace);
  visit(baseline.others_pace);
  visit(baseline.output_pace);
  visit(baseline.longest_pause);
  visit(baseline.demand);
  visit(baseline.spinning);
  visit(baseline.mean_load);
  visit(baseline.warm_up_cpu);
}

void append_numbers(auto& record, std::string& text) {
  visit_numbers(record, Overloaded{[&](Duration time) { text += fmt::format(" {}", time.count()); },
                                   [&](std::int64_t number) { text += fmt::format(" {}", number); }});
}

// A thread's name may hold anything. The slash keeps an empty one a word.
std::string name_word(std::string_view name) { return " /" + base::to_hex(as_bytes(name)); }

class WordReader {
 public:
  explicit WordReader(std::span<const std::string_view> words) : words_(words) {}
  bool more() const { return sound_ && !words_.empty(); }
  bool used_up() const { return sound_ && words_.empty(); }

  void numbers(auto& record) {
    // More than any machine has of anything, and small enough that sums over all threads cannot overflow.
    constexpr std::uint64_t greatest = std::uint64_t{1} << 58;
    visit_numbers(record, [&]<class Number>(Number& number) {
      const auto value = base::parse_number(next());
      sound_ &= value && *value < greatest;
      number = static_cast<Number>(sound_ ? *value : 0);
    });
  }

  std::string name() {
    const std::string_view word = next();
    const auto bytes = word.starts_with('/') ? base::parse_hex(word.substr(1)) : std::nullopt;
    sound_ &= bytes.has_value();
    return bytes ? std::string(as_text(*bytes)) : "";
  }

 private:
  std::string_view next() { return words_.empty() ? "" : std::exchange(words_, words_.subspan(1)).front(); }

  std::span<const std::string_view> words_;
  bool sound_ = true;
};

}  // namespace

std::string text_of(Sample sample) {
  std::string text;
  append_numbers(sample, text);
  for (ThreadSample& thread : sample.threads) {
    append_numbers(thread, text);
    text += name_word(thread.name) + name_word(thread.waits_in);
  }
  return text;
}

std::string text_of(Baseline baseline) {
  std::string text;
  append_numbers(baseline, text);
  return text;
}

bool read_words(std::span<const std::string_view> words, Sample& sample) {
  WordReader reader(words);
  reader.numbers(sample);
  while (reader.more()) {
    ThreadSample& thread = sample.threads.emplace_back();
    reader.numbers(thread);
    thread.name = reader.name();
    thread.waits_in = reader.name();
  }
  return reader.used_up();
}

bool read_words(std::span<const std::string_view> words, Baseline& baseline) {
  WordReader reader(words);
  reader.numbers(baseline);
  return reader.used_up();
}

}  // namespace pipespec::conversation
