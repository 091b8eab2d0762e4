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
// Null unless driver/guide.c is.
extern "C" [[gnu::weak]] void pipespec_guide_fuzzer(std::size_t feature);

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

// Our own code has no coverage counters beside a subject. So an input is also kept if it is of a new kind.
void guide(std::string_view what, std::size_t size) {
  if (&pipespec_guide_fuzzer == nullptr) return;
  const std::hash<std::string_view> hash;
  pipespec_guide_fuzzer(hash(current_case) + (hash(what) * (1 + (2 * std::bit_width(size)))));
}

// Whether the case is to be run. `shown` gives its trial in words.
bool begin_case(std::initializer_list<std::string_view> id, const auto& shown) {
  current_case.clear();
  for (const std::string_view part : id) current_case += part;
  const Options& flags = options();
  if (std::ranges::count(flags.skipped_cases, current_case) != 0) return false;
  if (!flags.only_case.empty() && flags.only_case != current_case) return false;
  if (flags.explain) fmt::print(stderr, "CASE: {}\n{}\n", current_case, shown());
  return true;
}

void end_case(const subject::Outcome& outcome, const auto& shown) {
  for (const rules::Finding& finding : outcome.findings) {
    if (finding.level == rules::Level::must) fail(finding.rule, current_case, finding.message + '\n' + shown());
  }
}

void try_trial(std::initializer_list<std::string_view> id, const subject::Trial& trial) {
  const auto shown = [&] { return describe(trial); };
  if (begin_case(id, shown)) end_case(subject::check(tested, trial), shown);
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

// A decoder may refuse slack that we let through, such as stray bytes after the last record, so it must take only what
// our encoder would write.
void try_decoding(const subject::Input& input, const wire::Packet* legal, bool due) {
  const std::initializer_list<std::string_view> id{subject::kind_name(input.type), "/",
                                                   decoding_case(input, legal != nullptr)};
  if (due && subject::input_for(*legal, input.order).body == input.body)
    return try_trial(id, subject::Decoding{input, *legal});
  const auto shown = [&] {
    return describe(legal != nullptr ? subject::Trial(subject::Decoding{input, *legal}) : subject::Damaged{input});
  };
  if (begin_case(id, shown)) end_case(subject::decodes_like_ours(tested, input, legal), shown);
}

// Each packet goes to the subject's decoder as it is. The value of a legal one goes to its encoder.
void fuzz_subject_packets(Bytes bytes) {
  Stream stream = split(bytes);
  bool guard_before = true;
  for (wire::RawPacket& packet : stream.packets) {
    guard_before = !guard_before;
    const pipespec_codec& codec = tested.codec(packet.type);
    if (codec.decode == nullptr && codec.encode == nullptr) continue;
    subject::Input input{.type = packet.type,
                         .order = stream.order,
                         .body = std::move(packet.body),
                         .guard = guard_before ? subject::Guard::before : subject::Guard::after};
    auto value = legal_value_of(input);
    if (value && !is_modest(*value)) continue;
    const bool due = value && !is_doubtful(*value);
    if (codec.decode != nullptr) try_decoding(input, value ? &*value : nullptr, due);
    if (codec.encode != nullptr && due) {
      const std::string_view name = encoding_case(*value);
      try_trial({subject::kind_name(packet.type), "/", name}, subject::Encoding{std::move(*value), stream.order});
    }
    guide(!value ? value.error() : stream.order == ByteOrder::big ? "big" : "little", input.body.size());
  }
}

// The input picks one of certify's properties, and makes its generator's choices.
void fuzz_subject_properties(Bytes bytes) {
  generate::Choices choices = generate::Choices::from_bytes(bytes);
  const subject::Property& property = properties[choices.up_to(properties.size() - 1)];
  if (!property.applies_to(tested)) return;
  try_trial({property.id}, property.draw(choices));
  guide("", choices.made().size());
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
