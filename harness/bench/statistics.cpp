#include "bench/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <vector>

namespace pipespec::bench {
namespace {

struct TrimmedMean {
  double value;
  double variance;  // of the value
  double freedom;
};

TrimmedMean trimmed_mean_of_logs(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  std::ranges::sort(values);
  const std::size_t cut = values.size() / 5;
  const auto kept = std::span(values).subspan(cut, values.size() - (2 * cut));
  const auto mean = [](std::span<const double> all) {
    return std::reduce(all.begin(), all.end()) / static_cast<double>(all.size());
  };
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  const auto count = static_cast<double>(kept.size());
  return {mean(kept), squares / (count * (count - 1)), count - 1};
}

Change interval_around(const TrimmedMean& mean, double risk) {
  const double margin =
      quantile(complement(boost::math::students_t(mean.freedom), risk / 2)) * std::sqrt(mean.variance);
  return {std::expm1(mean.value), std::expm1(mean.value - margin), std::expm1(mean.value + margin)};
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
  const TrimmedMean before = trimmed_mean_of_logs({base.begin(), base.end()});
  const TrimmedMean after = trimmed_mean_of_logs({changed.begin(), changed.end()});
  const double variance = before.variance + after.variance;
  const double share = variance > 0 ? before.variance / variance : 1;
  const double freedom = 1 / ((share * share / before.freedom) + ((1 - share) * (1 - share) / after.freedom));
  return interval_around({after.value - before.value, variance, freedom}, risk);
}

}  // namespace pipespec::bench
