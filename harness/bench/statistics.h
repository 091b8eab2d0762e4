// Confidence intervals for a change in time. They rest on the 20% trimmed mean of logarithms (Tukey and McLaughlin for
// pairs, Yuen for two samples), so a run that was disturbed moves neither the estimate nor its interval.
#pragma once

#include <optional>
#include <span>

namespace pipespec::bench {

// New over base, less one: 0.05 is 5% slower.
struct Change {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

// What aggregates tell of the repetitions that they stand for.
struct Spread {
  double mean = 0;
  double deviation = 0;
  std::size_t count = 0;
};

inline constexpr std::size_t min_samples = 3;

// `times` must not be empty.
double quantile_of(std::span<const double> times, double share);
inline double median(std::span<const double> times) { return quantile_of(times, 0.5); }

// `risk` is the chance that the true change lies outside the interval. Empty with fewer than min_samples times a side.
std::optional<Change> paired_change(std::span<const double> base, std::span<const double> changed, double risk);
std::optional<Change> unpaired_change(std::span<const double> base, std::span<const double> changed, double risk);

// `times` must not be empty.
Spread spread_of(std::span<const double> times);
// Welch's interval, since nothing can be trimmed.
std::optional<Change> unpaired_change(const Spread& base, const Spread& changed, double risk);

}  // namespace pipespec::bench
