// The language as one table, which serves the parser, the printer and flatten(). docs/scripts.md describes each row.
#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "rules/protocol_rules.h"
#include "script/tree.h"
#include "wire/framer.h"

namespace pipespec::script {
namespace {

using step::Awaited;
using step::Composed;
using step::Control;
using wire::PacketType;

namespace takes {

using enum Parameter::Type;
using enum Parameter::Occurs;
constexpr std::uint64_t most_u32 = 0xffffffff;
constexpr std::uint64_t micros_in_a_day = 86'400'000'000;

constexpr Parameter a_period{time, "a period", 0, most_u32};
constexpr Parameter a_time{time, "a time", 0, micros_in_a_day};
constexpr Parameter a_type{type_word, "a type word", 0, most_u32};
constexpr Parameter a_length{number, "a length", 0, most_u32};
constexpr Parameter an_object{number, "an object id", 0, ~std::uint64_t{0}};
constexpr Parameter a_version{number, "a version", 0, most_u32};
constexpr Parameter a_size{number, "a size", 1, max_write_size};
constexpr Parameter a_count{number, "a count", 1, max_script_steps};
constexpr Parameter maybe_a_count{number, "a count", 1, max_script_steps, at_most_once};
constexpr Parameter a_client{number, "a client's number", 1, max_script_steps};
constexpr Parameter a_limit{number, "a limit", 32, 1 << 20};
constexpr Parameter maybe_a_length{number, "a max data length", 0, most_u32, at_most_once};
constexpr Parameter maybe_counters{number, "a count of counters", 0, 0xffff, at_most_once};
constexpr Parameter counters{number, "a count of counters", 1, 0xffff};
constexpr Parameter cores{number, "a count of cores", 1, 0xffff};
constexpr Parameter categories{number, "a count of categories", 1, 0xffff};
constexpr Parameter at_once{number, "how many may be active", 0, 0xffff};
constexpr Parameter characters{number, "a count of characters", 0, 1 << 24};
constexpr Parameter maybe_events{number, "a count of events", 0, max_script_steps, at_most_once};
constexpr Parameter some_offsets{offset, "an offset", 1, max_write_size, at_least_once};
constexpr Parameter any_uids{uids, "a uid", 0, 0, any_number};
constexpr Parameter any_data{data, "the data", 0, 0, any_number};
constexpr Parameter some_data{data, "the data", 0, 0, at_least_once};

}  // namespace takes

std::uint64_t number_at(Arguments arguments, std::size_t index) { return std::get<std::uint64_t>(arguments[index]); }

std::vector<UidPick> picks_in(Arguments arguments) {
  std::vector<UidPick> picks;
  for (const Argument& argument : arguments) picks.push_back(std::get<UidPick>(argument));
  return picks;
}

std::vector<step::Datum> data_in(Arguments arguments) {
  const Overloaded datum{[](const UidPick& pick) -> step::Datum { return std::vector{pick}; },
                         [](std::uint64_t) -> step::Datum { throw std::logic_error("a bare number is not data"); },
                         [](Duration) -> step::Datum { throw std::logic_error("a time is not data"); },
                         [](const auto& other) -> step::Datum { return other; }};
  std::vector<step::Datum> data;
  for (const Argument& argument : arguments) data.push_back(std::visit(datum, argument));
  return data;
}

template <auto Fixed>
void does(Meaning& meaning, Arguments) {
  meaning.actions.emplace_back(Fixed);
}

template <PacketType Type>
void sends(Meaning& meaning, Arguments) {
  meaning.actions.emplace_back(step::Send{Type, {}});
}

template <Awaited What>
void awaits(Meaning& meaning, Arguments count) {
  meaning.actions.emplace_back(step::Expect{What, count.empty() ? 1 : number_at(count, 0)});
}

template <auto Field, auto Value>
void declares(Meaning& meaning, Arguments) {
  meaning.script.*Field = Value;
}

void plays_gatord(Meaning& meaning, Arguments) {
  meaning.script.profile = conversation::Profile::gatord;
  for (const rules::Rule& rule : rules::protocol_rules) {
    if (!rule.hurts_with_gatord()) meaning.script.waived.push_back(rule.id);
  }
}

void checks_version(Meaning&, Arguments version) {
  if (number_at(version, 0) == 1) return;
  throw std::invalid_argument(
      fmt::format("{} is not a script version that this pipespec reads; it reads 1", number_at(version, 0)));
}

void selects(Meaning& meaning, Arguments arguments) {
  const auto period = std::chrono::duration_cast<std::chrono::microseconds>(std::get<Duration>(arguments[0]));
  const step::Number micros{static_cast<std::uint64_t>(period.count()), 4};
  meaning.actions.emplace_back(step::Send{PacketType::periodic_selection, {micros, picks_in(arguments.subspan(1))}});
}

void selects_job(Meaning& meaning, Arguments arguments) {
  const step::Number object{number_at(arguments, 0), 8};
  meaning.actions.emplace_back(step::Send{PacketType::job_selection, {object, picks_in(arguments.subspan(1))}});
}

void sends_packet(Meaning& meaning, Arguments arguments) {
  meaning.actions.emplace_back(step::Send{PacketType(number_at(arguments, 0)), data_in(arguments.subspan(1))});
}

void sends_header(Meaning& meaning, Arguments arguments) {
  const step::Number type{number_at(arguments, 0), 4};
  const step::Number length{number_at(arguments, 1), 4};
  if (length.value > wire::max_body_size && !meaning.script.allow_huge)
    throw std::invalid_argument(fmt::format("a length of more than {} needs `allow-huge`", wire::max_body_size));
  meaning.actions.emplace_back(step::Send{std::nullopt, {type, length}});
}

void sends_bytes(Meaning& meaning, Arguments data) {
  meaning.actions.emplace_back(step::Send{std::nullopt, data_in(data)});
}

void cuts_at(Meaning& meaning, Arguments offsets) {
  step::Cut cut;
  for (const Argument& offset : offsets) cut.offsets.push_back(std::get<std::uint64_t>(offset));
  meaning.actions.emplace_back(std::move(cut));
}

void cuts_every(Meaning& meaning, Arguments size) { meaning.actions.emplace_back(step::Cut{{}, number_at(size, 0)}); }

void repeats(Meaning& meaning, Arguments count) { meaning.actions.emplace_back(step::Repeat{number_at(count, 0)}); }

void presses(Meaning& meaning, Arguments count) {
  meaning.actions.emplace_back(step::Repeat{number_at(count, 0), never, true});
}

void sleeps(Meaning& meaning, Arguments time) {
  meaning.actions.emplace_back(step::Sleep{std::get<Duration>(time[0])});
}

void reconnects(Meaning& meaning, Arguments) {
  meaning.actions.emplace_back(Control::reconnect);
  meaning.actions.emplace_back(step::Expect{Awaited::metadata});
}

void repeats_within(Meaning& meaning, Arguments arguments) {
  meaning.actions.emplace_back(step::Repeat{number_at(arguments, 1), std::get<Duration>(arguments[0])});
}

void limits_descriptors(Meaning& meaning, Arguments limit) {
  meaning.script.descriptors = static_cast<std::uint32_t>(number_at(limit, 0));
}

void turns_to(Meaning& meaning, Arguments client) {
  meaning.actions.emplace_back(step::Turn{static_cast<std::uint32_t>(number_at(client, 0))});
}

constexpr std::uint32_t usual_max_data_length = 4096;  // Arm NN's
constexpr std::uint32_t usual_counters = 4;

// Arguments take the place of the defaults.
template <Composed Kind, std::uint32_t... Defaults>
void composes(Meaning& meaning, Arguments arguments) {
  step::Compose compose{Kind, {Defaults...}};
  for (std::size_t index = 0; index < arguments.size(); ++index)
    compose.numbers[index] = static_cast<std::uint32_t>(number_at(arguments, index));
  meaning.actions.emplace_back(compose);
}

template <ByteOrder Order>
void shakes_hands(Meaning& meaning, Arguments max_data_length) {
  meaning.actions.emplace_back(step::Connect{Order});
  composes<Composed::metadata, usual_max_data_length>(meaning, max_data_length);
  meaning.actions.emplace_back(step::Expect{Awaited::ack});
}

// A host that reads a second packet is done with the first.
void is_read_twice(Meaning& meaning) {
  const step::Expect read{Awaited::read};
  const step::Compose again{Composed::last_directory};
  meaning.actions.insert(meaning.actions.end(), {again, read, again, read});
}

void arrives(Meaning& meaning, std::uint32_t client) {
  meaning.actions.emplace_back(step::Turn{client});
  shakes_hands<ByteOrder::little>(meaning, {});
  composes<Composed::directory, usual_counters, 1>(meaning, {});
  meaning.actions.emplace_back(step::Expect{Awaited::read});
}

void adds_bystander(Meaning& meaning, Arguments) {
  arrives(meaning, step::Turn::bystander);
  meaning.actions.emplace_back(step::Turn{});
}

void awaits_service(Meaning& meaning, Arguments) {
  meaning.actions.emplace_back(step::Turn{step::Turn::bystander});
  is_read_twice(meaning);
  arrives(meaning, step::Turn::newcomer);
  is_read_twice(meaning);
  meaning.actions.emplace_back(step::Turn{});
}

}  // namespace

std::span<const Form> forms() {
  using namespace takes;
  using enum Form::Role;
  using enum wire::Sender;
  static const Form table[] = {
      {"version", {a_version}, checks_version, directive},
      {"profile core", {}, declares<&Script::profile, conversation::Profile::core>, directive},
      {"profile robust", {}, declares<&Script::profile, conversation::Profile::robust>, directive},
      {"profile gatord", {}, plays_gatord, directive, host},
      {"handshake manual", {}, declares<&Script::manual_handshake, true>, directive, host},
      {"play client", {}, declares<&Script::plays, client>, directive},
      {"descriptors", {a_limit}, limits_descriptors, directive, client},
      {"allow-huge", {}, declares<&Script::allow_huge, true>, directive},

      {"ack", {}, sends<PacketType::ack>, command, host},
      {"list", {}, sends<PacketType::directory_request>, command, host},
      {"set", {a_period, any_uids}, selects, command, host},
      {"stop", {}, sends<PacketType::periodic_selection>, command, host},
      {"job", {an_object, any_uids}, selects_job, command, host},
      {"job stop", {}, sends<PacketType::job_selection>, command, host},
      {"enable", {}, sends<PacketType::activate_timeline>, command, host},
      {"disable", {}, sends<PacketType::deactivate_timeline>, command, host},
      {"send", {a_type, any_data}, sends_packet},
      {"header", {a_type, a_length}, sends_header},
      {"raw", {some_data}, sends_bytes},

      {"client", {a_client}, turns_to, command, client},
      {"connect", {}, does<step::Connect{ByteOrder::little}>, command, client},
      {"connect big-endian", {}, does<step::Connect{ByteOrder::big}>, command, client},
      {"hello", {maybe_a_length}, shakes_hands<ByteOrder::little>, command, client},
      {"hello big-endian", {maybe_a_length}, shakes_hands<ByteOrder::big>, command, client},
      {"bystander", {}, adds_bystander, command, client},
      {"metadata", {maybe_a_length}, composes<Composed::metadata, usual_max_data_length>, command, client},
      {"directory", {maybe_counters}, composes<Composed::directory, usual_counters, 1>, command, client},
      {"directory cores", {counters, cores}, composes<Composed::directory>, command, client},
      {"directory set", {categories, counters, at_once}, composes<Composed::set_directory>, command, client},
      {"directory shared", {categories, counters, characters}, composes<Composed::shared_directory>, command, client},
      {"directory again", {}, composes<Composed::last_directory>, command, client},
      {"capture", {}, composes<Composed::capture>, command, client},
      {"events", {maybe_events}, composes<Composed::events, 1>, command, client},

      {"cut", {some_offsets}, cuts_at},
      {"cut every", {a_size}, cuts_every},
      {"join", {}, does<step::Join{}>, block},
      {"repeat", {a_count}, repeats, block},
      {"repeat within", {a_time, a_count}, repeats_within, block},
      {"press", {a_count}, presses, block},
      {"stall", {}, does<Control::stall>},
      {"resume", {}, does<Control::resume>},
      {"hangup", {}, does<Control::hang_up>},
      {"hangup read", {}, does<Control::shut_read>},
      {"hangup write", {}, does<Control::shut_write>},
      {"hangup all", {}, does<Control::hang_up_all>, command, client},
      {"vanish", {}, does<Control::vanish>, command, client},
      {"reconnect", {}, reconnects, command, host},
      {"unlisten", {}, does<Control::unlisten>, command, host},

      {"barrier", {}, awaits<Awaited::barrier>, command, host},
      {"expect directory", {}, awaits<Awaited::directory>, command, host},
      {"expect echo", {}, awaits<Awaited::echo>, command, host},
      {"expect captures", {maybe_a_count}, awaits<Awaited::captures>, command, host},
      {"expect jobs", {maybe_a_count}, awaits<Awaited::jobs>, command, host},
      {"expect timeline", {}, awaits<Awaited::timeline>, command, host},
      {"expect messages", {maybe_a_count}, awaits<Awaited::messages>, command, host},
      {"expect quiet", {}, awaits<Awaited::quiet>, command, host},
      {"expect ack", {}, awaits<Awaited::ack>, command, client},
      {"expect read", {}, awaits<Awaited::read>, command, client},
      {"expect service", {}, awaits_service, command, client},
      {"require selection", {}, awaits<Awaited::selection>, command, client},
      {"require activation", {}, awaits<Awaited::activation>, command, client},
      {"expect survival", {}, awaits<Awaited::survival>},
      {"expect calm", {}, awaits<Awaited::calm>},
      {"expect work", {}, awaits<Awaited::work>, command, host},
      {"soak", {}, awaits<Awaited::soak>},
      {"wait", {a_time}, sleeps},
      {"sleep", {a_time}, sleeps},
      {"require periodic", {}, does<step::Require{PacketType::periodic_selection}>, command, host},
      {"require per-job", {}, does<step::Require{PacketType::job_selection}>, command, host},
      {"require timeline", {}, does<step::Require{PacketType::activate_timeline}>, command, host},
  };
  return table;
}

Command command(std::string_view name, std::vector<Argument> arguments, Commands body) {
  const auto form = std::ranges::find(forms(), name, &Form::name);
  if (form == forms().end()) throw std::logic_error(fmt::format("scripts have no command `{}`", name));
  return {&*form, std::move(arguments), std::move(body)};
}

}  // namespace pipespec::script
