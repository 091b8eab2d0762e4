#include "search/trigger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/outbox.h"
#include "wire/selection.h"

namespace pipespec::search {
namespace {

constexpr std::uint64_t usual_period = 10'000;
constexpr std::uint64_t many_uids = 32;

Act::Kind packet_kind(wire::PacketType type) {
  using enum wire::PacketType;
  switch (type) {
    case directory_request: return Act::Kind::request;
    case ack: return Act::Kind::ack;
    case activate_timeline: return Act::Kind::activation;
    case deactivate_timeline: return Act::Kind::deactivation;
    case periodic_selection: return Act::Kind::selection;
    case job_selection: return Act::Kind::job_selection;
    default: break;
  }
  if (find_kind(type) != nullptr) return Act::Kind::client_packet;
  return is_well_formed(type) ? Act::Kind::unknown_packet : Act::Kind::bad_type;
}

// Lets the host's own outbox make each line's bytes, so that `unknown`, `65535` and `ones:2` are seen to be alike.
class ActReader final : conversation::Link {
 public:
  explicit ActReader(const rules::Status& client) : client_(client) {}

  std::expected<std::vector<Act>, std::size_t> read(const script::Script& script) {
    // The ack and the wait that the parser adds share one line, which no written send does with a wait.
    const auto& steps = script.steps;
    const bool manual = steps.size() < 3 || steps[1].line != steps[2].line ||
                        !std::holds_alternative<script::step::Send>(steps[1].action);
    acked_ = !manual;
    line_ = steps.front().line;
    if (manual) add(Act::Kind::late_ack);
    for (next_step_ = manual ? 1 : 3; next_step_ < steps.size(); ++next_step_) {
      const script::Step& step = steps[next_step_];
      line_ = step.line;
      std::visit(
          [this](const auto& action) {
            if constexpr (requires { this->on(action); }) on(action);
          },
          step.action);
      if (refused_) return std::unexpected(line_);
    }
    return std::move(acts_);
  }

 private:
  struct Block {
    std::size_t first_act;
    std::uint64_t runs;
    bool join = false;
  };

  Time now() const override { return {}; }
  std::optional<std::size_t> write(Bytes bytes) override { return bytes.size(); }
  bool drained() const override { return true; }
  void shut(Direction) override {}

  Act& add(Act::Kind kind) {
    Act& act = acts_.emplace_back(Act{.line = line_});
    act.kinds.set(std::to_underlying(kind));
    act.measures[Act::before_ack] = !acked_;
    return act;
  }

  void on(const script::step::Send& send) {
    refused_ = outbox_.add(send, client_).has_value();
    if (!refused_) outbox_.flush(*this, [this](Bytes bytes) { on_bytes(bytes); });
  }

  // After stray bytes the client reads other packets than the lines name, so one framer follows the whole stream.
  void on_bytes(Bytes bytes) {
    const script::step::Cut cut = cut_;
    const std::uint64_t start = std::exchange(written_, written_ + bytes.size());
    end_write();
    const auto cut_within = [&](std::uint64_t from, std::uint64_t to) {
      from += start;
      to += start;
      const auto within = [&](std::uint64_t at) { return at >= from && at < to; };
      return cut.every != 0 ? within((from + cut.every - 1) / cut.every * cut.every)
                            : std::ranges::any_of(cut.offsets, within);
    };
    const std::size_t held = framer_.partial().size();
    const std::size_t first = acts_.size();
    framer_.feed(bytes);
    while (framer_.next() == wire::Framer::Status::done) on_packet(framer_.frame());
    if (const auto header = framer_.header(); header && (held < wire::header_size || acts_.size() != first)) {
      Act& act = add(packet_kind(header->type));
      act.measures[Act::length] = header->length;
      act.measures[Act::missing_body] = 1;
    } else if (!header && !framer_.partial().empty()) {
      add(Act::Kind::partial_header);
    }
    if (acts_.size() == first) return;
    auto& measures = acts_[first].measures;
    measures[Act::cut_in_header] =
        (held != 0 && held < wire::header_size) || cut_within(1, std::min(bytes.size(), wire::header_size));
    measures[Act::cut_in_body] = held >= wire::header_size || cut_within(wire::header_size, bytes.size());
  }

  void on_packet(const wire::Frame& frame) {
    Act& act = add(packet_kind(frame.header.type));
    act.measures[Act::length] = frame.header.length;
    acked_ = acked_ || act.is(Act::Kind::ack);

    if (act.is(Act::Kind::selection)) measure(wire::decode_periodic_selection(frame.body(), frame.order), act);
    if (act.is(Act::Kind::job_selection)) measure(wire::decode_job_selection(frame.body(), frame.order), act);
  }

  void measure(const auto& selection, Act& act) const {
    act.measures[Act::malformed] = !selection;
    if (!selection || !selection->key) return;
    const std::uint64_t key = *selection->key;
    if (act.is(Act::Kind::selection)) {
      act.measures[Act::zero_period] = key == 0;
      act.measures[Act::short_period] = key != 0 && key < usual_period;
      act.measures[Act::long_period] = key > usual_period ? key : 0;
    } else {
      act.measures[Act::object_id] = key;
    }
    act.measures[Act::uids] = selection->uids.size();
    std::vector<bool> seen(0x10000);
    for (const std::uint16_t uid : selection->uids) {
      const auto* counter = client_.counters ? client_.counters->find(uid) : nullptr;
      std::uint64_t& highest = act.measures[counter != nullptr ? Act::last_counter : Act::unknown_uid];
      highest =
          std::max<std::uint64_t>(highest, counter != nullptr ? counter - client_.counters->counters.data() : uid + 1);
      if (seen[uid]) act.measures[Act::repeated_uid] = 1;
      seen[uid] = true;
    }
  }

  void on(const script::step::Cut& cut) { cut_ = cut; }
  // Joining is no trait: writes in quick succession arrive together anyway.
  void on(script::step::Join) { open_.push_back({acts_.size(), 1, true}); }
  void on(script::step::Repeat repeat) { open_.push_back({acts_.size(), repeat.count}); }
  void on(script::step::End end) {
    // In the middle of a packet each run of a block means something else. Otherwise a copy will do.
    if (Block& block = open_.back(); !framer_.partial().empty() && block.runs > 1) {
      block = {acts_.size(), block.runs - 1};
      next_step_ = end.start;
      return;
    }
    const std::vector<Act> body(acts_.begin() + static_cast<std::ptrdiff_t>(open_.back().first_act), acts_.end());
    for (std::uint64_t run = 1; run < open_.back().runs; ++run) acts_.insert(acts_.end(), body.begin(), body.end());
    open_.pop_back();
    end_write();
  }
  void end_write() {
    if (std::ranges::any_of(open_, &Block::join)) return;
    cut_ = {};
    written_ = 0;
  }
  void on(script::step::Require) {}

  // A short wait only gives a fault time to show. It is no part of the cause.
  void on(script::step::Sleep sleep) {
    if (sleep.duration >= std::chrono::milliseconds(500))
      add(Act::Kind::long_wait).measures[Act::micros] = sleep.duration / std::chrono::microseconds(1);
  }
  void on(script::step::Expect expect) {
    if (expect.what == script::step::Awaited::barrier) on(script::step::Send{wire::PacketType::directory_request, {}});
  }

  void on(script::step::Control control) {
    using enum script::step::Control;
    if (control == stall) add(Act::Kind::stall);
    if (control == shut_read) add(Act::Kind::shut_read);
    if (control == shut_write) add(Act::Kind::shut_write);
    if (control == hang_up || control == reconnect) add(Act::Kind::hang_up);
    if (control != reconnect) return;
    add(Act::Kind::reconnect);
    outbox_.clear(true);
    framer_ = wire::Framer(client_.order.value_or(native_order));
    acked_ = false;
  }

  const rules::Status& client_;
  rules::Settings settings_;
  host::Outbox outbox_{settings_, false};
  wire::Framer framer_{client_.order.value_or(native_order)};
  std::vector<Act> acts_;
  std::vector<Block> open_;
  script::step::Cut cut_;
  std::uint64_t written_ = 0;  // of the write that the cut is in
  std::size_t next_step_ = 0;
  std::size_t line_ = 0;
  bool acked_ = false;
  bool refused_ = false;
};

struct Adjective {
  std::string_view word;
  bool applies;
  bool nonsense = false;
};

// Only broad steps make a word, so that two scripts that were not shrunk equally far still get one name.
std::vector<Adjective> adjectives_of(const Act& act, const rules::Status& client) {
  const auto& measures = act.measures;
  const bool whole = measures[Act::missing_body] == 0;
  const bool oversized = client.metadata && measures[Act::length] > client.metadata->max_data_length;
  const bool selects = act.kinds.count() == 1 && (act.is(Act::Kind::selection) || act.is(Act::Kind::job_selection));
  const bool cut = measures[Act::cut_in_header] != 0 || measures[Act::cut_in_body] != 0;
  std::vector<Adjective> all{{"split-header", measures[Act::cut_in_header] != 0},
                             {"split-body", measures[Act::cut_in_body] != 0 && measures[Act::cut_in_header] == 0},
                             {"unfinished", !whole, true},
                             {"oversized", oversized, true},
                             {"filled", whole && !oversized && !selects && !cut && measures[Act::length] != 0,
                              !act.is(Act::Kind::unknown_packet)},
                             {"malformed", measures[Act::malformed] != 0 && !oversized, true},
                             {"many-uid", measures[Act::uids] > many_uids && !oversized},
                             {"same-uid", measures[Act::repeated_uid] != 0},
                             {"uid-65535", measures[Act::unknown_uid] == 0x10000},
                             {"unknown-uid", measures[Act::unknown_uid] % 0x10000 != 0},
                             {"zero-period", measures[Act::zero_period] != 0},
                             {"short-period", measures[Act::short_period] != 0},
                             {"long-period", measures[Act::long_period] != 0}};
  std::erase_if(all, [](const Adjective& one) { return !one.applies; });
  return all;
}

std::string_view noun_of(const Act& act) {
  constexpr std::string_view nouns[] = {
      "request",        "ack",           "activation", "deactivation",   "selection", "job-selection",
      "unknown-packet", "client-packet", "bad-type",   "partial-header", "late-ack",  "long-wait",
      "stall",          "hang-up",       "shut-read",  "shut-write",     "reconnect"};
  return act.kinds.count() > 1 ? "packet" : nouns[std::countr_zero(act.kinds.to_ulong())];
}

}  // namespace

bool Act::within(const Act& other) const {
  return (kinds & other.kinds).any() && std::ranges::equal(measures, other.measures, std::less_equal());
}

std::expected<std::vector<Act>, std::size_t> acts_of(const script::Script& script, const rules::Status& client) {
  return ActReader(client).read(script);
}

Trigger::Trigger(std::vector<Act> acts, const rules::Status& client) : acts_(std::move(acts)) {
  std::map<std::string, std::size_t> counts;
  for (Act& act : acts_) {
    // So many uids cannot all be known and distinct: it is their number that matters.
    if (act.measures[Act::uids] > many_uids)
      act.measures[Act::repeated_uid] = act.measures[Act::unknown_uid] = act.measures[Act::last_counter] = 0;
    std::string label;
    bool nonsense = act.is(Act::Kind::partial_header) || act.is(Act::Kind::late_ack) ||
                    (act.kinds.count() == 1 && (act.is(Act::Kind::client_packet) || act.is(Act::Kind::bad_type)));
    for (const Adjective& adjective : adjectives_of(act, client)) {
      label += fmt::format("{}-", adjective.word);
      words_.emplace(adjective.word);
      nonsense = nonsense || adjective.nonsense;
    }
    label += noun_of(act);
    if (act.kinds.count() == 1) words_.emplace(noun_of(act));
    if (++counts[label] == 1) labels_.push_back(label);
    if (nonsense || counts[label] > 4) profile_ = conversation::Profile::robust;
  }
  for (std::string& label : labels_) {
    if (counts[label] > 1) label.insert(0, "repeated-");
  }
}

std::optional<std::size_t> Trigger::found_in(std::span<const Act> acts) const {
  auto wanted = acts_.begin();
  for (const Act& act : acts) {
    if (wanted == acts_.end() || !wanted->within(act)) continue;
    if (++wanted == acts_.end()) return act.line;
  }
  return std::nullopt;
}

std::string Trigger::name() const {
  return empty() ? "handshake"
                 : fmt::to_string(fmt::join(std::span(labels_).first(std::min<std::size_t>(labels_.size(), 4)), "+"));
}

}  // namespace pipespec::search
