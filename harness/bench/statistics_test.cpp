#include "bench/statistics.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace pipespec::bench {
namespace {

TEST(Statistics, QuantilesInterpolate) {
  const std::vector<double> times{40, 10, 30, 20};
  EXPECT_DOUBLE_EQ(median(times), 25);
  EXPECT_DOUBLE_EQ(quantile_of(times, 0.25), 17.5);
  EXPECT_DOUBLE_EQ(quantile_of(times, 1), 40);
  EXPECT_DOUBLE_EQ(median(std::vector{7.0}), 7);
}

// Nothing is trimmed from three values. Tables give t = 4.303 for two degrees of freedom at 95%.
TEST(Statistics, ThreePairsGiveStudentsInterval) {
  const auto change = paired_change(std::vector{1.0, 1.0, 1.0}, std::vector{1.0, std::exp(0.1), std::exp(0.2)}, 0.05);
  EXPECT_NEAR(std::log1p(change->estimate), 0.1, 1e-9);
  EXPECT_NEAR(std::log1p(change->high), 0.1 + (4.303 * 0.1 / std::sqrt(3)), 1e-4);
  EXPECT_NEAR(std::log1p(change->low), 0.1 - (4.303 * 0.1 / std::sqrt(3)), 1e-4);
}

TEST(Statistics, TwoTimesAreTooFew) {
  const std::vector two{1.0, 1.1};
  EXPECT_FALSE(paired_change(two, two, 0.05));
  EXPECT_FALSE(unpaired_change(std::vector{1.0, 1.0, 1.0}, two, 0.05));
}

TEST(Statistics, TimesWithoutSpreadGiveAPoint) {
  const auto change = unpaired_change(std::vector(5, 2.0), std::vector(9, 3.0), 0.01);
  EXPECT_NEAR(change->low, 0.5, 1e-9);
  EXPECT_NEAR(change->high, 0.5, 1e-9);
}

TEST(Statistics, IntervalsMissAsOftenAsTheySayDespiteSpikes) {
  std::mt19937 random(1);
  const auto draw = [&](double centre) {
    std::vector<double> times(20);
    for (double& time : times)
      time = centre * std::lognormal_distribution(0.0, 0.03)(random) * (random() % 25 == 0 ? 3 : 1);
    return times;
  };
  for (const auto change_of : {paired_change, unpaired_change}) {
    int misses = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      const auto change = change_of(draw(100), draw(105), 0.05);
      misses += static_cast<int>(change->low > 0.05 || change->high < 0.05);
    }
    EXPECT_GT(misses, 25);
    EXPECT_LT(misses, 75);
  }
}

}  // namespace
}  // namespace pipespec::bench
