#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "print/fields.h"
#include "report/documents.h"
#include "report/page.h"
#include "report/terminal.h"

namespace pipespec::report {
namespace {

using namespace page;  // NOLINT(google-build-using-namespace)

constexpr std::size_t bytes_in_a_row = 16;
constexpr std::size_t rows_of_context = 7;  // on each side of the fault: enough for a whole record or message

// The packet's fields, with what lies between them and what is too long for a row cut into rows.
std::vector<print::NamedField> rows_of(const rules::Place& place, const rules::Outcome& outcome) {
  const wire::TimelineSchema schema =
      outcome.declarations ? wire::TimelineSchema(*outcome.declarations) : wire::TimelineSchema();
  std::vector<print::NamedField> fields;
  if (place.excerpt_at == place.packet_at) fields = print::fields_of(place.excerpt, place.order, schema);
  fields.push_back({place.excerpt.size(), 0, "", ""});
  std::vector<print::NamedField> rows;
  std::size_t at = 0;
  const auto fill_to = [&](std::size_t end, std::string name, std::string value) {
    for (; at < end; at += rows.back().size)
      rows.push_back({at, std::min(end - at, bytes_in_a_row), std::exchange(name, {}), std::exchange(value, {})});
  };
  for (const print::NamedField& field : fields) {
    fill_to(field.at, "", "");
    fill_to(field.at + field.size, field.name, field.value);
  }
  return rows;
}

// The header, and the rows around the marked bytes.
Rows evidence_rows(const rules::Place& place, const rules::Outcome& outcome) {
  const std::vector<print::NamedField> all = rows_of(place, outcome);
  const std::size_t from = place.byte - place.excerpt_at;
  const std::size_t to = from + place.size;
  const auto rows_before = [&](std::size_t at) {
    return static_cast<std::size_t>(
        std::ranges::count_if(all, [&](const auto& row) { return row.at + row.size <= at; }));
  };
  const std::size_t first = rows_before(from);
  const std::size_t last = std::max(first, rows_before(std::max(to, std::size_t{1}) - 1));
  Rows rows;
  bool skipping = false;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const print::NamedField& row = all[index];
    const bool shown =
        row.at < wire::header_size || (index + rows_of_context >= first && index <= last + rows_of_context);
    if (!std::exchange(skipping, !shown) && !shown)
      rows.emplace_back(Fields{{"offset", "…"}, {"cells", Rows()}, {"name", ""}, {"value", ""}});
    if (!shown) continue;
    Rows cells;
    for (std::size_t at = row.at; at < row.at + row.size; ++at)
      cells.emplace_back(Fields{{"hex", fmt::format("{:02x}", place.excerpt[at])}, {"marked", at >= from && at < to}});
    rows.emplace_back(Fields{{"offset", number_of(place.excerpt_at + row.at)},
                             {"cells", cells},
                             {"name", row.name},
                             {"value", row.value},
                             {"at_fault", row.at < to && row.at + row.size > from}});
  }
  return rows;
}

Rows exchange_rows(const rules::Outcome& outcome) {
  Rows rows;
  for (const rules::Exchanged& line : outcome.exchange) {
    rows.emplace_back(
        Fields{{"time", fmt::format("{:.1f}", std::chrono::duration<double, std::milli>(line.time).count())},
               {"sender", text_of(conversation::name_of_side(line.sender))},
               {"packet", line.first_packet != 0 ? std::to_string(line.first_packet) : ""},
               {"what", base::printable(line.what) + (line.count > 1 ? fmt::format(" × {}", line.count) : "")},
               {"bytes", fmt::format("{:02x}", fmt::join(line.start, " "))}});
  }
  return rows;
}

Fields finding_fields(const Run& run, Sighting one) {
  const rules::Finding& finding = run.finding(one);
  return {{"case", base::printable(run.result(one).id)},
          {"rule", text_of(finding.rule->id)},
          {"message", text_of(finding.message)},
          {"times", finding.count > 1 ? number_of(finding.count) : Data(false)}};
}

Fields defect_fields(const Run& run, const Defect& defect, std::size_t number) {
  const CaseResult& result = run.result(defect.clearest());
  const rules::Finding& finding = run.finding(defect.clearest());
  Rows sightings;
  for (const Sighting one : defect.sightings) sightings.emplace_back(finding_fields(run, one));
  const std::string notes = fmt::format("{}", fmt::join(defect.notes, "\n"));
  Fields fields = finding_fields(run, defect.clearest());
  fields.insert(
      {{"number", number_of(number)},
       {"title", base::printable(defect.title)},
       {"level", text_of(name_of(finding.level))},
       {"known", run.is_known(defect)},
       {"harm", harm_text(run, defect)},
       {"has_summary", !result.summary.empty()},
       {"summary", base::printable(result.summary)},
       {"case_count", base::counted(run.cases_of(defect).size(), "case")},
       {"sightings", sightings},
       {"place", finding.place ? Data(place_text(*finding.place)) : Data(false)},
       {"rows", finding.place ? evidence_rows(*finding.place, result.outcome) : Rows()},
       {"output", finding.ending && !finding.ending->output.empty() ? text_of(finding.ending->output) : Data(false)},
       {"notes", notes.empty() ? Data(false) : text_of(notes)},
       {"has_exchange", !result.outcome.exchange.empty()},
       {"exchange", exchange_rows(result.outcome)},
       {"again", result.again}});
  return fields;
}

Rows untested_rows(const Run& run) {
  Rows rows;
  const auto add = [&](std::string_view what, std::string_view reason, std::span<const std::string_view> ids) {
    rows.emplace_back(Fields{{"what", text_of(what)},
                             {"reason", text_of(reason)},
                             {"ids", base::printable(fmt::format("{}", fmt::join(ids, ", ")))}});
  };
  for (const Untested& one : run.untested()) add(one.what, one.reason, one.ids());
  std::vector<std::string_view> left_out;
  left_out.reserve(run.left_out.size());
  for (const LeftOut& one : run.left_out) left_out.emplace_back(one.id);
  if (!left_out.empty()) add("left out", "the options did not pick them", left_out);
  return rows;
}

Rows case_rows(const Run& run) {
  Rows rows;
  for (const CaseResult& result : run.cases) {
    Rows links;
    for (std::size_t index = 0; index < run.defects.size(); ++index) {
      if (std::ranges::any_of(run.defects[index].sightings, [&](Sighting one) { return &run.result(one) == &result; }))
        links.emplace_back(Fields{{"number", number_of(index + 1)}});
    }
    rows.emplace_back(Fields{{"id", base::printable(result.id)},
                             {"profile", text_of(name_of(result.profile))},
                             {"verdict", text_of(name_of(result.outcome.verdict))},
                             {"known", result.outcome.verdict == Verdict::fail && !run.fails_anew(result)},
                             {"links", links},
                             {"summary", base::printable(result.summary)},
                             {"reason", text_of(result.outcome.reason)}});
  }
  return rows;
}

bool applies_to(const Run& run, rules::RuleId rule) {
  const auto in = [&](std::span<const rules::Rule> table) {
    return std::ranges::count(table, rule->id, &rules::Rule::id) != 0;
  };
  if (run.is_subject || in(rules::subject_rules)) return run.is_subject && in(rules::subject_rules);
  if (!run.is_host) return !in(rules::host_rules);
  return in(rules::host_rules) || (rule->harmed == rules::Harmed::program && rule != "survival.keeps-working");
}

Rows rule_rows(const Run& run) {
  Rows rows;
  for (const rules::RuleId rule : rules::all_rules()) {
    std::size_t cases = 0;
    bool must = false;
    bool unchecked = false;
    for (const CaseResult& result : run.cases) {
      const auto& findings = result.outcome.findings;
      cases += std::ranges::find(findings, rule, &rules::Finding::rule) != findings.end() ? 1 : 0;
      must |= std::ranges::any_of(findings,
                                  [&](const auto& one) { return one.rule == rule && one.level == rules::Level::must; });
      unchecked |= std::ranges::count(result.outcome.unchecked, rule, &rules::Unchecked::rule) != 0;
    }
    if (cases == 0 && !applies_to(run, rule)) continue;
    rows.emplace_back(Fields{{"rule", text_of(rule->id)},
                             {"level", text_of(name_of(rule->level))},
                             {"holds", text_of(rule->holds)},
                             {"state", must         ? "fail"
                                       : cases != 0 ? "should"
                                       : unchecked  ? "skip"
                                                    : "pass"},
                             {"result", cases != 0  ? "broken in " + base::counted(cases, "case")
                                        : unchecked ? "not checked"
                                                    : "no finding"}});
  }
  return rows;
}

Rows identity_rows(const Run& run) {
  Rows rows;
  const auto add = [&](const char* name, std::string_view value) {
    rows.emplace_back(Fields{{"name", name}, {"value", base::printable(value)}});
  };
  add(run.is_subject ? "Subject" : "Command", run.tested);
  if (const wire::Metadata* client = run.client()) {
    std::vector<std::string> listed;
    for (const auto& packet : std::span(client->packets).first(std::min<std::size_t>(client->packets.size(), 64)))
      listed.push_back(family_and_id(packet.type));
    add("Process name", client->process_name.substr(0, 500));
    add("Info", client->info.substr(0, 500));
    add("Software version", client->software_version.substr(0, 500));
    add("Hardware version", client->hardware_version.substr(0, 500));
    add("Stream version", wire::version_text(client->version));
    add("Max data length", std::to_string(client->max_data_length));
    add("Packets listed", fmt::format("{}", fmt::join(listed, " ")));
  }
  add("Tested by", fmt::format("pipespec {}, timeout scale {}", pipespec_version(), run.timeout_scale));
  add("Date",
      fmt::format("{:%Y-%m-%d %H:%M} UTC, in {}", fmt::gmtime(std::time(nullptr)), base::duration_text(run.duration)));
  return rows;
}

std::string_view question_of(conversation::Profile profile) {
  constexpr std::string_view questions[] = {
      "Does it keep the protocol with a peer that does?", "Does it survive a peer that sends nonsense?",
      "Would its data reach gatord, whole and right, and would the program survive?"};
  return questions[std::to_underlying(profile)];
}

}  // namespace

std::string html_report(const Run& run) {
  Rows profiles;
  for (const conversation::Profile profile : run.profiles()) {
    profiles.emplace_back(Fields{{"profile", text_of(name_of(profile))},
                                 {"result", text_of(run.verdict_of(profile))},
                                 {"question", text_of(question_of(profile))},
                                 {"tally", run.tally(profile)}});
  }
  Rows defects;
  for (const Defect& defect : run.defects) defects.emplace_back(defect_fields(run, defect, defects.size() + 1));
  Rows stale;
  for (const std::string& line : base::printable_lines(stale_text(run))) stale.emplace_back(Fields{{"line", line}});
  return render("certificate.mustache", {{"tested", base::printable(run.tested)},
                                         {"defect_tally", run.defect_tally()},
                                         {"has_defects", !defects.empty()},
                                         {"defects", defects},
                                         {"profiles", profiles},
                                         {"untested", untested_rows(run)},
                                         {"stale", stale},
                                         {"identity", identity_rows(run)},
                                         {"cases", case_rows(run)},
                                         {"rules", rule_rows(run)}});
}

}  // namespace pipespec::report
