#include "rules/guid_watch.h"

namespace pipespec::rules {

void GuidWatch::check_limit() {
  if (declared_.size() <= context_.settings.max_guids) return;
  // An empty table goes on finding reuse among recent GUIDs, in the same memory.
  declared_ = {};
  lose_track();
  context_.findings.pass_limit(
      fmt::format("the timeline declares more than the limit of {} GUIDs, so older ones are forgotten: it is no longer "
                  "judged whether each is unique and declared",
                  context_.settings.max_guids));
}

void GuidWatch::report_reuse(wire::Guid guid, Kind before, Kind now, std::uint32_t at) {
  static constexpr std::string_view names[] = {"",        "a label", "an entity", "an event class", "a relationship",
                                               "an event"};
  context_.findings.at(in_body(at, 8), "timeline.guids-unique", "GUID {:#x} was declared as {}, and now as {}{}", guid,
                       names[std::to_underlying(before)], names[std::to_underlying(now)],
                       before == now ? " with other content" : "");
}

// The first few thousand are enough to convict, and keep a broken stream from taking the memory of a sound one.
void GuidWatch::remember(wire::Guid guid, std::string_view role, std::uint32_t at) {
  constexpr std::size_t most_remembered = 4096;
  if (!context_.findings.limit_passed().empty() || undeclared_.size() >= most_remembered || undeclared_.contains(guid))
    return;
  constexpr std::size_t shown_whole = 16;
  const auto excerpt = ++remembered_ <= shown_whole ? Findings::Excerpt::whole_packet : Findings::Excerpt::nearby;
  undeclared_.emplace(guid, Reference{context_.now, role, context_.findings.place_of(in_body(at, 8), excerpt)});
}

void GuidWatch::declared_late(wire::Guid guid) {
  const auto found = undeclared_.find(guid);
  if (found == undeclared_.end()) return;
  context_.findings.report("timeline.guids-declared-first",
                           fmt::format("{} is GUID {:#x}, which is not declared until later, in packet {}",
                                       found->second.role, guid, context_.status.packets),
                           std::move(found->second.place));
  undeclared_.erase(found);
}

Time GuidWatch::settled_time(Time time) const {
  Time oldest = never;
  for (const auto& [guid, reference] : undeclared_) oldest = std::min(oldest, reference.time);
  return oldest <= time && !lost_track_ && excuse_for(oldest).empty() ? oldest + patience() : Time{};
}

// A declaration may be dropped long before the reference, or just after it.
std::string_view GuidWatch::excuse_for(Time referred_at) const {
  if (!context_.live()) return "a recording does not show whether its host kept reading";
  return context_.excuses.cause_before(referred_at + context_.settings.grace());
}

void GuidWatch::finish() {
  if (lost_track_ || !context_.judging()) return;
  // The declaration of a recent reference may be what the end of the connection cut off.
  boost::unordered::erase_if(undeclared_, [&](const auto& entry) {
    return context_.now < entry.second.time + patience() && excuse_for(entry.second.time).empty();
  });
  if (undeclared_.empty()) return;
  const auto& [guid, first] =
      *std::ranges::min_element(undeclared_, {}, [](const auto& entry) { return entry.second.place.byte; });
  const std::string_view excuse = excuse_for(first.time);
  context_.findings.add({"timeline.guids-declared", excuse.empty() ? Level::must : Level::should,
                         fmt::format("{} is GUID {:#x}, which is never declared", first.role, guid), first.place,
                         std::nullopt, undeclared_.size(), excuse});
}

}  // namespace pipespec::rules
