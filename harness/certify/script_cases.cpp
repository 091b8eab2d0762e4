#include "certify/script_cases.h"

#include "base/embedded.h"
#include "base/text.h"
#include "conversation/transcript.h"

namespace pipespec {
std::span<const EmbeddedFile> conformance_scripts();
}

namespace pipespec::certify {
namespace {

Duration time_spent_waiting(const script::Script& script, const rules::Settings& settings) {
  Duration total{};
  for (const script::Step& step : script.steps) {
    if (const auto* sleep = std::get_if<script::step::Sleep>(&step.action)) total += sleep->duration;
    const auto* expect = std::get_if<script::step::Expect>(&step.action);
    if (expect != nullptr && expect->what >= script::step::Awaited::jobs) total += settings.survival();
  }
  return total;
}

rules::Outcome run_recorded(const NamedScript& named, live::LiveClient& client,
                            const std::filesystem::path& directory) {
  const std::filesystem::path path = directory / (named.id + ".transcript");
  create_directories(path.parent_path());
  base::OutputFile file(path);
  file.write(transcript_text(conversation::TranscriptHeader{client.settings().timeout_scale, named.id}));
  rules::Outcome outcome = client.run(
      named.script, {.on_event = [&](const conversation::Event& event) { file.write(transcript_text(event)); }});
  file.commit();
  return outcome;
}

}  // namespace

std::vector<NamedScript> conformance_suite() {
  std::vector<NamedScript> suite;
  for (const EmbeddedFile& file : conformance_scripts()) {
    auto script = script::parse_script(file.content);
    if (!script) throw std::logic_error(script.error().in(file.name));
    // A wrong clock would fail every case that sees a timestamp, and hide what each is about.
    if (!file.name.ends_with("/clock.pipe")) script->waived = {"clock.monotonic-raw"};
    suite.push_back({std::string(file.name.substr(0, file.name.rfind('.'))), std::move(*script), {}, file.content});
  }
  // In the order of a conversation, so that the first failure is the most basic one.
  static constexpr std::string_view areas[] = {"handshake", "directory", "selection", "capture",
                                               "timeline",  "framing",   "survival"};
  std::ranges::stable_sort(
      suite, {}, [](const NamedScript& one) { return std::ranges::find(areas, one.id.substr(0, one.id.find('/'))); });
  return suite;
}

std::vector<NamedScript> load_scripts(const std::vector<std::string>& paths) {
  std::vector<NamedScript> scripts;
  for (const std::string& path : paths) {
    const std::string id = "script/" + std::filesystem::path(path).stem().native();
    if (std::ranges::find(scripts, id, &NamedScript::id) != scripts.end())
      throw std::runtime_error("two scripts would both be the case " + id + "; rename one");
    scripts.push_back({id, script::load_script(path), path});
  }
  return scripts;
}

std::vector<Case> script_cases(const std::vector<NamedScript>& scripts, live::LiveClient& client, const Again& again,
                               const std::string& record_directory) {
  if (!record_directory.empty()) base::make_output_directory(record_directory);
  std::vector<Case> cases;
  for (const NamedScript& named : scripts) {
    std::vector<std::string> words = again.before;
    words.insert(words.end(),
                 {named.path.empty() ? "--filter" : "--script", named.path.empty() ? named.id : named.path});
    words.insert(words.end(), again.after.begin(), again.after.end());
    const auto run = [&named, &client, record_directory] {
      return record_directory.empty() ? client.run(named.script) : run_recorded(named, client, record_directory);
    };
    cases.push_back({named.id, named.script.profile.value_or(conversation::Profile::core), named.script.summary,
                     base::shell_command(words), run, time_spent_waiting(named.script, client.settings())});
  }
  return cases;
}

}  // namespace pipespec::certify
