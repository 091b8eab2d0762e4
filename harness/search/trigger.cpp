#include "search/trigger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace pipespec::search {
namespace {

enum class Manners : std::uint8_t { legal, hostile };

struct TraitRow {
  Trait trait;
  std::string_view word;  // in a name; known-failures files depend on these
  std::string_view theme{};
  Manners manners = Manners::legal;
  Traits only_without = 0;  // beside one of these it is a side effect, and no part of a trigger
};

constexpr std::string_view in_pieces = "a packet arrives in pieces";
constexpr std::string_view gone = "the host goes away";
constexpr std::string_view flooded = "packets arrive again and again";

std::span<const TraitRow> trait_rows() {
  using enum Trait;
  using enum Manners;
  constexpr Traits long_list = traits(many_uids, oversized);
  constexpr Traits has_a_body = traits(split_header, split_body, unfinished, oversized, selection, job_selection);
  static constexpr TraitRow rows[] = {
      {split_header, "split-header", in_pieces},
      {split_body, "split-body", in_pieces, legal, traits(split_header)},
      {unfinished, "unfinished", in_pieces, hostile},
      {oversized, "oversized", "a packet is longer than the max data length", hostile},
      {filled, "filled", "a packet has a body that is not needed", legal, has_a_body},
      {malformed, "malformed", "a selection is malformed", hostile, traits(oversized)},
      {many_uids, "many-uid", "a selection is long", legal, traits(oversized)},
      {same_uid, "same-uid", "a selection has a uid twice", legal, long_list},
      {uid_65535, "uid-65535", "a selection has an unknown uid", legal, long_list},
      {unknown_uid, "unknown-uid", "a selection has an unknown uid", legal, long_list | traits(uid_65535)},
      {zero_period, "zero-period", "the period is 0"},
      {short_period, "short-period", "the period is short"},
      {long_period, "long-period", "the period is long"},
      {later_counter, "", "", legal, long_list},
      {object_id, ""},
      {before_ack, ""},
      {damaged, "damaged", "a packet is damaged", hostile},
      {large, "large", "a packet is large", legal, traits(damaged, shared, wide_set)},
      {in_set, "counter-set"},
      {wide_set, "wide-counter-set", "a counter set allows very many at once", hostile},
      {shared, "shared-offsets", "a directory shares its offsets", hostile},
      {huge_length, "huge-length", "a header announces a huge body", hostile},
      {request, "request"},
      {ack, "ack"},
      {activation, "activation"},
      {deactivation, "deactivation"},
      {selection, "selection"},
      {job_selection, "job-selection"},
      {unknown_packet, "unknown-packet", "an unknown packet arrives"},
      {client_packet, "client-packet", "a packet arrives that only a client may send", hostile},
      {bad_type, "bad-type", "an unknown packet arrives", hostile},
      {metadata, "metadata"},
      {directory, "directory"},
      {echo, "echo"},
      {capture, "capture"},
      {timeline, "timeline"},
      {packet, "packet", "", legal, packet_kinds},
      {partial_header, "partial-header", in_pieces, hostile},
      {late_ack, "late-ack", "the ack does not come first, or at once", hostile},
      {long_wait, "long-wait"},
      {stall, "stall", "the host stops reading"},
      {hang_up, "hang-up", gone},
      {shut_read, "shut-read", gone},
      {shut_write, "shut-write", gone},
      {reconnect, "reconnect", "the client connects again"},
      {big_endian, "big-endian", "a client is big-endian"},
      {silence, "silence", "a client connects and says nothing"},
      {crowd, "crowd", "very many clients are connected", hostile},
      {client_stall, "stall", "a client stops reading"},
      {leave, "hang-up", "a client goes away"},
      {vanish, "vanish", "a client closes with the host's bytes unread"},
  };
  return rows;
}

std::string label_of(const Act& act) {
  std::vector<std::string_view> words;
  for (const TraitRow& row : trait_rows()) {
    if (act.has(row.trait) && !row.word.empty()) words.push_back(row.word);
  }
  return fmt::to_string(fmt::join(words, "-"));
}

}  // namespace

Trigger::Trigger(Acts acts) : acts_(std::move(acts)) {
  for (Act& act : acts_) {
    const Traits all = act.traits;
    for (const TraitRow& row : trait_rows()) {
      if ((all & row.only_without) != 0) act.traits &= ~traits(row.trait);
    }
  }
}

std::optional<std::size_t> Trigger::found_in(std::span<const Act> acts) const {
  auto wanted = acts_.begin();
  for (auto act = acts.begin(); act != acts.end() && wanted != acts_.end(); ++act) {
    if ((wanted->traits & ~act->traits) != 0) continue;
    if (++wanted == acts_.end()) return act->command;
  }
  return std::nullopt;
}

std::string Trigger::name() const {
  constexpr std::size_t most_labels = 4;  // it is also a file's name
  std::vector<std::string> labels;
  std::vector<std::string> shown;
  for (const Act& act : acts_) {
    const std::string label = label_of(act);
    const auto seen = static_cast<std::size_t>(std::ranges::find(labels, label) - labels.begin());
    if (seen < labels.size()) shown[seen] = "repeated-" + label;
    if (seen < labels.size() || seen == most_labels) continue;
    labels.push_back(label);
    shown.push_back(label);
  }
  return empty() ? "handshake" : fmt::to_string(fmt::join(shown, "+"));
}

bool Trigger::floods() const {
  constexpr std::size_t longest_exchange = 16;  // no capture needs more commands
  return acts_.size() > longest_exchange;
}

std::string_view Trigger::theme() const {
  for (const Act& act : std::views::reverse(acts_)) {
    for (const TraitRow& row : trait_rows()) {
      if (act.has(row.trait) && !row.theme.empty()) return row.theme;
    }
  }
  return floods() ? flooded : "";
}

conversation::Profile Trigger::profile() const {
  const bool hostile = std::ranges::any_of(trait_rows(), [&](const TraitRow& row) {
    return row.manners == Manners::hostile && std::ranges::any_of(acts_, [&](Act act) { return act.has(row.trait); });
  });
  return hostile || floods() ? conversation::Profile::robust : conversation::Profile::core;
}

}  // namespace pipespec::search
