#include <bit>
#include <boost/container_hash/hash.hpp>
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
    const Name name = check_text(device.name, {"device", device.index, "name"}, Characters::seven_bit);
    if (!devices_.emplace(device.uid, name).second) {
      findings_.at(high_half(device.at), "directory.device-uids-unique",
                   "device {} ({}) has uid {}, as an earlier one does", device.index, base::quote(device.name.chars),
                   device.uid);
    }
  }

  void operator()(const wire::CounterSetView& set) {
    const Name name = check_text(set.name, {"counter set", set.index, "name"}, Characters::identifier);
    if (set.count == 0) empty_sets_.emplace(set.uid, set.at);
    if (set.uid != 0) index_.set_limits.emplace(set.uid, set.count);
    if (!sets_.emplace(set.uid, name).second) {
      findings_.at(high_half(set.at), "directory.set-uids-unique",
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
    const Name name = check_text(counter.name, {"counter", counter.index, "name"}, Characters::seven_bit);
    const Name description =
        check_text(counter.description, {"counter", counter.index, "description"}, Characters::seven_bit);
    // To gatord, no units and empty units are the same.
    const bool has_units = counter.units && !counter.units->chars.empty();
    const Name units = counter.units
                           ? check_text(*counter.units, {"counter", counter.index, "units"}, Characters::identifier)
                           : Name{};
    check_values(counter);

    const Names names{
        category_, name_of_reference(devices_, counter.device, high_half(counter.at + 4), "device", counter),
        name_of_reference(sets_, counter.counter_set, low_half(counter.at + 4), "counter set", counter), name};
    const std::uint64_t identity = identity_of(names);
    const auto [first, is_new] = identities_.emplace(identity, counter.uid);
    if (!is_new && first->second != counter.uid) {
      findings_.at(characters_of(counter.name), "directory.names-unique",
                   "the counters with uids {} and {} are both {}, with the same category, device and set names",
                   first->second, counter.uid, base::quote(counter.name.chars));
    }
    if (is_new) check_name_in_gatord(counter, names);
    if (const auto empty = empty_sets_.find(counter.counter_set);
        counter.counter_set != 0 && empty != empty_sets_.end()) {
      findings_.at(low_half(empty->second), "directory.set-count-usable",
                   "counter {} is in the set {}, whose count is 0", base::quote(name.chars),
                   base::quote(names.set.chars));
    }
    if (counter.max_uid < counter.uid) return;

    const auto property = [](std::uint64_t value, Field field) {
      return CounterIndex::Property{value, static_cast<std::uint32_t>(field.at - wire::header_size),
                                    static_cast<std::uint32_t>(field.size)};
    };
    spans_.push_back(
        {{.uid = counter.uid,
          .max_uid = counter.max_uid,
          .counter_set = counter.counter_set,
          .name = std::string(counter.name.chars.substr(0, longest_name)),
          .at = counter.at,
          .identity = identity,
          .properties = {property(std::to_underlying(counter.counter_class), high_half(counter.at + 8)),
                         property(std::to_underlying(counter.interpolation), low_half(counter.at + 8)),
                         property(std::bit_cast<std::uint64_t>(counter.multiplier), in_body(counter.at + 12, 8)),
                         property(description.hash, characters_of(counter.description)),
                         has_units ? property(units.hash, characters_of(*counter.units))
                                   : property(0, in_body(counter.at + 28))}},
         !is_new});
  }

  CounterIndex finish() {
    std::ranges::stable_sort(spans_, {}, &Span::uid);
    auto& counters = index_.counters;
    for (Span& span : spans_) {
      if (!counters.empty() && span.uid <= counters.back().max_uid) {
        report_overlap(span, counters.back());
        if (span.max_uid <= counters.back().max_uid) continue;
        span.uid = static_cast<std::uint16_t>(counters.back().max_uid + 1);
      }
      counters.push_back(std::move(static_cast<CounterIndex::Entry&>(span)));
    }
    return std::move(index_);
  }

 private:
  // Of a longer name, only the hash is used: many counters may share it, so copies would cost their product.
  static constexpr std::size_t longest_name = 256;

  struct Name {
    std::uint64_t hash = 0;  // 0 stands for no device or set
    std::string_view chars{};
  };
  struct Names {
    Name category, device, set, counter;
  };
  using NamesByUid = boost::unordered_flat_map<std::uint16_t, Name>;

  struct Owner {
    std::string_view record;
    std::uint32_t index;
    std::string_view field;
  };
  struct Scanned {
    std::uint64_t hash;
    bool seven_bit;
    bool identifier;
  };
  struct Span : CounterIndex::Entry {
    bool repeats_name;
  };
  struct NameOwner {
    std::uint64_t identity;
    std::uint16_t uid;
  };

  static Field characters_of(const wire::Text& text) { return in_body(text.at + 4, text.chars.size()); }
  Field high_half(std::uint64_t word) const { return in_body(word + (body_.order() == ByteOrder::little ? 2 : 0), 2); }
  Field low_half(std::uint64_t word) const { return in_body(word + (body_.order() == ByteOrder::little ? 0 : 2), 2); }

  static std::uint64_t identity_of(const Names& names) {
    return boost::hash_value(std::array{names.category.hash, names.device.hash, names.set.hash, names.counter.hash});
  }

  // gatord offers a counter under one joined name. The counters of a set share the set's, and are told apart by number.
  void check_name_in_gatord(const wire::CounterView& counter, Names names) {
    const bool in_set = counter.counter_set != 0;
    if (in_set) names.counter = {1, "cnt0"};
    joined_ = "ArmNN";
    for (const Name& part : {names.category, names.device, names.set, names.counter}) {
      if (part.chars.size() > longest_name) return;
      if (part.hash != 0) (joined_ += '_') += part.chars;
    }
    std::ranges::replace_if(joined_, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }, '_');
    const NameOwner owner{identity_of(names), counter.uid};
    const NameOwner first = gatord_names_.emplace(std::hash<std::string>()(joined_), owner).first->second;
    if (first.identity == owner.identity || findings_.has("directory.references-exist")) return;
    findings_.at(characters_of(counter.name), "directory.names-distinct",
                 "the counters with uids {} and {} are both {} to gatord", first.uid, counter.uid,
                 base::quote(joined_));
  }

  // A string that many offsets lead to is scanned once, so the cost follows the packet's size.
  Scanned scan(const wire::Text& text) {
    const auto [found, is_new] = scanned_.try_emplace(text.at);
    if (!is_new) return found->second;
    scanned_size_ += text.chars.size();
    if (scanned_size_ > wire::max_directory_text) {
      throw LimitExceeded(describe(wire::DecodeError{wire::Problem::too_much_text, 0, "strings"}));
    }
    return found->second = {std::hash<std::string_view>()(text.chars) | 1, wire::is_seven_bit(text.chars),
                            wire::is_identifier(text.chars)};
  }

  Name check_text(const wire::Text& text, const Owner& owner, Characters allowed) {
    const auto report = [&](RuleId rule, Field field, std::string_view fault) {
      findings_.at(field, rule, "{} {}'s {} {} {}", owner.record, owner.index, owner.field, base::quote(text.chars),
                   fault);
    };
    const Scanned scanned = scan(text);
    const Field characters = characters_of(text);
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
    return {scanned.hash, text.chars};
  }

  void check_values(const wire::CounterView& counter) {
    const auto report = [&](RuleId rule, Field field, std::string_view what, auto value) {
      findings_.at(field, rule, "counter {} (uid {}) has {} {}", base::quote(counter.name.chars), counter.uid, what,
                   value);
    };
    if (counter.max_uid < counter.uid)
      report("directory.uid-range-ordered", high_half(counter.at), "max_uid", counter.max_uid);
    if (counter.counter_class > wire::CounterClass::absolute) {
      report("directory.class-known", high_half(counter.at + 8), "class", std::to_underlying(counter.counter_class));
    }
    if (counter.interpolation > wire::Interpolation::step) {
      const bool absolute = counter.counter_class == wire::CounterClass::absolute;
      report(absolute ? RuleId("directory.absolute-interpolation-known") : RuleId("directory.interpolation-known"),
             low_half(counter.at + 8), "interpolation", std::to_underlying(counter.interpolation));
    }
    if (!std::isfinite(counter.multiplier) || counter.multiplier == 0) {
      report("directory.multiplier-usable", in_body(counter.at + 12, 8), "the multiplier", counter.multiplier);
    }
  }

  Name name_of_reference(const NamesByUid& names, std::uint16_t uid, Field field, std::string_view kind,
                         const wire::CounterView& counter) {
    if (uid == 0) return {};
    if (const auto found = names.find(uid); found != names.end()) return found->second;
    findings_.at(field, "directory.references-exist", "counter {} (uid {}) names {} {}, which is not in the directory",
                 base::quote(counter.name.chars), counter.uid, kind, uid);
    return {uid};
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
  Name category_;
  NamesByUid devices_;
  NamesByUid sets_;
  std::vector<Span> spans_;
  boost::unordered_flat_map<std::uint64_t, std::uint16_t> identities_;
  boost::unordered_flat_map<std::uint64_t, NameOwner> gatord_names_;
  boost::unordered_flat_map<std::uint16_t, std::uint32_t> empty_sets_;  // where their records are
  std::string joined_;
  boost::unordered_flat_map<std::uint32_t, Scanned> scanned_;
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
