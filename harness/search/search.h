// Holds generated conversations with a client, steers them away from the causes that it knows, and examines the rest.
#pragma once

#include "search/examination.h"

namespace pipespec::search {

struct SearchOptions {
  std::uint64_t seed = 0;
  Duration duration = std::chrono::seconds(60);
  // If it is not 0, no more than this many are generated.
  std::uint64_t conversations = 0;
  std::size_t jobs = 16;  // conversations mostly wait, so this does not follow the number of cores
  rules::Settings settings{};
};

struct SearchTally {
  std::uint64_t judged = 0;      // generated conversations that passed or failed
  std::uint64_t unjudged = 0;    // those that were inconclusive
  std::string reason;            // why the last of those was
  std::uint64_t shrinking = 0;   // conversations held to examine failures
  std::uint64_t unexamined = 0;  // failures that look like a reported one, with no time left to make sure
  std::optional<wire::Metadata> client;
  bool interrupted = false;
};

struct SearchListener {
  // `replaced` names the earlier causes that this one shows better.
  std::function<void(const Cause&, std::span<const std::string> replaced)> on_cause;
  std::function<void(const SearchTally&)> on_progress{};
};

// The listener is called on one thread at a time. Requests the cancellation at the end, to stop what is still starting.
// Throws what `converse` or the listener throws, after it has passed on all that it had found.
SearchTally search_client(const Converse& converse, const SearchOptions& options, const SearchListener& listener,
                          const base::Cancellation& cancellation);

}  // namespace pipespec::search
