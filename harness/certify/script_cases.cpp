#include "certify/script_cases.h"

#include <fmt/format.h>

#include "base/embedded.h"
#include "base/text.h"
#include "certify/host_cases.h"
#include "conversation/transcript.h"

namespace pipespec {
std::span<const EmbeddedFile> conformance_scripts();
}

namespace pipespec::certify {
namespace {

Duration time_spent_waiting(const script::Script& script, const rules::Settings& settings) {
  using namespace script::step;
  const Overloaded length{
      [](const Sleep& sleep) { return sleep.duration; },
      [&](const Expect& expect) {
        return expect.what == Awaited::soak   ? settings.soak
               : expect.what >= Awaited::jobs ? settings.grace()
                                              : Duration{};
      },
      [&](const Repeat& repeat) {
        return repeat.pressing ? settings.soak / 2 : std::min(repeat.longest, settings.grace());
      },
      // These keep a case with a host busy, if not waiting.
      [&](const Cut& cut) { return cut.every != 0 ? settings.grace() : Duration{}; },
      [](const Connect&) -> Duration { return std::chrono::milliseconds(20); },
      [](const Compose& compose) -> Duration {
        return std::chrono::microseconds(compose.kind == Composed::metadata ? 0 : 50LL * compose.numbers[0]);
      },
      [](const auto&) { return Duration{}; }};
  Duration total{};
  for (const script::Step& step : script.steps) total += std::visit(length, step.action);
  return total;
}

rules::Outcome run_script(const NamedScript& named, const Tested& tested, const std::filesystem::path& record_in,
                          report::CircumstanceLog& log) {
  const std::filesystem::path path = record_in / (named.id + ".transcript");
  std::optional<base::OutputFile> file;
  const auto start_afresh = [&] {
    log = report::CircumstanceLog();
    if (record_in.empty()) return;
    create_directories(path.parent_path());
    const conversation::TranscriptHeader header{tested.settings.timeout_scale, named.id};
    file.emplace(path).write(transcript_text(header));
  };
  start_afresh();
  const auto on_event = [&](const conversation::Event& event) {
    // A script is run again if other copies of the program may have spoilt it.
    if (event.kind == conversation::EventKind::started) start_afresh();
    if (named.script.plays == conversation::Side::host) log.on(event);
    if (file) file->write(transcript_text(event));
  };
  rules::Outcome outcome = tested.run(
      named.script, {.on_event = on_event, .on_finding = std::bind_front(&report::CircumstanceLog::on_finding, &log)});
  if (file) file->commit();
  return outcome;
}

Case case_of(const NamedScript& named) {
  return {named.id, named.script.profile.value_or(conversation::Profile::core), named.script.summary};
}

}  // namespace

std::vector<NamedScript> conformance_suite() {
  std::vector<NamedScript> suite;
  for (const EmbeddedFile& file : conformance_scripts()) {
    auto script = script::parse_script(file.content);
    if (!script) throw std::logic_error(script.error().in(file.name));
    // A wrong clock would fail every case that sees a timestamp, and hide what each is about.
    if (!file.name.ends_with("/clock.pipe")) script->waived.emplace_back("clock.monotonic-raw");
    suite.push_back({std::string(file.name.substr(0, file.name.rfind('.'))), std::move(*script), {}, file.content});
  }
  // In the order of a conversation, so that the first failure is the most basic one.
  static constexpr std::string_view areas[] = {"handshake", "directory", "selection", "capture",
                                               "timeline",  "framing",   "survival",  "gatord"};
  std::ranges::stable_sort(
      suite, {}, [](const NamedScript& one) { return std::ranges::find(areas, one.id.substr(0, one.id.find('/'))); });
  return suite;
}

std::vector<NamedScript> load_scripts(const std::vector<std::string>& paths, conversation::Side tested) {
  std::vector<NamedScript> scripts;
  for (const std::string& path : paths) {
    const std::string id = "script/" + std::filesystem::path(path).stem().native();
    if (std::ranges::find(scripts, id, &NamedScript::id) != scripts.end())
      throw std::runtime_error("two scripts would both be the case " + id + "; rename one");
    scripts.push_back({id, script::load_script(path), path});
    if (scripts.back().script.plays != tested) continue;
    throw std::runtime_error(path + (tested == conversation::Side::host
                                         ? ": a script for a host must start with `play client`"
                                         : ": the script plays a client, so it is for `certify --host`"));
  }
  return scripts;
}

void prepare_recording(const std::filesystem::path& directory) {
  base::make_output_directory(directory);
  // `host` records at the top, and `certify` one folder down.
  const auto skipping = std::filesystem::directory_options::skip_permission_denied |
                        std::filesystem::directory_options::follow_directory_symlink;
  for (std::filesystem::recursive_directory_iterator entry(directory, skipping), end; entry != end; ++entry) {
    if (entry.depth() == 1) entry.disable_recursion_pending();
    if (entry->path().extension() != ".transcript") continue;
    throw std::runtime_error(
        fmt::format("{} holds an earlier recording, such as {}; record in another folder, or remove it",
                    directory.native(), entry->path().native()));
  }
}

std::vector<Case> listed_cases(const std::vector<NamedScript>& scripts) {
  std::vector<Case> cases;
  std::ranges::transform(scripts, std::back_inserter(cases), case_of);
  return cases;
}

std::vector<Case> script_cases(const std::vector<NamedScript>& scripts, const Tested& tested, const Again& again,
                               const std::string& record_directory) {
  if (!record_directory.empty()) prepare_recording(record_directory);
  std::vector<Case> cases;
  for (const NamedScript& named : scripts) {
    std::vector<std::string> words = again.before;
    words.insert(words.end(),
                 {named.path.empty() ? "--filter" : "--script", named.path.empty() ? named.id : named.path});
    words.insert(words.end(), again.after.begin(), again.after.end());
    const auto log = std::make_shared<report::CircumstanceLog>();
    Case& one = cases.emplace_back(case_of(named));
    one.again = base::shell_command(words);
    one.run = [&named, tested, record_directory, log] { return run_script(named, tested, record_directory, *log); };
    one.least_duration = time_spent_waiting(named.script, tested.settings);
    one.circumstances = [log, &named] {
      return named.script.plays == conversation::Side::host ? log->circumstances() : circumstances_of(named);
    };
  }
  return cases;
}

}  // namespace pipespec::certify
