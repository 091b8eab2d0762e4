// What a directory may change of the one before it. gatord knows a counter by its names, and not by its uid.
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/text.h"
#include "rules/packet_checks.h"

namespace pipespec::rules {
namespace {

void compare_counter(const CounterIndex::Entry& before, const CounterIndex::Entry& now, Findings& findings) {
  const Field uids = in_body(now.at);
  if (now.max_uid - now.uid < before.max_uid - before.uid) {
    findings.at(uids, "directory.counters-stay", "counter {} had {} in the last directory, and has {} in this one",
                base::quote(now.name), base::counted(before.max_uid - before.uid + 1U, "core"),
                now.max_uid - now.uid + 1);
  } else if (now.uid != before.uid) {
    findings.at(uids, "directory.uids-stay", "counter {} had uid {} in the last directory, and has {} in this one",
                base::quote(now.name), before.uid, now.uid);
  }
  for (std::size_t index = 0; index < now.properties.size(); ++index) {
    const CounterIndex::Property& property = now.properties[index];
    if (property.value == before.properties[index].value) continue;
    findings.at(in_body(property.at, property.size), "directory.counters-unchanged",
                "the {} of counter {} (uid {}) is not what it was in the last directory",
                CounterIndex::property_names[index], base::quote(now.name), now.uid);
  }
}

}  // namespace

void check_later_directory(const CounterIndex& before, const CounterIndex& now, Findings& findings) {
  // Most clients repeat one directory, which needs no look-up. That also keeps apart two counters with one name.
  if (std::ranges::equal(before.counters, now.counters, {}, &CounterIndex::Entry::identity,
                         &CounterIndex::Entry::identity)) {
    for (std::size_t index = 0; index < now.counters.size(); ++index)
      compare_counter(before.counters[index], now.counters[index], findings);
    return;
  }
  boost::unordered_flat_map<std::uint64_t, const CounterIndex::Entry*> by_identity;
  for (const CounterIndex::Entry& counter : now.counters) by_identity.emplace(counter.identity, &counter);
  for (const CounterIndex::Entry& counter : before.counters) {
    if (const auto same = by_identity.find(counter.identity); same != by_identity.end()) {
      compare_counter(counter, *same->second, findings);
    } else {
      findings.at(type_word, "directory.counters-stay",
                  "counter {} (uid {}) was in the last directory, and is not in this one under the same names",
                  base::quote(counter.name), counter.uid);
    }
  }
}

}  // namespace pipespec::rules
