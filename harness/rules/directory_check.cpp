#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>

#include "base/text.h"
#include "rules/limit.h"
#include "rules/packet_checks.h"

namespace pipespec::rules {
namespace {

enum class Characters : std::uint8_t { seven_bit, identifier };

class DirectoryCheck {
 public:
  DirectoryCheck(const wire::Reader& body, Findings& findings, Layouts& layouts)
      : body_(body), findings_(findings), layouts_(layouts) {}

  void operator()(const wire::DeviceView& device) {
    const NameId name = check_text(device.name, {"device", device.index, "name"}, Characters::seven_bit);
    if (!devices_.emplace(device.uid, name).second) {
      findings_.at(in_body(device.at), "directory.device-uids-unique",
                   "device {} ({}) has uid {}, as an earlier one does", device.index, base::quote(device.name.chars),
                   device.uid);
    }
  }

  void operator()(const wire::CounterSetView& set) {
    const NameId name = check_text(set.name, {"counter set", set.index, "name"}, Characters::identifier);
    if (set.uid != 0) index_.set_limits.emplace(set.uid, set.count);
    if (!sets_.emplace(set.uid, name).second) {
      findings_.at(in_body(set.at), "directory.set-uids-unique",
                   "counter set {} ({}) has uid {}, as an earlier one does", set.index, base::quote(set.name.chars),
                   set.uid);
    }
  }

  void operator()(const wire::CategoryView& category) {
    category_ = check_text(category.name, {"category", category.index, "name"}, Characters::identifier);
    if (layouts_.directory.four_word_category) {
      findings_.at(in_body(category.at), "directory.category-three-words",
                   "category {} starts with a device and a counter set, as in 2019", base::quote(category.name.chars));
    }
  }

  void operator()(const wire::CounterView& counter) {
    const NameId name = check_text(counter.name, {"counter", counter.index, "name"}, Characters::seven_bit);
    check_text(counter.description, {"counter", counter.index, "description"}, Characters::seven_bit);
    if (counter.units) check_text(*counter.units, {"counter", counter.index, "units"}, Characters::identifier);
    check_values(counter);

    const Identity identity{category_, name_of_reference(devices_, counter.device, "device", counter),
                            name_of_reference(sets_, counter.counter_set, "counter set", counter), name};
    const auto [first, is_new] = identities_.emplace(identity, counter.uid);
    if (!is_new && first->second != counter.uid) {
      findings_.at(in_body(counter.name.at + 4, counter.name.chars.size()), "directory.names-unique",
                   "the counters with uids {} and {} are both {}, with the same category, device and set names",
                   first->second, counter.uid, base::quote(counter.name.chars));
    }
    if (counter.max_uid >= counter.uid) {
      spans_.push_back({counter.uid, counter.max_uid, counter.counter_set, counter.name.chars, counter.at, !is_new});
    }
  }

  CounterIndex finish() {
    std::ranges::stable_sort(spans_, {}, &Span::uid);
    auto& counters = index_.counters;
    for (const Span& span : spans_) {
      std::uint16_t uid = span.uid;
      if (!counters.empty() && uid <= counters.back().max_uid) {
        report_overlap(span, counters.back());
        if (span.max_uid <= counters.back().max_uid) continue;
        uid = static_cast<std::uint16_t>(counters.back().max_uid + 1);
      }
      counters.push_back({uid, span.max_uid, span.counter_set, std::string(span.name.substr(0, 256))});
    }
    return std::move(index_);
  }

 private:
  using NameId = std::uint32_t;  // equal strings have equal ids; 0 stands for no device or set
  using Identity = std::array<NameId, 4>;
  using NamesByUid = boost::unordered_flat_map<std::uint16_t, NameId>;

  struct Owner {
    std::string_view record;
    std::uint32_t index;
    std::string_view field;
  };
  struct Scanned {
    NameId id;
    bool seven_bit;
    bool identifier;
  };
  struct Span {
    std::uint16_t uid, max_uid, counter_set;
    std::string_view name;
    std::uint32_t at;
    bool repeats_name;
  };

  // A string that many offsets lead to is scanned once, so the cost follows the packet's size.
  Scanned scan(const wire::Text& text) {
    const auto [found, is_new] = scanned_.try_emplace(text.at);
    if (!is_new) return found->second;
    scanned_size_ += text.chars.size();
    if (scanned_size_ > wire::max_directory_text) {
      throw LimitExceeded(describe(wire::DecodeError{wire::Problem::too_much_text, 0, "strings"}));
    }
    const NameId id = ids_.try_emplace(text.chars, static_cast<NameId>(ids_.size() + 1)).first->second;
    return found->second = {id, wire::is_seven_bit(text.chars), wire::is_identifier(text.chars)};
  }

  NameId check_text(const wire::Text& text, const Owner& owner, Characters allowed) {
    const auto report = [&](RuleId rule, Field field, std::string_view fault) {
      findings_.at(field, rule, "{} {}'s {} {} {}", owner.record, owner.index, owner.field, base::quote(text.chars),
                   fault);
    };
    const Scanned scanned = scan(text);
    const Field characters = in_body(text.at + 4, text.chars.size());
    if (!text.terminated) report("directory.strings-terminated", in_body(text.at), "has no NUL within its length");
    if (!is_padded(body_, text)) {
      report("directory.strings-padded", in_body(end_of(text), padded_end_of(text) - end_of(text)),
             "is not padded with zeros");
    }
    if (!scanned.seven_bit) {
      report("directory.characters-allowed", characters, "is not 7-bit text");
    } else if (allowed == Characters::identifier && !scanned.identifier) {
      report("directory.characters-allowed", characters, "has a character other than a letter, a digit or _");
    }
    return scanned.id;
  }

  void check_values(const wire::CounterView& counter) {
    const auto report = [&](RuleId rule, Field field, std::string_view what, auto value) {
      findings_.at(field, rule, "counter {} (uid {}) has {} {}", base::quote(counter.name.chars), counter.uid, what,
                   value);
    };
    if (counter.max_uid < counter.uid)
      report("directory.uid-range-ordered", in_body(counter.at), "max_uid", counter.max_uid);
    if (counter.counter_class > wire::CounterClass::absolute) {
      report("directory.class-known", in_body(counter.at + 8), "class", std::to_underlying(counter.counter_class));
    }
    if (counter.interpolation > wire::Interpolation::step) {
      report("directory.interpolation-known", in_body(counter.at + 8), "interpolation",
             std::to_underlying(counter.interpolation));
    }
    if (!std::isfinite(counter.multiplier) || counter.multiplier == 0) {
      report("directory.multiplier-usable", in_body(counter.at + 12, 8), "the multiplier", counter.multiplier);
    }
  }

  NameId name_of_reference(const NamesByUid& names, std::uint16_t uid, std::string_view kind,
                           const wire::CounterView& counter) {
    if (uid == 0) return 0;
    if (const auto found = names.find(uid); found != names.end()) return found->second;
    findings_.at(in_body(counter.at + 4), "directory.references-exist",
                 "counter {} (uid {}) names {} {}, which is not in the directory", base::quote(counter.name.chars),
                 counter.uid, kind, uid);
    return ~NameId{uid};
  }

  void report_overlap(const Span& span, const CounterIndex::Entry& earlier) {
    const bool per_core =
        span.repeats_name && span.uid == earlier.uid && span.max_uid == earlier.max_uid && span.max_uid > span.uid;
    layouts_.repeated_counter_records |= per_core;
    findings_.at(in_body(span.at), "directory.uids-unique", "counter {} (uids {} to {}) overlaps {} (uids {} to {}){}",
                 base::quote(span.name), span.uid, span.max_uid, base::quote(earlier.name), earlier.uid,
                 earlier.max_uid, per_core ? ": its record is repeated for each core, as in 2019" : "");
  }

  const wire::Reader& body_;
  Findings& findings_;
  Layouts& layouts_;
  CounterIndex index_;
  NameId category_ = 0;
  NamesByUid devices_;
  NamesByUid sets_;
  std::vector<Span> spans_;
  boost::unordered_flat_map<Identity, std::uint16_t> identities_;
  boost::unordered_flat_map<std::uint32_t, Scanned> scanned_;
  boost::unordered_flat_map<std::string_view, NameId> ids_;
  std::size_t scanned_size_ = 0;
};

}  // namespace

std::optional<CounterIndex> check_directory(const wire::Frame& frame, Findings& findings, Layouts& layouts) {
  const auto view = wire::DirectoryView::open(frame.body(), frame.order);
  // Bounds come first: what a wrong offset happens to lead to is not worth a finding of its own.
  const auto in_bounds = view ? view->visit([](const auto&) {}) : std::unexpected(view.error());
  if (!in_bounds) {
    const bool too_many = in_bounds.error().problem == wire::Problem::too_many_counters;
    findings.unreadable(too_many ? RuleId("directory.uids-unique") : RuleId("directory.offset-in-bounds"),
                        in_bounds.error());
  }
  if (view && view->layout().old_offsets) {
    findings.at(in_body(0, wire::directory_size::header), "directory.offsets-current",
                "a table with entries has offset 0: the offsets count from the end of the header, as in 2019");
  }
  if (view) layouts.directory = view->layout();
  if (!in_bounds) return std::nullopt;

  DirectoryCheck check(view->reader(), findings, layouts);
  return view->visit(check) ? std::optional(check.finish()) : std::nullopt;
}

}  // namespace pipespec::rules
