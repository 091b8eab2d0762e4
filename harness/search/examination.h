// Takes one failing script to its cause: shrinks it, finds what in it matters, and confirms it on a fresh program.
#pragma once

#include <mutex>
#include <set>
#include <stop_token>

#include "search/cause.h"
#include "search/edits.h"

namespace pipespec::search {

// The same small scripts come up in every examination. Any thread may call any method.
class PassedScripts {
 public:
  void add(std::string key);
  bool has(const std::string& key) const;

 private:
  mutable std::mutex mutex_;
  std::set<std::string> keys_;
};

struct Laboratory {
  Converse converse;
  const Side& side;
  const KnownCauses& known;
  PassedScripts& passed;
  double haste = 1;
  std::size_t width = 1;  // conversations at a time
  std::stop_token stop_shrinking;
  std::stop_token stop;
};

// The last of `scripts` broke the finding's rule once, and the others are likely parts of it. When it is stopped it
// returns what it has. Returns nothing if a known cause turns out to explain the failure.
std::optional<Cause> examine(const rules::Finding& finding, const Edits& scripts, const Laboratory& laboratory);

}  // namespace pipespec::search
