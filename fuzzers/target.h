// A fuzz target, and how it says that an answer was wrong. Each file in targets/ defines one or two.
#pragma once

#include <string>

#include "report/known_failures.h"
#include "wire/packet_type.h"

namespace pipespec::fuzz {

// What an input is, which picks the mutator, the dictionary and the seeds.
enum class Format : std::uint8_t {
  packets,  // framed packets, as in a recording
  choices,  // for generate::Choices
  script,
  known_failures,
  transcript,
};

struct Target {
  std::string_view name;
  Format format;
  void (*run)(Bytes input);
  std::vector<wire::PacketType> types{};  // the packets that it reads
  bool whole_stream = false;              // a packet's meaning depends on those before it
  std::size_t max_size = 2048;
  void (*start)() = nullptr;  // called once, before the first input; throws std::runtime_error
};

// A global of this type adds a target to each program that links its file.
struct Registration {
  explicit Registration(Target target);
};
const std::vector<Target>& targets();
// Throws std::runtime_error, with the names that there are.
const Target& target_named(std::string_view name);

std::vector<wire::PacketType> types_from(wire::Sender sender);

// The flags that libFuzzer leaves to us. docs/fuzzing.md describes them.
struct Options {
  const Target* target = nullptr;
  std::string subject;
  report::KnownFailures known;
  std::vector<std::string> skipped_cases;
  std::string only_case;
  bool explain = false;
};
Options& options();

// Prints the line by which ci/fuzz groups failures, and the message. Safe in a signal handler.
void announce(rules::RuleId rule, std::string_view case_id, std::string_view message);
// Aborts, so that the engine keeps the input, unless the failure is known.
void fail(rules::RuleId rule, const std::string& case_id, std::string_view message);

// For pipespec's own code. `property` names what should hold, and the case is TARGET/PROPERTY.
void require(bool holds, std::string_view property, std::string_view message = {});
void require_no(const std::optional<std::string>& failure, std::string_view property);

}  // namespace pipespec::fuzz
