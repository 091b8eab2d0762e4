// Scripts as cases: the conformance suite inside the binary, or the user's own files.
#pragma once

#include "certify/certify.h"
#include "live/live_client.h"

namespace pipespec::certify {

struct NamedScript {
  std::string id;
  script::Script script;
  std::string path{};       // empty for the suite's
  std::string_view text{};  // only for the suite's
};

std::vector<NamedScript> conformance_suite();
// Each has the id script/NAME, from its file's name. Throws on a mistake, naming the file and the line.
std::vector<NamedScript> load_scripts(const std::vector<std::string>& paths,
                                      conversation::Side tested = conversation::Side::client);

// The words around a case's --filter or --script in the command that repeats it.
struct Again {
  std::vector<std::string> before;
  std::vector<std::string> after;
};

// Makes the folder. Throws if it holds a transcript already: no recording is replaced, or mixed with another.
void prepare_recording(const std::filesystem::path& directory);

// The program under test: a live::LiveClient or a live::LiveHost, which must outlive the cases.
struct Tested {
  template <class Live>
    requires(!std::same_as<std::remove_const_t<Live>, Tested>)
  Tested(Live& live) : run(std::bind_front(&Live::run, &live)), settings(live.settings()) {}

  std::function<rules::Outcome(const script::Script&, const host::Observer&)> run;
  rules::Settings settings;
};

// Cases that can be listed, and not run.
std::vector<Case> listed_cases(const std::vector<NamedScript>& scripts);
// With a `record_directory`, each case leaves DIRECTORY/ID.transcript there.
std::vector<Case> script_cases(const std::vector<NamedScript>& scripts, const Tested& tested, const Again& again,
                               const std::string& record_directory);

}  // namespace pipespec::certify
