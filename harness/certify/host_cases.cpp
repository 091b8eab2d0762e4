#include "certify/host_cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/embedded.h"
#include "certify/made_cases.h"

namespace pipespec {
std::span<const EmbeddedFile> host_scripts();
}

namespace pipespec::certify {
namespace {

constexpr std::string_view several_clients = "several clients are connected";
constexpr std::string_view client_goes = "a client goes away";
constexpr std::string_view big_endian_client = "a client is big-endian";

struct HostArea {
  std::string_view name;
  std::string_view theme{};  // failures under one theme are one defect; without one, each case stands for itself
};

// The plainest come first, so that the first failure is the most basic one.
constexpr HostArea host_areas[] = {
    {"handshake"},
    {"metadata"},
    {"big-endian", big_endian_client},
    {"pieces", "a read does not bring one whole packet"},
    {"directory"},
    {"large", "a packet is large"},
    {"capture"},
    {"timeline"},
    {"replay", "a recording of Arm NN is replayed"},
    {"several", several_clients},
    {"silent", "a client falls silent"},
    {"slow", "a client is slow"},
    {"stalled", "a client stops reading"},
    {"leaving", client_goes},
    {"unread", "a client closes with the host's bytes unread"},
    {"bad-metadata", "a client's metadata is damaged"},
    {"bad-type", "a packet has a wrong type"},
    {"bad-directory", "a directory is damaged"},
    {"bad-capture", "a capture or an echo is damaged"},
    {"bad-timeline", "a timeline packet is damaged"},
    {"announces", "a header announces a huge body"},
    {"greedy"},
};

const HostArea* area_of(const NamedScript& named) {
  return std::ranges::find(host_areas, std::string_view(named.id).substr(0, named.id.find('/')), &HostArea::name);
}

// "A client hangs up." becomes "a client hangs up".
std::string as_clause(std::string sentence) {
  if (sentence.ends_with('.')) sentence.pop_back();
  if (!sentence.empty()) sentence[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(sentence[0])));
  return sentence;
}

}  // namespace

std::vector<NamedScript> host_suite() {
  std::vector<NamedScript> suite;
  const auto add = [&](std::string_view id, std::string_view text) {
    auto script = script::parse_script(text);
    if (!script) throw std::logic_error(script.error().in(id));
    suite.push_back({std::string(id), std::move(*script), {}, text});
  };
  for (const EmbeddedFile& file : host_scripts()) add(file.name.substr(0, file.name.rfind('.')), file.content);
  for (const MadeCase& made : made_cases()) add(made.id, made.text);
  std::ranges::stable_sort(suite, {}, area_of);
  return suite;
}

report::Circumstances circumstances_of(const NamedScript& named) {
  using namespace script::step;
  if (named.id == "handshake/plain") return {};
  report::Circumstances all;
  const auto add = [&](std::string_view kind, std::string detail = {}) {
    std::erase_if(all, [&](const report::Circumstance& one) { return one.kind == kind; });
    all.push_back({std::string(kind), std::move(detail)});
  };
  bool connected = false;
  for (const script::Step& step : named.script.steps) {
    const auto* control = std::get_if<Control>(&step.action);
    if (control != nullptr && *control != Control::stall && *control != Control::resume) add(client_goes);
    if (const auto* connect = std::get_if<Connect>(&step.action)) {
      if (std::exchange(connected, true)) add(several_clients);
      if (connect->order == ByteOrder::big) add(big_endian_client);
    }
  }
  const HostArea* area = area_of(named);
  const std::string own = as_clause(named.script.summary);
  if (area != std::end(host_areas) && !area->theme.empty()) {
    add(area->theme, own);
  } else if (named.path.empty()) {
    add(own);
  }
  return all;
}

}  // namespace pipespec::certify
