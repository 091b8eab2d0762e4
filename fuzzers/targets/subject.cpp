// Any subject against our codec. A failure has the rule and the case that `pipespec certify --subject` would give it,
// so one file of known failures serves both.
#include <fmt/format.h>

#include <csignal>

#include "legality.h"
#include "packets.h"
#include "subject/properties.h"
#include "subject/reference.h"
#include "target.h"
#include "wire/directory_view.h"

// Null unless a subject is linked in.
extern "C" [[gnu::weak]] const pipespec_subject* pipespec_get_subject();

namespace pipespec::fuzz {
namespace {

const subject::Subject our_subject(&subject::reference_subject());
subject::Subject tested = our_subject;
std::vector<subject::Property> properties;
std::string current_case;
struct sigaction earlier_action{};

// The access is repeated on return, and the sanitizer then shows the stack.
void explain_fault(int number, siginfo_t* info, void*) {
  if (const auto stray = subject::find_stray(info->si_addr)) announce(stray->rule(), current_case, stray->describe());
  sigaction(number, &earlier_action, nullptr);
  if (info->si_code <= 0) raise(number);
}

void start_subject() {
  if (!options().subject.empty()) {
    tested = subject::Subject::load(options().subject);
  } else if (&pipespec_get_subject != nullptr) {
    tested = subject::Subject(pipespec_get_subject());
  }
  if (!properties.empty()) return;
  properties = subject::generated_properties();
  struct sigaction action{};
  action.sa_sigaction = explain_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &earlier_action);
}

void try_case(const std::string& id, const subject::Trial& trial, auto check) {
  const Options& flags = options();
  if (std::ranges::count(flags.skipped_cases, id) != 0 || (!flags.only_case.empty() && flags.only_case != id)) return;
  current_case = id;
  if (flags.explain) fmt::print(stderr, "CASE: {}\n{}\n", id, describe(trial));
  for (const rules::Finding& finding : check().findings) {
    if (finding.level == rules::Level::must) fail(finding.rule, id, finding.message + '\n' + describe(trial));
  }
}

void try_case(const std::string& id, const subject::Trial& trial) {
  try_case(id, trial, [&] { return subject::check(tested, trial); });
}

std::string_view decoding_case(const subject::Input& input, bool legal) {
  if (input.type != wire::PacketType::directory) return legal ? "decode" : "decode-damaged";
  if (legal) return "decode-everything";
  const auto view = wire::DirectoryView::open(input.body, input.order);
  const bool old = view && view->layout() != wire::DirectoryLayout{} && view->visit([](const auto&) {});
  return old ? "decode-2019-layouts" : "decode-damaged";
}

std::string_view encoding_case(const wire::Packet& value) {
  const auto* directory = std::get_if<wire::Directory>(&value);
  const auto is_empty = [](const wire::Category& category) { return category.counters.empty(); };
  return directory && std::ranges::any_of(directory->categories, is_empty) ? "encode-empty-categories" : "encode";
}

// Each packet goes to the subject's decoder as it is. The value of a legal one goes to its encoder. A decoder may
// refuse slack that we let through, such as stray bytes after the last record, so it must take only what our encoder
// would write.
void fuzz_subject_packets(Bytes bytes) {
  const Stream stream = split(bytes);
  bool guard_before = true;
  for (const wire::RawPacket& packet : stream.packets) {
    guard_before = !guard_before;
    const pipespec_codec& codec = tested.codec(packet.type);
    if (codec.decode == nullptr && codec.encode == nullptr) continue;
    subject::Input input{.type = packet.type,
                         .order = stream.order,
                         .body = packet.body,
                         .guard = guard_before ? subject::Guard::before : subject::Guard::after};
    const auto value = legal_value_of(input);
    if (value && !is_modest(*value)) continue;
    const bool legal = value.has_value();
    const bool due = legal && !is_doubtful(*value);
    const std::string_view kind = subject::kind_name(packet.type);
    if (codec.decode != nullptr) {
      const subject::Trial shown = legal ? subject::Trial(subject::Decoding{input, *value}) : subject::Damaged{input};
      const bool as_ours = due && subject::input_for(*value, stream.order).body == input.body;
      try_case(fmt::format("{}/{}", kind, decoding_case(input, legal)), shown,
               [&] { return as_ours ? subject::check(tested, shown) : subject::decodes_like_ours(tested, input); });
    }
    if (codec.encode != nullptr && due)
      try_case(fmt::format("{}/{}", kind, encoding_case(*value)), subject::Encoding{*value, stream.order});
  }
}

// The input picks one of certify's properties, and makes its generator's choices.
void fuzz_subject_properties(Bytes bytes) {
  generate::Choices choices = generate::Choices::from_bytes(bytes);
  const subject::Property& property = properties[choices.up_to(properties.size() - 1)];
  if (property.applies_to(tested)) try_case(property.id, property.draw(choices));
}

const Registration subject_packets_target({.name = "subject-packets",
                                           .format = Format::packets,
                                           .run = fuzz_subject_packets,
                                           .types = types_from(wire::Sender::client),
                                           .start = start_subject});
const Registration subject_properties_target({.name = "subject-properties",
                                              .format = Format::choices,
                                              .run = fuzz_subject_properties,
                                              .max_size = 512,
                                              .start = start_subject});

}  // namespace
}  // namespace pipespec::fuzz
