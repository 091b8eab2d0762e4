#include "search/cause.h"

#include <cctype>

#include "base/text.h"

namespace pipespec::search {

bool is_fatal(rules::RuleId rule) { return rule == "survival.program-lives" || rule == "survival.memory-bounded"; }

bool loses_framing(rules::RuleId rule) {
  return rule == "framing.type-known" || rule == "framing.length-plausible" || rule == "framing.packets-whole";
}

std::vector<rules::Finding> own_findings(std::vector<rules::Finding> findings) {
  using rules::Finding;
  std::erase_if(findings, [](const Finding& one) { return one.level != one.rule->level; });
  if (std::ranges::any_of(findings, is_fatal, &Finding::rule)) {
    std::erase_if(findings, [](const Finding& one) { return !is_fatal(one.rule); });
  } else if (const auto lost = std::ranges::find_if(findings, loses_framing, &Finding::rule); lost != findings.end()) {
    // The packet before a wrong header has most likely swallowed the start of another.
    const std::uint64_t garbled = lost->place ? lost->place->packet - 1 : 0;
    findings.erase(lost + 1, findings.end());
    std::erase_if(findings, [&](const Finding& one) { return one.place && one.place->packet == garbled; });
  }
  return findings;
}

std::string last_words(const rules::Finding& finding) {
  std::string line;
  for (std::string& next : base::printable_lines(finding.ending ? finding.ending->output : "")) {
    // A sanitizer goes on after its summary, with the same words for every fault.
    if (!line.starts_with("SUMMARY: ") && std::ranges::any_of(next, ::isalpha)) line = std::move(next);
  }
  std::string words;
  const auto in_word = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  for (auto start = line.begin(); start != line.end();) {
    const auto end = std::find_if_not(start, line.end(), in_word);
    if (std::none_of(start, end, ::isdigit)) words.append(start, end);
    start = std::find_if(end, line.end(), in_word);
  }
  return words;
}

std::string Cause::name() const {
  if (!is_fatal(finding.rule)) return std::string(finding.rule->id);
  const std::string folder = finding.rule == "survival.program-lives" ? "" : "memory/";
  return folder + (shrunk ? "" : "unshrunk/") + trigger.name();
}

// The trigger decides, because a program may die silently, in the same words for every fault, or by another signal each
// time. Its words only join triggers that are alike, or stand in for one that chance has blurred.
bool Cause::explains(const Cause& other) const {
  if (finding.rule != other.finding.rule) return false;
  if (name() == other.name()) return true;
  const std::string words = last_words(finding);
  const std::string other_words = last_words(other.finding);
  if (words != other_words && !words.empty() && !other_words.empty()) return false;
  if (other.certain() && other.trigger.found_in(acts)) return true;
  if (words != other_words) return false;
  const bool alike = trigger.includes(other.trigger) || other.trigger.includes(trigger);
  if (words.empty()) return !other.certain() && (alike || !certain()) && finding.message == other.finding.message;
  return !other.certain() || (alike && !trigger.empty());
}

bool Cause::yields_to(const Cause& other) const {
  const auto rank = [](const Cause& one) {
    return std::tuple(!one.certain(), !one.shrunk, one.lines.size(), one.name().size());
  };
  return other.failures != 0 && rank(other) < rank(*this);
}

}  // namespace pipespec::search
