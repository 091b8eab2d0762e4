#include "rules/command_watch.h"

#include "wire/selection.h"

namespace pipespec::rules {
namespace {

using wire::PacketType;

// Over a minute and odd, where the other way round it is a round number under a second.
bool looks_swapped(std::uint32_t period_us) {
  const std::uint32_t swapped = std::byteswap(period_us);
  return period_us > 60'000'000 && period_us % 100 != 0 && swapped <= 1'000'000 && swapped % 100 == 0;
}

}  // namespace

void CommandWatch::feed(Bytes bytes) {
  if (!framer_) {
    framer_.emplace(client_ != nullptr ? client_->order : std::nullopt);
    if (client_ != nullptr && !client_->order)
      findings_->report("host.ack-follows-metadata", "the host wrote before the metadata's magic had come");
  }
  framer_->feed(bytes);
}

const wire::Frame* CommandWatch::next() {
  if (lost_ || !framer_) return nullptr;
  const bool done = framer_->next() == wire::Framer::Status::done;
  const auto header = done ? framer_->frame().header : framer_->header();
  if (!header) return nullptr;
  findings_->enter_packet(packets_ + 1, *header, done ? framer_->frame().bytes : framer_->partial(), *framer_->order());
  if (std::exchange(judged_offset_, header->offset) != header->offset) judge_header(*header);
  if (!done || lost_) return nullptr;
  ++packets_;
  judge_packet(framer_->frame());
  return &framer_->frame();
}

void CommandWatch::judge_header(const wire::Header& header) {
  const std::uint32_t word = word_of(header.type);
  const PacketType swapped{std::byteswap(word)};
  const std::string_view name = name_of(header.type);
  const bool command = may_send(wire::Sender::host, header.type);
  // Arm NN's file-only connection ends the host's file with eight zeros.
  if (client_ == nullptr && acked() && word == 0 && header.length == 0) return;

  const bool other_order = client_ != nullptr && client_->order && client_->order != framer_->order();
  lost_ = true;
  if (may_send(wire::Sender::host, swapped) || other_order) {
    findings_->at(type_word, "host.byte-order", "the {} is not in the byte order of {}",
                  command ? name : name_of(swapped), client_ != nullptr ? "the client's magic" : "the first packet");
  } else if (!is_well_formed(header.type)) {
    findings_->at(type_word, "host.sends-commands", "{:#010x} is not a packet's type word", word);
  } else if (header.length > wire::max_body_size && std::byteswap(header.length) <= 0xffffff) {
    findings_->at(length_word, "host.byte-order", "the length of the {} is not in the byte order of its type word",
                  name);
  } else if (header.length > wire::max_body_size) {
    findings_->at(length_word, "host.packets-whole", "the {} announces {} bytes, past the limit of 64 MiB", name,
                  header.length);
  } else {
    lost_ = false;
  }
  if (lost_) return;

  if (packets_ == 0 && header.type != PacketType::ack)
    findings_->at(type_word, "host.ack-first", "the host's first packet is a {} ({})", name,
                  family_and_id(header.type));
  if (find_kind(header.type) == nullptr) {
    findings_->at(type_word, "host.commands-known", "{} is no command", family_and_id(header.type));
  } else if (!command) {
    findings_->at(type_word, "host.sends-commands", "the host sent a {} ({}), which only a client may send", name,
                  family_and_id(header.type));
  } else if (header.type != PacketType::periodic_selection && header.type != PacketType::job_selection &&
             header.length != 0) {
    findings_->at(length_word, "host.length-fits", "the {} has a body of {} bytes, and should have none", name,
                  header.length);
  }
  if (client_ != nullptr && client_->metadata && header.length > client_->longest_command()) {
    findings_->at(length_word, "host.within-max-length", "the {} has {} bytes, but the client's max data length is {}",
                  name, header.length, client_->metadata->max_data_length);
  }
}

void CommandWatch::judge_packet(const wire::Frame& frame) {
  const PacketType type = frame.header.type;
  if (type == PacketType::periodic_selection)
    judge_selection(wire::decode_periodic_selection(frame.body(), frame.order));
  if (type == PacketType::job_selection) judge_selection(wire::decode_job_selection(frame.body(), frame.order));
  // A host's bytes alone do not show how often the metadata came.
  if (type == PacketType::ack && ++acks_ > std::max<std::uint64_t>(acks_called_for_, 1) && client_ != nullptr)
    findings_->at(type_word, "host.ack-once", "this is ack {}, which no metadata called for", acks_);
}

template <class View>
void CommandWatch::judge_selection(const wire::Decoded<View>& selection) {
  if (!selection) return findings_->unreadable("host.length-fits", selection.error());
  if (!selection->key) return;
  if constexpr (View::type == PacketType::periodic_selection) {
    if (looks_swapped(*selection->key) && framer_->order() == ByteOrder::big) {
      findings_->at(in_body(0), "host.byte-order", "the period reads {} us, and in the other byte order {} us",
                    *selection->key, std::byteswap(*selection->key));
    }
  }
  if (client_ != nullptr) judge_uids(selection->uids.to_vector(), sizeof *selection->key);
}

void CommandWatch::judge_uids(const std::vector<std::uint16_t>& uids, std::size_t at) {
  if (!offered_) {
    selected_blindly_ = uids;
    blind_selection_ = findings_->place_of(in_body(at, 2 * uids.size()));
    return;
  }
  const auto lacks = [&](std::uint16_t uid) { return !offered_->test(uid); };
  const auto first = std::ranges::find_if(uids, lacks);
  if (first == uids.end()) return;
  const Field field = in_body(at + (2 * static_cast<std::size_t>(first - uids.begin())), 2);
  const auto lacking = std::ranges::count_if(uids, lacks);
  // One uid could fit the other way round by chance.
  if (lacking > 1 && framer_->order() == ByteOrder::big &&
      std::ranges::none_of(uids, [&](std::uint16_t uid) { return lacks(std::byteswap(uid)); })) {
    return findings_->at(field, "host.byte-order", "the uids are in the directory only in the other byte order");
  }
  findings_->at(field, "host.uids-in-directory", "uid {} is not in the client's directory ({} of {} are not)", *first,
                lacking, uids.size());
}

void CommandWatch::on_directory(const CounterIndex& counters) {
  if (!offered_) offered_ = std::make_unique<std::bitset<1 << 16>>();
  for (const CounterIndex::Entry& counter : counters.counters) {
    for (std::size_t uid = counter.uid; uid <= counter.max_uid; ++uid) offered_->set(uid);
  }
  for (const std::uint16_t uid : std::exchange(selected_blindly_, {})) {
    if (offered_->test(uid)) continue;
    return findings_->report("host.uids-in-directory",
                             fmt::format("uid {} was selected before the directory came, and is not in it", uid),
                             blind_selection_);
  }
}

void CommandWatch::give_up(std::string_view how) {
  if (!in_packet()) return;
  lost_ = true;
  const Bytes bytes = framer_->partial();
  const auto header = framer_->header();
  findings_->enter_packet(packets_ + 1, header.value_or(wire::Header{PacketType{~0U}, 0, framer_->offset()}), bytes,
                          framer_->order().value_or(native_order));
  if (!header)
    return findings_->at({0, bytes.size()}, "host.packets-whole", "{} {} bytes into a packet", how, bytes.size());
  findings_->at(length_word, "host.packets-whole", "the {} announces {} bytes, but {} after {} of them",
                name_of(header->type), header->length, how, bytes.size() - wire::header_size);
}

}  // namespace pipespec::rules
