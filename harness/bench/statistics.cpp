#include "bench/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <vector>

namespace pipespec::bench {
namespace {

struct Estimate {
  double value;
  double variance;  // of the value
  double freedom;
};

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double sum_of_squared_deviations(std::span<const double> values) {
  const double centre = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return squares;
}

Estimate trimmed_mean_of_logs(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  std::ranges::sort(values);
  const std::size_t cut = values.size() / 5;
  const auto kept = std::span(values).subspan(cut, values.size() - (2 * cut));
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  const auto count = static_cast<double>(kept.size());
  return {mean_of(kept), sum_of_squared_deviations(values) / (count * (count - 1)), count - 1};
}

Change interval_around(const Estimate& mean, double risk) {
  const double margin =
      quantile(complement(boost::math::students_t(mean.freedom), risk / 2)) * std::sqrt(mean.variance);
  return {std::expm1(mean.value), std::expm1(mean.value - margin), std::expm1(mean.value + margin)};
}

Change interval_between(const Estimate& before, const Estimate& after, double risk) {
  const double variance = before.variance + after.variance;
  const double share = variance > 0 ? before.variance / variance : 1;
  const double freedom = 1 / ((share * share / before.freedom) + ((1 - share) * (1 - share) / after.freedom));
  return interval_around({after.value - before.value, variance, freedom}, risk);
}

}  // namespace

double quantile_of(std::span<const double> times, double share) {
  std::vector<double> sorted(times.begin(), times.end());
  std::ranges::sort(sorted);
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - std::floor(place));
}

std::optional<Change> paired_change(std::span<const double> base, std::span<const double> changed, double risk) {
  std::vector<double> ratios(std::min(base.size(), changed.size()));
  if (ratios.size() < min_samples) return std::nullopt;
  for (std::size_t pair = 0; pair < ratios.size(); ++pair) ratios[pair] = changed[pair] / base[pair];
  return interval_around(trimmed_mean_of_logs(std::move(ratios)), risk);
}

std::optional<Change> unpaired_change(std::span<const double> base, std::span<const double> changed, double risk) {
  if (std::min(base.size(), changed.size()) < min_samples) return std::nullopt;
  return interval_between(trimmed_mean_of_logs({base.begin(), base.end()}),
                          trimmed_mean_of_logs({changed.begin(), changed.end()}), risk);
}

Spread spread_of(std::span<const double> times) {
  const double squares = sum_of_squared_deviations(times);
  return {mean_of(times), std::sqrt(squares / std::max(static_cast<double>(times.size()) - 1, 1.0)), times.size()};
}

std::optional<Change> unpaired_change(const Spread& base, const Spread& changed, double risk) {
  if (std::min(base.count, changed.count) < min_samples) return std::nullopt;
  const auto log_of_mean = [](const Spread& spread) {
    const auto count = static_cast<double>(spread.count);
    return Estimate{std::log(spread.mean), std::pow(spread.deviation / spread.mean, 2) / count, count - 1};
  };
  return interval_between(log_of_mean(base), log_of_mean(changed), risk);
}

}  // namespace pipespec::bench
