#include "generate/buffer_plan.h"

namespace pipespec::generate {

BufferPlan buffer_plan(Choices& choices) {
  using enum BufferStep::Operation;
  BufferPlan plan{choices.pick<std::size_t>({64, 100, 256, 4096})};
  const auto left_out = [&] { return choices.one_in(3) ? 1 + choices.edgy(plan.packet_size) : 0; };
  // Most steps come in pairs, so that a buffer with one grant at a time also fills up and wraps.
  choices.repeat(30, BufferPlan::max_steps / 2, [&] {
    const std::uint64_t what = choices.up_to(7);
    if (what <= 3) plan.steps.push_back({reserve, 1 + choices.edgy(plan.packet_size)});
    if (what <= 2 || what == 4) plan.steps.push_back({commit, left_out(), choices.up_to(3)});
    if (what >= 5) plan.steps.push_back({read});
    if (what == 5 || what == 6) plan.steps.push_back({release, left_out()});
  });
  return plan;
}

}  // namespace pipespec::generate
