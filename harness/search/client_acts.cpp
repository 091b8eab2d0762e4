// Reads a host's script as the client would: `unknown`, `65535` and `ones:2` are all uid 65535.
#include <algorithm>
#include <bitset>

#include "search/client_side.h"
#include "wire/selection.h"

namespace pipespec::search {
namespace {

namespace step = script::step;

Trait kind_of(wire::PacketType type) {
  using enum wire::PacketType;
  switch (type) {
    case directory_request: return Trait::request;
    case ack: return Trait::ack;
    case activate_timeline: return Trait::activation;
    case deactivate_timeline: return Trait::deactivation;
    case periodic_selection: return Trait::selection;
    case job_selection: return Trait::job_selection;
    default: break;
  }
  if (find_kind(type) != nullptr) return Trait::client_packet;
  return is_well_formed(type) ? Trait::unknown_packet : Trait::bad_type;
}

constexpr Traits trait_if(bool holds, Trait trait) { return holds ? traits(trait) : 0; }

class ActReader {
 public:
  explicit ActReader(const rules::Status& client) : client_(client) {}

  std::expected<Acts, std::size_t> read(const script::Commands& commands) {
    for (; command_ < commands.size(); ++command_) {
      read(commands[command_]);
      if (refused_) return std::unexpected(command_);
    }
    return std::move(acts_);
  }

 private:
  void read(const script::Command& command) {
    script::Script declared;
    script::Meaning meaning{declared};
    command.form->mean(meaning, command.arguments);
    if (declared.manual_handshake) acked_ = false;
    if (declared.manual_handshake) add(traits(Trait::late_ack));
    for (const script::Action& action : meaning.actions)
      std::visit([&](const auto& one) { on(one, command.body); }, action);
  }

  void add(Traits all) { acts_.push_back({all | trait_if(!acked_, Trait::before_ack), command_}); }

  void on(const auto&, const script::Commands&) {}
  void on(const step::Cut& cut, const script::Commands&) { cut_ = cut; }

  // Joining is no trait: writes in quick succession arrive together anyway.
  void on(step::Join, const script::Commands& body) {
    joining_ = true;
    for (const script::Command& one : body) read(one);
    joining_ = false;
    end_write();
  }

  void on(step::Repeat repeat, const script::Commands& body) {
    // Only the first run has what came before it, such as a cut. The others are copies of the second.
    std::size_t second = 0;
    for (std::uint64_t run = 0; run < std::min<std::uint64_t>(repeat.count, 2); ++run) {
      second = acts_.size();
      for (const script::Command& one : body) read(one);
    }
    const Acts copied(acts_.begin() + static_cast<std::ptrdiff_t>(second), acts_.end());
    for (std::uint64_t run = 2; run < repeat.count; ++run) acts_.insert(acts_.end(), copied.begin(), copied.end());
  }

  // A short wait only gives a fault time to show. It is no part of the cause.
  void on(step::Sleep sleep, const script::Commands&) {
    if (sleep.duration >= std::chrono::milliseconds(500)) add(traits(Trait::long_wait));
  }

  void on(step::Expect expect, const script::Commands& none) {
    if (expect.what == step::Awaited::barrier) on(step::Send{wire::PacketType::directory_request, {}}, none);
  }

  void on(step::Control control, const script::Commands&) {
    using enum step::Control;
    if (control == stall) add(traits(Trait::stall));
    if (control == shut_read) add(traits(Trait::shut_read));
    if (control == shut_write) add(traits(Trait::shut_write));
    if (control == hang_up || control == reconnect) add(traits(Trait::hang_up));
    if (control != reconnect) return;
    add(traits(Trait::reconnect));
    framer_ = wire::Framer(order_);
    acked_ = false;
  }

  // After stray bytes the client reads other packets than the commands name, so one framer follows the whole stream.
  void on(const step::Send& send, const script::Commands&) {
    const auto bytes = host::bytes_of(send, client_);
    refused_ = refused_ || !bytes;
    if (refused_) return;
    const std::size_t held = framer_.partial().size();
    const std::size_t first = acts_.size();
    framer_.feed(*bytes);
    wire::Framer::Status status{};
    while ((status = framer_.next()) == wire::Framer::Status::done) add(traits_of(framer_.frame()));
    refused_ = status == wire::Framer::Status::too_long;
    const auto header = framer_.header();
    if (header && (held < wire::header_size || acts_.size() != first))
      add(traits_of(*header) | traits(Trait::unfinished));
    if (!header && !framer_.partial().empty()) add(traits(Trait::partial_header));
    if (acts_.size() != first && acts_[first].has(Trait::packet)) {
      acts_[first].traits |=
          trait_if((held != 0 && held < wire::header_size) || is_cut(1, wire::header_size), Trait::split_header) |
          trait_if(held >= wire::header_size || is_cut(wire::header_size, bytes->size()), Trait::split_body);
    }
    written_ += bytes->size();
    if (!joining_) end_write();
  }

  // Whether a cut falls in this part of what is being sent.
  bool is_cut(std::uint64_t from, std::uint64_t to) const {
    const auto within = [&](std::uint64_t at) { return at >= written_ + from && at < written_ + to; };
    if (cut_.every == 0) return std::ranges::any_of(cut_.offsets, within);
    return within((written_ + from + cut_.every - 1) / cut_.every * cut_.every);
  }

  void end_write() {
    cut_ = {};
    written_ = 0;
  }

  Traits traits_of(const wire::Header& header) const {
    return traits(Trait::packet, kind_of(header.type)) | trait_if(header.length != 0, Trait::filled) |
           trait_if(client_.metadata && header.length > client_.metadata->max_data_length, Trait::oversized);
  }

  Traits traits_of(const wire::Frame& frame) {
    constexpr std::uint32_t usual_period = 10'000;
    Traits all = traits_of(frame.header);
    acked_ = acked_ || frame.header.type == wire::PacketType::ack;
    if (frame.header.type == wire::PacketType::job_selection) {
      const auto selection = wire::decode_job_selection(frame.body(), order_);
      if (!selection) return all | traits(Trait::malformed);
      all |= traits_of(selection->uids) | trait_if(selection->key.value_or(0) != 0, Trait::object_id);
    } else if (frame.header.type == wire::PacketType::periodic_selection) {
      const auto selection = wire::decode_periodic_selection(frame.body(), order_);
      if (!selection) return all | traits(Trait::malformed);
      const std::uint32_t period = selection->key.value_or(usual_period);
      all |= traits_of(selection->uids) | trait_if(period == 0, Trait::zero_period) |
             trait_if(period != 0 && period < usual_period, Trait::short_period) |
             trait_if(period > usual_period, Trait::long_period);
    }
    return all;
  }

  Traits traits_of(const wire::List<std::uint16_t>& uids) const {
    constexpr std::size_t many = 32;
    Traits all = trait_if(uids.size() > many, Trait::many_uids);
    std::bitset<0x10000> seen;
    for (const std::uint16_t uid : uids) {
      all |= trait_if(seen[uid], Trait::same_uid);
      seen.set(uid);
      const auto* counter = client_.counters ? client_.counters->find(uid) : nullptr;
      all |= counter != nullptr ? trait_if(counter != client_.counters->counters.data(), Trait::later_counter)
                                : traits(Trait::unknown_uid) | trait_if(uid == 0xffff, Trait::uid_65535);
    }
    return all;
  }

  const rules::Status& client_;
  const ByteOrder order_ = client_.order.value_or(native_order);
  wire::Framer framer_{order_};
  Acts acts_;
  std::size_t command_ = 0;
  step::Cut cut_;
  std::uint64_t written_ = 0;  // of the write that the cut is in
  bool joining_ = false;
  bool acked_ = true;
  bool refused_ = false;
};

}  // namespace

std::expected<Acts, std::size_t> ClientSide::acts_of(const script::Commands& commands) const {
  return ActReader(client_).read(commands);
}

}  // namespace pipespec::search
