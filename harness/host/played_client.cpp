#include "host/played_client.h"

#include <fmt/format.h>

#include "rules/packet_checks.h"
#include "wire/packet.h"

namespace pipespec::host {
namespace {

using namespace std::chrono_literals;
using wire::PacketType;

constexpr auto thread_id_size = wire::ThreadIdSize::four;  // as in Arm NN, whose recordings a script may go on with
// We raise a period until captures cost little: they are there to be read, not to load the host.
constexpr Duration shortest_period = 20ms;
constexpr Duration period_for_a_uid = 50us;
constexpr wire::Guid first_guid = wire::Guid{1} << 48;  // clear of those that a script or a recording has
constexpr std::uint64_t latest_stamp = std::uint64_t{1} << 62;
// A host that asks faster than we answer gets no more than this at a time.
constexpr std::size_t most_unanswered = 64;

wire::Metadata usual_metadata(std::uint32_t max_data_length) {
  wire::Metadata metadata{.max_data_length = max_data_length,
                          .pid = 4242,
                          .info = "pipespec",
                          .software_version = "played by a script",
                          .process_name = "client"};
  for (const wire::PacketKind& kind : wire::packet_kinds) metadata.packets.push_back({kind.type});
  return metadata;
}

// Hosts track counters by name across clients, so one name always has the same properties.
wire::Category category_of(std::string name, std::uint32_t counters, std::uint32_t cores, std::uint32_t& uid,
                           std::uint32_t first_name = 0) {
  wire::Category category{std::move(name)};
  for (std::uint32_t index = 0; index < counters && uid + cores <= 1 << 16; ++index, uid += cores) {
    category.counters.push_back({.uid = static_cast<std::uint16_t>(uid),
                                 .max_uid = static_cast<std::uint16_t>(uid + cores - 1),
                                 .name = fmt::format("c{}", first_name + index),
                                 .description = "n"});
  }
  return category;
}

wire::Directory with_cores(std::uint32_t counters, std::uint32_t cores) {
  std::uint32_t uid = 0;
  if (cores == 1) return {.categories = std::vector(counters == 0 ? 0 : 1, category_of("plain", counters, 1, uid))};
  wire::Directory directory{.devices = {{1, static_cast<std::uint16_t>(cores), fmt::format("cpu{}", cores)}},
                            .categories = {category_of("per_core", counters, cores, uid)}};
  for (wire::Counter& counter : directory.categories.front().counters) counter.device = 1;
  return directory;
}

wire::Directory in_one_set(std::uint32_t categories, std::uint32_t counters, std::uint32_t at_once,
                           std::uint32_t& next_name) {
  wire::Directory directory{.counter_sets = {{1, static_cast<std::uint16_t>(at_once), fmt::format("set{}", at_once)}}};
  std::uint32_t uid = 0;
  for (std::uint32_t index = 0; index < categories; ++index) {
    directory.categories.push_back(category_of(fmt::format("in_set{}", index), counters, 1, uid, next_name));
    for (wire::Counter& counter : directory.categories.back().counters) counter.counter_set = 1;
  }
  next_name += counters;
  return directory;
}

// Every category entry points at one record, and every counter's strings at one string.
ByteVector shared_directory(std::uint32_t categories, std::uint32_t counters, std::uint32_t text_size,
                            ByteOrder order) {
  using namespace wire::directory_size;
  const std::uint32_t table = 4 * counters;
  const auto records = static_cast<std::uint32_t>(counter * counters);
  const std::string text(text_size, 'a');
  ByteVector bytes(wire::header_size + header + (std::size_t{4} * categories) + category + table + records +
                   wire::string_size(text));
  std::ignore = wire::write_packet(PacketType::directory, bytes.size(), order, bytes, [&](wire::Writer& out) {
    for (const std::uint32_t word : {0U, 0U, 0U, 0U, categories << 16, std::uint32_t{header}}) out.u32(word);
    for (std::uint32_t index = 0; index < categories; ++index) out.u32(std::uint64_t{4} * categories);
    const std::uint32_t fixed = category;
    for (const std::uint32_t word : {counters << 16, fixed, fixed + table + records}) out.u32(word);
    for (std::uint32_t index = 0; index < counters; ++index) out.u32(table + (index * std::uint32_t{counter}));
    for (std::uint32_t index = 0; index < counters; ++index) {
      for (const std::uint32_t word : {(index << 16) | index, 0U, 0U}) out.u32(word);
      out.u64(std::bit_cast<std::uint64_t>(1.0));
      for (int string = 0; string < 3; ++string) out.u32(records - (index * std::uint32_t{counter}));
    }
    out.string(text);
  });
  return bytes;
}

}  // namespace

ByteVector PlayedClient::compose(const script::step::Compose& what, Time now) {
  using enum script::step::Composed;
  const auto [first, second, third] = what.numbers;
  switch (what.kind) {
    case metadata: return to_bytes(usual_metadata(first), order());
    case directory: return to_bytes(with_cores(first, second), order());
    case set_directory: return to_bytes(in_one_set(first, second, third, next_name_), order());
    case script::step::Composed::shared_directory: return host::shared_directory(first, second, third, order());
    case last_directory: return directory_;
    case script::step::Composed::capture:
      return selected_.empty() ? ByteVector() : this->capture(PacketType::periodic_capture, selected_, now);
    case script::step::Composed::events: return this->events(first, now);
  }
  return {};
}

ByteVector PlayedClient::capture(PacketType type, std::span<const std::uint16_t> uids, Time now) {
  last_stamp_ = std::max(now, last_stamp_ + 1ns);
  wire::Capture capture{wire::CaptureKind{word_of(type)}, static_cast<std::uint64_t>(last_stamp_.count()), 1};
  for (const std::uint16_t uid : uids) capture.samples.push_back({uid, uid + 1U});
  return to_bytes(capture, order());
}

ByteVector PlayedClient::timeline_directory() {
  timeline_declared_ = true;
  return to_bytes(wire::standard_timeline_directory(thread_id_size), order());
}

ByteVector PlayedClient::events(std::uint32_t count, Time now) {
  ByteVector bytes = timeline_declared_ ? ByteVector() : timeline_directory();
  wire::TimelineMessages messages{.thread_id_size = thread_id_size};
  for (std::uint32_t index = 0; index < count; ++index)
    messages.messages.emplace_back(wire::Event{static_cast<std::uint64_t>(now.count()), 1, first_guid + next_guid_++});
  if (count != 0) append(bytes, to_bytes(messages, order()));
  return bytes;
}

void PlayedClient::on_packet(wire::Sender sender, const wire::Frame& frame) {
  const PacketType type = frame.header.type;
  if (sender == wire::Sender::host) {
    acked_ |= type == PacketType::ack;
    if (acked_ && type != PacketType::ack && metadata_.lists(type) && unanswered_.size() < most_unanswered)
      unanswered_.emplace_back(frame.bytes.begin(), frame.bytes.end());
    return;
  }
  rules::Findings ignored;
  rules::Layouts layouts;
  timeline_declared_ |= type == PacketType::timeline_directory;
  // A script's own echoes and captures count too, or ours would contradict them.
  if (const auto echo = wire::decode_periodic_selection(frame.body(), frame.order);
      echo && type == PacketType::periodic_selection)
    selected_ = known(echo->uids.to_vector());
  if (const auto stamp = wire::Reader(frame.body(), frame.order).record<8>(0);
      stamp && capture_kind(type, frame.header.length))
    last_stamp_ = std::max(last_stamp_, Time(std::min(stamp->u64<0>(), latest_stamp)));
  if (type == PacketType::metadata) metadata_ = check_metadata(frame, ignored, layouts).value_or(metadata_);
  if (type != PacketType::directory || std::ranges::equal(frame.bytes, directory_)) return;
  directory_.assign(frame.bytes.begin(), frame.bytes.end());
  uids_.assign(1 << 16, false);
  for (const auto& counter : check_directory(frame, ignored, layouts).value_or(rules::CounterIndex()).counters)
    std::fill(uids_.begin() + counter.uid, uids_.begin() + counter.max_uid + 1, true);
  selected_ = known(selected_);
}

// Each once, and no more than fit one capture.
std::vector<std::uint16_t> PlayedClient::known(const std::vector<std::uint16_t>& uids) const {
  const std::size_t room = (std::max<std::size_t>(metadata_.max_data_length, 16) - 16) / 6;
  std::vector<bool> left = uids_;
  std::vector<std::uint16_t> kept;
  for (const std::uint16_t uid : uids) {
    if (left.empty() || !left[uid] || kept.size() == room) continue;
    left[uid] = false;
    kept.push_back(uid);
  }
  return kept;
}

// The directory that follows the ack comes before any answer.
Time PlayedClient::due() const {
  if (directory_.empty()) return never;
  return !unanswered_.empty() ? Time{} : selected_.empty() ? never : next_capture_;
}

ByteVector PlayedClient::answers(Time now) {
  ByteVector bytes;
  for (const ByteVector& command : std::exchange(unanswered_, {})) append(bytes, answer(command, now));
  if (selected_.empty() || now < next_capture_) return bytes;
  next_capture_ = now + period_;
  append(bytes, capture(PacketType::periodic_capture, selected_, now));
  return bytes;
}

ByteVector PlayedClient::answer(const ByteVector& command, Time now) {
  wire::Framer framer(order());
  framer.feed(command);
  if (framer.next() != wire::Framer::Status::done) return {};
  const PacketType type = framer.frame().header.type;
  auto packet = wire::PacketDecoder().decode(framer.frame());
  if (!packet) return {};
  if (auto* selection = std::get_if<wire::PeriodicSelection>(&*packet)) {
    const std::chrono::microseconds asked(selection->key.value_or(0));
    selected_ = asked == 0us ? std::vector<std::uint16_t>() : known(selection->uids);
    if (selected_.empty()) return to_bytes(wire::PeriodicSelection{}, order());
    was_selected_ = true;
    period_ = std::max<Duration>({asked, shortest_period, period_for_a_uid * std::ssize(selected_)});
    next_capture_ = now + period_;
    return to_bytes(wire::PeriodicSelection{static_cast<std::uint32_t>(period_ / 1us), selected_}, order());
  }
  if (auto* selection = std::get_if<wire::JobSelection>(&*packet)) {
    selection->uids = known(selection->uids);
    ByteVector bytes = to_bytes(*selection, order());
    if (selection->uids.empty()) return bytes;
    for (const PacketType bracket : {PacketType::pre_job_capture, PacketType::post_job_capture})
      append(bytes, capture(bracket, selection->uids, now));
    return bytes;
  }
  if (type == PacketType::directory_request) return directory_;
  if (type == PacketType::deactivate_timeline) timeline_on_ = false;
  if (type != PacketType::activate_timeline || std::exchange(timeline_on_, true)) return {};
  was_activated_ = true;
  timeline_declared_ = false;
  return events(1, now);
}

}  // namespace pipespec::host
