#include "rules/selection_watch.h"

#include "base/text.h"

namespace pipespec::rules {
namespace {

// More than the longest period, and a bound on the sum of a flood of them.
constexpr Duration longest_sleep = std::chrono::hours(24);
// How many commands an echo is tried against. Each costs a pass over its uids.
constexpr std::ptrdiff_t lookahead = 8;

std::vector<std::uint16_t> without_repeats(std::vector<std::uint16_t> sorted) {
  sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
  return sorted;
}

std::uint32_t copies_in(const Selection& selection, std::uint16_t uid) {
  return static_cast<std::uint32_t>(std::ranges::equal_range(selection.uids, uid).size());
}

// The first selected uid that the directory holds and the echo lacks. A client may leave out counters of a set from
// which more were selected than may be active at once.
std::optional<std::uint16_t> first_missing(const Selection& command, const Selection& echo, const CounterIndex& index) {
  const std::vector<std::uint16_t> selected = without_repeats(command.uids);
  std::map<std::uint16_t, std::size_t> selected_in_set;
  for (const std::uint16_t uid : selected) {
    if (const auto* counter = index.find(uid)) ++selected_in_set[counter->counter_set];
  }
  for (const std::uint16_t uid : selected) {
    const auto* counter = index.find(uid);
    if (counter == nullptr || copies_in(echo, uid) != 0) continue;
    const auto limit = index.set_limits.find(counter->counter_set);
    if (limit == index.set_limits.end() || selected_in_set[limit->first] <= limit->second) return uid;
  }
  return std::nullopt;
}

}  // namespace

bool SelectionWatch::stops(const Selection& selection) const {
  return selection.uids.empty() || (periodic() && selection.key == 0);
}

void SelectionWatch::on_command(Selection command) {
  unlisted_sent_ |= !context_.status.lists(type_);
  if (unlisted_sent_ || !context_.status.acked) {
    ++optional_echoes_;
    return;
  }
  // The client may sleep out each period before it acts on the next command.
  const Duration old_period = std::max(period(), owed_.empty() ? Duration{} : period_of(owed_.back().key.value_or(0)));
  context_.busy_until =
      std::min(std::max(context_.busy_until, context_.now) + old_period, context_.now + longest_sleep);
  for (const std::uint16_t uid : command.uids) ++asked_for_[uid];
  owed_.push_back({std::move(command), context_.now});
  ++context_.status.echoes_owed;
}

void SelectionWatch::on_echo(const Selection& echo) {
  std::optional<Command> command;
  std::optional<Finding> fault;
  const bool optional = optional_echoes_ != 0 && (owed_.empty() || mismatch(owed_.front(), echo));
  if (optional) --optional_echoes_;
  if (context_.live() && !optional) {
    command = answered_command(echo);
    if (command) fault = mismatch(*command, echo);
  } else if (!stops(echo)) {
    fault = mismatch(echo, echo);
  }
  if (fault) {
    context_.findings.report(fault->rule, fault->message, fault->place);
    context_.status.broken |= context_.live();
  }

  std::erase_if(early_, [&](const auto& early) { return !stops(echo) && copies_in(echo, early.first) != 0; });
  finish();
  const auto& index = context_.status.counters;
  context_.status.selection_refused =
      command && index && stops(echo) && !stops(*command) &&
      std::ranges::any_of(command->uids, [&](std::uint16_t uid) { return index->find(uid) != nullptr; });
  sent_at_ = command ? command->sent_at : context_.now;
  replace(echo, command ? &*command : nullptr);
  if (!owed_.empty()) context_.busy_until = std::max(context_.busy_until, context_.now + period());
}

std::optional<SelectionWatch::Command> SelectionWatch::answered_command(const Selection& echo) {
  Findings& findings = context_.findings;
  if (owed_.empty()) {
    // A stop that nobody asked for only tells the host the truth, unless an unknown packet may have caused it.
    const bool harmless = stops(echo) && active_.empty() && !context_.unknown_sent;
    if (!context_.judging() || context_.status.excused || harmless) return std::nullopt;
    if (context_.unknown_sent) {
      findings.at(type_word, "framing.unknown-skipped", "a {} came that can only answer an unknown packet, or its body",
                  name_of(type_));
    } else {
      findings.at(type_word, "selection.echo-asked-for", "a {} came, though every selection had had its echo",
                  name_of(type_));
    }
    return std::nullopt;
  }
  // If it fits one of the next few commands and not the first, then echoes were lost, not garbled.
  const auto near = owed_.begin() + std::min<std::ptrdiff_t>(std::ssize(owed_), lookahead);
  const auto fits = std::find_if(owed_.begin(), near, [&](const Command& command) { return !mismatch(command, echo); });
  const std::ptrdiff_t skipped = fits == near ? 0 : fits - owed_.begin();
  if (skipped != 0 && context_.judging()) report_unanswered("before a later one had its own");

  std::optional<Command> command;
  for (std::ptrdiff_t i = 0; i <= skipped; ++i) {
    command = std::move(owed_.front());
    owed_.pop_front();
    --context_.status.echoes_owed;
    for (const std::uint16_t uid : command->uids) {
      if (--asked_for_[uid] == 0) asked_for_.erase(uid);
    }
  }
  if (!owed_.empty()) owed_.front().sent_at = std::max(owed_.front().sent_at, context_.now);
  return command;
}

std::optional<Finding> SelectionWatch::mismatch(const Selection& command, const Selection& echo) const {
  const std::size_t key_size = periodic() ? 4 : 8;
  const auto fault = [&](RuleId rule, Field field, std::string message) {
    return Finding{rule, rule->level, std::move(message), context_.findings.place_of(field)};
  };
  const Field key = echo.key ? in_body(0, key_size) : length_word;
  const Field uids = echo.uids.empty() ? length_word : in_body(key_size, 2 * echo.uids.size());
  const auto& index = context_.status.counters;

  if (stops(command)) {
    if (stops(echo)) return std::nullopt;
    return fault("selection.stop-echoed-as-stop", key,
                 fmt::format("a stop was echoed with {} uids and {} {}", echo.uids.size(),
                             periodic() ? "period" : "object id", *echo.key));
  }
  if (!stops(echo)) {
    for (const std::uint16_t uid : echo.uids) {
      if (copies_in(command, uid) == 0)
        return fault("selection.echo-matches", uids, fmt::format("the echo has uid {}, which was not selected", uid));
      if (index && index->find(uid) == nullptr) {
        return fault("selection.echo-matches", uids,
                     fmt::format("the echo has uid {}, which is not in the directory", uid));
      }
    }
    if (!periodic() && echo.key != command.key) {
      return fault("selection.echo-matches", key,
                   fmt::format("object id {:#x} was echoed as {:#x}", *command.key, *echo.key));
    }
  }
  const auto missing = index ? first_missing(command, stops(echo) ? Selection{} : echo, *index) : std::nullopt;
  if (!missing) return std::nullopt;
  return fault(
      "selection.echo-matches", stops(echo) ? key : uids,
      fmt::format("the echo {} uid {} ({}), which was selected", stops(echo) ? "is a stop, and so lacks" : "lacks",
                  *missing, base::quote(index->find(*missing)->name)));
}

void SelectionWatch::replace(const Selection& echo, const Selection* command) {
  const Duration grace = context_.settings.grace() + period();
  for (const std::uint16_t uid : active_) {
    Counter& counter = counters_[uid];
    counter.active = false;
    counter.grace = grace;
    counter.stale_after = context_.live() ? std::optional(context_.now + grace) : std::nullopt;
  }
  empty_stale_after_ = std::max(empty_stale_after_, context_.now + grace);
  if (!active_.empty()) {
    context_.status.quiet_time =
        std::max(context_.status.quiet_time, context_.now + grace + period() + context_.settings.grace());
  }
  active_ = stops(echo) ? std::vector<std::uint16_t>() : without_repeats(echo.uids);
  key_ = stops(echo) ? 0 : *echo.key;
  for (const std::uint16_t uid : active_) {
    Counter& counter = counters_[uid];
    counter.active = true;
    counter.repeated |= copies_in(echo, uid) > 1 || (command != nullptr && copies_in(*command, uid) > 1);
    // Without the host's side there is no knowing how often a uid was selected.
    counter.copies =
        command != nullptr ? std::max({counter.copies, copies_in(*command, uid), copies_in(echo, uid)}) : ~0U;
  }
}

void SelectionWatch::admit_other(std::uint16_t uid, Counter* counter, Time stamp, Field field) {
  if (counter == nullptr || !counter->active) {
    if (!asked_for_.contains(uid)) admit_inactive(uid, counter, stamp, field);
  } else if (++counter->copies_seen > counter->copies && !changing()) {
    context_.findings.at(field, "capture.uids-once", "uid {} stands in this capture more often than it was selected",
                         uid);
  }
}

void SelectionWatch::admit_empty(Time stamp) {
  if (!context_.live() || !active_.empty() || changing() || stamp <= empty_stale_after_) return;
  if (context_.findings.has("capture.timestamps-on-clock")) return;
  if (counters_.empty()) {
    context_.findings.at(type_word, "capture.only-selected", "a capture with no uids came, though nothing is selected");
  } else {
    context_.findings.at(type_word, "capture.stops",
                         "captures with no uids go on after the echo that ended the selection");
  }
}

void SelectionWatch::admit_inactive(std::uint16_t uid, Counter* counter, Time stamp, Field field) {
  Findings& findings = context_.findings;
  if (counter != nullptr) {
    if (!counter->stale_after) counter->stale_after = stamp + counter->grace;
    // A timestamp that is off the clock says nothing of when the capture was made.
    if (stamp <= *counter->stale_after || findings.has("capture.timestamps-on-clock")) return;
  }
  if (!context_.live() && !early_.contains(uid))
    early_.emplace(uid, Early{stamp, findings.place_of(
                                         field, early_.empty() ? Findings::Excerpt::nearby : Findings::Excerpt::none)});
  if (!context_.live() && stamp - early_.at(uid).stamp <= context_.settings.grace()) return;

  // Loss explains this only through an echo that we did not see. Nothing shows that an optional one was dropped,
  // however long ago that was.
  const bool echo_unseen = echo_missed_ || findings.waives("selection.periodic-echoed");
  const auto excused = context_.looking_back_to(optional_echoes_ != 0 ? Time{} : echo_unseen ? context_.now : never);
  if (counter != nullptr) {
    findings.at(field, "capture.stops", "uid {} was captured {} after the echo that ended its selection", uid,
                base::duration_text(stamp - *counter->stale_after + counter->grace));
  } else if (!unlisted_sent_) {
    findings.at(field, "capture.only-selected", "uid {} is captured, but is in no echoed {}", uid, name_of(type_));
  }
}

void SelectionWatch::report_unanswered(const std::string& how) {
  echo_missed_ = true;
  const Command& command = owed_.front();
  const std::string what =
      stops(command) ? "stop"
                     : fmt::format("selection of {} uid{}", command.uids.size(), command.uids.size() == 1 ? "" : "s");
  context_.findings.report(periodic() ? RuleId("selection.periodic-echoed") : RuleId("selection.job-echoed"),
                           fmt::format("a {} {} had no echo {}, though the version table lists {}",
                                       periodic() ? "periodic" : "per-job", what, how, family_and_id(type_)));
}

Time SelectionWatch::deadline() const { return owed_.empty() ? never : context_.overdue(owed_.front().sent_at); }

void SelectionWatch::expire() {
  report_unanswered("after " + context_.waited(owed_.front().sent_at));
  context_.status.echoes_owed -= owed_.size();
  context_.status.broken = true;
  owed_.clear();
  asked_for_.clear();
}

void SelectionWatch::finish() {
  for (auto& [uid, early] : std::exchange(early_, {})) {
    if (counters_.find(uid) != nullptr) {
      context_.findings.report("capture.stops",
                               fmt::format("uid {} was captured long after the echo that ended its selection", uid),
                               std::move(early.place));
    } else {
      context_.findings.report("capture.only-selected",
                               fmt::format("uid {} is captured, but is in no echoed {}", uid, name_of(type_)),
                               std::move(early.place));
    }
  }
}

}  // namespace pipespec::rules
