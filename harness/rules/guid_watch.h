// That each GUID names one thing, and that whatever a message refers to is declared.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "rules/context.h"
#include "rules/guid_table.h"

namespace pipespec::rules {

class GuidWatch {
 public:
  enum class Kind : std::uint8_t { label = 1, entity, event_class, relationship, event };

  explicit GuidWatch(Context& context) : context_(context) {}

  // `content` is a hash of what the message says; `at` is where the GUID stands in the body.
  void declare(wire::Guid guid, Kind kind, std::uint64_t content, std::uint32_t at) {
    const auto fingerprint =
        static_cast<GuidTable::Fingerprint>((content >> 32) & ~kind_mask) | std::to_underlying(kind);
    const GuidTable::Fingerprint before = declared_.declare(guid, fingerprint);
    if (before != 0 && before != fingerprint) [[unlikely]]
      report_reuse(guid, Kind(before & kind_mask), kind, at);
    if (before == 0 && !undeclared_.empty()) [[unlikely]]
      declared_late(guid);
  }
  void refer(wire::Guid guid, std::string_view role, std::uint32_t at) {
    if (!declared_.contains(guid)) [[unlikely]]
      remember(guid, role, at);
  }
  void check_limit();
  const GuidTable& declared() const { return declared_; }

  // Some messages could not be understood, and may have declared anything.
  void lose_track() { lost_track_ = true; }

  // When the references made up to `time` will have had long enough to be declared; 0 if they all are.
  Time settled_time(Time time) const;
  void finish();

 private:
  static constexpr GuidTable::Fingerprint kind_mask = 7;

  struct Reference {
    Time time;
    std::string_view role;
    Place place;
  };

  Duration patience() const { return context_.settings.patience() * 3 / 4; }
  std::string_view excuse_for(Time referred_at) const;
  void report_reuse(wire::Guid guid, Kind before, Kind now, std::uint32_t at);
  void remember(wire::Guid guid, std::string_view role, std::uint32_t at);
  void declared_late(wire::Guid guid);

  Context& context_;
  GuidTable declared_;
  boost::unordered_flat_map<wire::Guid, Reference> undeclared_;
  std::size_t remembered_ = 0;
  bool lost_track_ = false;
};

}  // namespace pipespec::rules
