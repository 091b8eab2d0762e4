#include "search/copies.h"

#include <algorithm>

namespace pipespec::search {
namespace {

constexpr std::size_t fewest_copies = 16;  // even a crowded machine bears these, since they mostly sleep
// Well inside the shortest wait for an answer, so that a crowded machine does not make a program look silent.
constexpr Duration bearable_delay = std::chrono::milliseconds(100);

}  // namespace

Copies::Copies(std::size_t wanted) : adapts_(wanted == 0), limit_(adapts_ ? fewest_copies : wanted) {}

void Copies::on_start(Duration took) {
  if (!adapts_) return;
  quickest_ = std::min(quickest_, took);
  const bool roomy = took < quickest_ + (quickest_ / 4) + bearable_delay;
  limit_ = std::clamp(roomy ? limit_ + 1 : limit_ - 1, fewest_copies, most);
}

}  // namespace pipespec::search
