#include "rules/guid_watch.h"

#include "rules/limit.h"

namespace pipespec::rules {

void GuidWatch::check_limit() const {
  if (declared_.size() > context_.settings.max_guids) {
    throw LimitExceeded(
        fmt::format("the timeline declares more than the limit of {} GUIDs", context_.settings.max_guids));
  }
}

void GuidWatch::report_reuse(wire::Guid guid, Kind before, Kind now, std::uint32_t at) {
  static constexpr std::string_view names[] = {"",        "a label", "an entity", "an event class", "a relationship",
                                               "an event"};
  context_.findings.at(in_body(at), "timeline.guids-unique", "GUID {:#x} was declared as {}, and now as {}{}", guid,
                       names[std::to_underlying(before)], names[std::to_underlying(now)],
                       before == now ? " with other content" : "");
}

// The first few thousand are enough to convict, and keep a broken stream from taking the memory of a sound one.
void GuidWatch::remember(wire::Guid guid, std::string_view role, std::uint32_t at) {
  if (undeclared_.size() >= 4096 || undeclared_.contains(guid)) return;
  undeclared_.emplace(guid, Reference{context_.now, role, context_.findings.place_of(in_body(at, 8))});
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
  return oldest <= time && !lost_track_ && !context_.status.lossy ? oldest + patience() : Time{};
}

void GuidWatch::finish() {
  if (lost_track_ || !context_.judging()) return;
  // The declaration of a recent reference may be what the end of the connection cut off.
  if (context_.live() && !context_.status.lossy) {
    boost::unordered::erase_if(undeclared_,
                               [&](const auto& entry) { return context_.now < entry.second.time + patience(); });
  }
  if (undeclared_.empty()) return;
  const auto& [guid, first] =
      *std::ranges::min_element(undeclared_, {}, [](const auto& entry) { return entry.second.place.byte; });
  const bool may_be_lost = !context_.live() || context_.status.lossy;
  context_.findings.add(
      {"timeline.guids-declared", may_be_lost ? Level::should : Level::must,
       fmt::format("{} is GUID {:#x}, which is never declared{}", first.role, guid,
                   may_be_lost ? "; its packet may have been dropped while the host was not reading" : ""),
       first.place, std::nullopt, undeclared_.size()});
}

}  // namespace pipespec::rules
