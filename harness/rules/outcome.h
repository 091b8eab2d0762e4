// What came of running one script against one client.
#pragma once

#include "conversation/verdict.h"
#include "rules/finding.h"
#include "wire/metadata.h"
#include "wire/timeline_directory.h"

namespace pipespec::rules {

// One line of a conversation, for a person to read. A run of the client's packets has one line for each type.
struct Exchanged {
  Duration time;  // since the first line
  wire::Sender sender;
  std::string what;
  std::uint64_t count = 1;
  std::uint64_t first_packet = 0;  // the client's packets are numbered as in a Place; other lines have 0
  ByteVector start;                // the first bytes of the first packet
};

// Why a run has no verdict when only our own lateness excuses a finding. Another run may have one.
inline constexpr std::string_view held_up_reason =
    "pipespec was held up, which may explain what went missing; the machine is too busy";

struct Outcome {
  conversation::Verdict verdict = conversation::Verdict::pass;
  std::string reason;  // for skip and inconclusive
  std::vector<Finding> findings;
  std::optional<wire::Metadata> client;
  std::vector<Exchanged> exchange;
  std::vector<Unchecked> unchecked;
  std::optional<wire::TimelineDirectory> declarations;  // the last that was read, which lays out the messages
};

}  // namespace pipespec::rules
