#include "rules/growth_watch.h"

#include <algorithm>

namespace pipespec::rules {
namespace {

using conversation::Resource;

constexpr std::int64_t mebibyte = 1 << 20;

// Over what the control copy holds. Past `budget`, growth that lasts is a fault. Past `ceiling`, it need not last long.
struct Allowance {
  std::string_view name;
  std::int64_t noise, budget, ceiling;
};

constexpr Allowance allowance_for(Resource resource) {
  constexpr Allowance table[] = {
      // An allocator takes 128 KiB at a time. Arm NN and our library add under 2 MiB in any case.
      {"memory", 48 << 10, 16 * mebibyte, 512 * mebibyte},
      // A thread that is never joined keeps 8 MiB of it. The allocator takes 64 MiB for each thread that is alive.
      {"address space", mebibyte, 512 * mebibyte, 16384 * mebibyte},
      {"threads", 1, 16, 512},
      {"descriptors", 1, 16, 512},
  };
  return table[std::to_underlying(resource)];
}

// A queue of a fixed size takes its memory as the traffic first passes through it, so that much more is allowed.
constexpr std::int64_t largest_queue = 16 * mebibyte;
// AddressSanitizer maps this much, and holds freed memory back on purpose.
constexpr std::int64_t sanitizers_address_space = std::int64_t{1} << 40;
// In seconds: time for a queue or a cache to fill, and what is enough past the ceiling.
constexpr double lasting = 7;
constexpr double brief = 1;

std::string amount_text(Resource resource, std::int64_t amount) {
  if (resource >= Resource::threads) return std::to_string(amount);
  return fmt::format("{:.1f} MiB", static_cast<double>(amount) / mebibyte);
}

}  // namespace

bool has_grown(const conversation::Holdings& earlier, const conversation::Holdings& later, double share) {
  return std::ranges::any_of(conversation::all_resources, [&](Resource resource) {
    const Allowance allowance = allowance_for(resource);
    return later.of(resource) - earlier.of(resource) >=
           std::max(allowance.noise, static_cast<std::int64_t>(share * static_cast<double>(allowance.budget)));
  });
}

// For how long it has been above `floor`, if it reached new heights in each quarter of those samples. Else 0: one step
// up is no trend, and nor is a rise and fall.
double GrowthWatch::rising_for(Resource resource, std::int64_t floor) const {
  constexpr std::int64_t least_share = 25;  // a quarter adds at least one part in so many, or growth is levelling off
  constexpr double quarter_ends[] = {0.25, 0.5, 0.85, 1};  // the last is short, so that a recent end of growth shows
  const auto amount = [&](const Point& point) { return point.held.of(resource); };
  const auto below =
      std::find_if(points_.rbegin(), points_.rend() - 1, [&](const Point& one) { return amount(one) <= floor; });
  const std::span<const Point> rise(below.base() - 1, points_.end());
  const std::int64_t step = std::max<std::int64_t>((amount(rise.back()) - amount(rise.front())) / least_share, 1);
  std::int64_t height = amount(rise.front());
  std::size_t next = 0;
  for (const double end : quarter_ends) {
    const std::int64_t before = height;
    for (; static_cast<double>(next) <= end * static_cast<double>(rise.size() - 1); ++next)
      height = std::max(height, amount(rise[next]));
    if (height - before < step) return 0;
  }
  return rise.back().age - rise.front().age;
}

void GrowthWatch::on_sample(double age, const conversation::Holdings& held, const conversation::Baseline& baseline,
                            std::int64_t traffic, Findings& findings) {
  constexpr std::size_t most_points = 512;
  if (points_.size() > 1 && points_.back().age - points_[points_.size() - 2].age < spacing_) points_.pop_back();
  points_.push_back({age, held});
  if (points_.size() > most_points) {
    spacing_ = 2 * age / most_points;
    std::erase_if(points_, [index = 0](const Point&) mutable { return index++ % 2 == 1; });
  }

  undecided_.clear();
  seconds_to_budget_.reset();
  const double watched = in_seconds(baseline.watched);
  for (const Resource resource : conversation::all_resources) {
    const Allowance allowance = allowance_for(resource);
    // What grows by itself may have got further in this copy than in the control.
    const std::int64_t own = baseline.peak.of(resource) + (2 * baseline.growth.of(resource));
    const std::int64_t excess = held.of(resource) - own;
    const double rising = excess > allowance.noise ? rising_for(resource, own) : 0;
    if (rising < brief || findings.has("survival.growth-bounded")) continue;
    const std::string account =
        fmt::format("the program's {} grew to {} over {:.1f} s, with no sign of levelling off; left alone, it holds {}",
                    allowance.name, amount_text(resource, held.of(resource)), rising,
                    amount_text(resource, baseline.peak.of(resource)));
    const std::int64_t budget =
        allowance.budget + (resource == Resource::memory ? std::min(traffic, largest_queue) : 0);
    if (resource < Resource::threads && held.of(Resource::address_space) > sanitizers_address_space) {
      undecided_ = "the program seems to be built with a sanitizer, which holds on to freed memory";
    } else if (watched >= age - (rising / 2) &&
               (excess > allowance.ceiling || (excess > budget && rising >= lasting))) {
      findings.report("survival.growth-bounded", account);
    } else {
      const double left = rising * static_cast<double>(budget - excess) / static_cast<double>(excess);
      seconds_to_budget_ = std::min(left, seconds_to_budget_.value_or(left));
      if (rising >= lasting && excess > allowance.budget / 4)
        undecided_ =
            account +
            (excess > budget ? "; but the control copy was not watched for as long" : "; that is within the budget") +
            ", and a longer --soak presses further";
    }
  }
}

void GrowthWatch::finish(Findings& findings) const {
  if (!undecided_.empty()) findings.leave_unchecked("survival.growth-bounded", undecided_);
}

}  // namespace pipespec::rules
