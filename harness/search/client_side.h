// The search as a host: generated moves and the suite's cases, put to a client.
#pragma once

#include "host/session.h"
#include "search/side.h"

namespace pipespec::search {

class ClientSide final : public Side {
 public:
  rules::Outcome meet(const Converse& converse) override;
  Plan plan(std::uint64_t seed, std::uint64_t number) const override;
  std::expected<Acts, std::size_t> acts_of(const script::Commands& commands) const override;
  script::Tree script_of(script::Commands commands) const override;
  script::Commands stand_ins(const script::Command& one) const override;
  script::Commands other_kinds(const script::Command& one) const override;
  script::Commands start_over() const override;

 private:
  rules::Status client_;  // its byte order, its limits and its directory
};

// Holds a session to the terms, which must outlive it.
host::Observer observer_for(const Terms& terms);

}  // namespace pipespec::search
