// Holds generated conversations with a program, steers them away from the causes that it knows, and examines the rest.
#pragma once

#include <limits>

#include "base/cancellation.h"
#include "rules/status.h"
#include "search/cause.h"

namespace pipespec::search {

struct SearchOptions {
  std::uint64_t seed = 0;
  Duration duration = std::chrono::seconds(60);
  std::uint64_t conversations = 0;  // if it is not 0, no more than this many are generated
  std::size_t jobs = 0;             // copies of the program at a time; 0 for as many as the machine bears
  rules::Settings settings{};
  // The most that may ever run at once, as far as is known by now. Called from several threads.
  std::function<std::size_t()> copies_it_bears = [] { return std::numeric_limits<std::size_t>::max(); };
};

struct SearchTally {
  std::uint64_t judged = 0;      // generated conversations that passed or failed
  std::uint64_t unjudged = 0;    // those that were inconclusive
  std::string reason;            // why the last of those was
  std::uint64_t shrinking = 0;   // conversations held to examine failures
  std::uint64_t unexamined = 0;  // failures that may be a reported one, with no time left to make sure
  std::optional<wire::Metadata> client;
  bool interrupted = false;
};

struct SearchListener {
  std::function<void(const Cause&)> on_cause;
  std::function<void(const SearchTally&)> on_progress{};
};

// The listener is called on the caller's thread. Requests the cancellation at the end, to stop what is still starting.
// Throws what `converse` or the listener throws, after it has passed on all that it had found.
SearchTally search(Side& side, const Converse& converse, const SearchOptions& options, const SearchListener& listener,
                   const base::Cancellation& cancellation);

}  // namespace pipespec::search
