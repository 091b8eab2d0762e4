#include "rules/guid_table.h"

#include <gtest/gtest.h>

#include <random>
#include <unordered_map>

namespace pipespec::rules {
namespace {

// Counters from several bases take turns at being the busiest, so the run moves, also back over GUIDs that it has held.
TEST(GuidTable, AgreesWithAMapWhileItsRunMoves) {
  std::mt19937_64 random(1);
  GuidTable table;
  std::unordered_map<wire::Guid, GuidTable::Fingerprint> map;
  const wire::Guid bases[] = {0, wire::Guid{1} << 40, ~wire::Guid{0} - 500, 0, 3000, wire::Guid{1} << 40};
  GuidTable::Fingerprint fingerprint = 0;
  std::size_t length = 50;
  for (wire::Guid next : bases) {
    length *= 3;
    for (std::size_t step = 0; step < length; ++step) {
      const wire::Guid other = random() % 2 == 0 ? random() : bases[random() % std::size(bases)] + (random() % 4000);
      ASSERT_EQ(table.contains(other), map.contains(other)) << other;
      const wire::Guid guid = random() % 10 == 0 ? other : next++;
      const auto [found, is_new] = map.try_emplace(guid, ++fingerprint);
      ASSERT_EQ(table.declare(guid, fingerprint), is_new ? 0 : found->second) << guid;
    }
    EXPECT_EQ(table.size(), map.size());
  }
  for (const auto& [guid, first] : map) ASSERT_EQ(table.declare(guid, ~0U), first) << guid;
}

}  // namespace
}  // namespace pipespec::rules
