// The search as a host's clients: generated ones, several at a time, and the suite's cases.
#pragma once

#include "search/side.h"

namespace pipespec::search {

class HostSide final : public Side {
 public:
  rules::Outcome meet(const Converse& converse) override;
  Plan plan(std::uint64_t seed, std::uint64_t number) const override;
  script::Tree script_of(script::Commands commands) const override;
  std::expected<Acts, std::size_t> acts_of(const script::Commands& commands) const override;
  script::Commands stand_ins(const script::Command& one) const override;
  script::Commands other_kinds(const script::Command&) const override { return {}; }
  script::Commands start_over() const override { return {script::command("hangup all")}; }
};

}  // namespace pipespec::search
