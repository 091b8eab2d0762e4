// Clients that differ from the reference in ways that the protocol allows. None may get a `must` finding.
#include "generate/placement.h"
#include "mutant.h"

namespace pipespec::mutants {
namespace {

using namespace std::chrono_literals;
using enum wire::PacketType;

// Keeps the order of the stream: nothing overtakes what is already waiting.
void send_after(Tamper& t, Duration delay, Bytes bytes) {
  const Time last = t.delayed.empty() ? t.now : t.delayed.rbegin()->first;
  t.delayed.emplace(std::max(t.now + delay, last), ByteVector(bytes.begin(), bytes.end()));
}

void cut_each_write(Tamper& t) {
  const std::size_t cut = 1 + (t.sent[t.type] % (t.packet.size() - 1));
  send_after(t, 0ms, Bytes(t.packet).first(cut));
  send_after(t, 1ms, Bytes(t.packet).subspan(cut));
  drop(t);
}

void scatter(Tamper& t) {
  auto choices = generate::Choices::from_seed(t.sent[t.type]);
  if (t.type == metadata) t.packet = generate::place(std::get<wire::Metadata>(t.decoded().value()), t.order, choices);
  if (t.type == directory)
    t.packet = generate::place(std::get<wire::Directory>(t.decoded().value()), t.order, {}, choices);
}

void capture_one_at_a_time(wire::Capture& capture, Tamper& t) {
  for (; capture.samples.size() > 1; capture.samples.pop_back()) {
    t.send(wire::Capture{capture.kind, capture.timestamp, capture.object_id, {capture.samples.back()}});
  }
}

// The echo and the captures hold a uid as often as the selection did.
void keep_repeats(Tamper& t) {
  const auto asked =
      wire::decode_periodic_selection(Bytes(t.kept).subspan(std::min<std::size_t>(t.kept.size(), 8)), t.order);
  if (!asked || std::ranges::count(asked->uids.to_vector(), 0) < 2 || asked->uids.size() > 100) return;
  edit<wire::PeriodicSelection>([](auto& echo, Tamper&) {
    if (!echo.uids.empty()) echo.uids.push_back(0);
  })(t);
  if (t.sent[periodic_selection] < t.received[periodic_selection]) return;  // the old selection's last capture
  on(periodic_capture, edit<wire::Capture>([](auto& capture, Tamper&) { capture.samples.push_back({0, 1}); }))(t);
}

Filter stop_echoed_as(wire::PeriodicSelection echo) {
  return edit<wire::PeriodicSelection>([echo = std::move(echo)](wire::PeriodicSelection& sent, Tamper&) {
    if (sent.uids.empty() || sent.key == 0) sent = echo;
  });
}

// The echo goes out at once, and the machine acts on the command some time later.
Mutant acts_late() {
  return {.name = "in-flight-after-a-change",
          .on_packet =
              [](Tamper& t) {
                if (t.type == periodic_selection && t.sent[t.type] <= static_cast<int>(t.kept.size()) &&
                    t.kept[t.sent[t.type] - 1] != 0)
                  drop(t);
              },
          .on_command =
              [](Tamper& t) {
                if (t.received[ack] == 0) return;
                const bool late = (t.type == periodic_selection && t.body_size() == 0) || t.type == deactivate_timeline;
                if (t.type == periodic_selection) t.kept.push_back(late ? 1 : 0);
                if (t.type == periodic_selection && late) append(t.out->bytes, t.packet);
                if (!late && (t.type == periodic_selection || t.type == activate_timeline)) {
                  for (const auto& [time, command] : std::exchange(t.delayed_commands, {}))
                    t.packet.insert(t.packet.begin(), command.begin(), command.end());
                }
                if (late) t.delayed_commands.emplace(t.now + 400ms, std::exchange(t.packet, {}));
              },
          .on_connect = [](Tamper& t) { t.kept.clear(); }};
}

// The next command waits until the running period is over, as in Arm NN.
void sleep_out_period(Tamper& t) {
  const auto running = wire::Reader(t.last_sent[periodic_selection], t.order).record<4>(8);
  const Duration period = std::chrono::microseconds(running && t.type == periodic_selection ? running->u32<0>() : 0);
  const Time last = t.delayed_commands.empty() ? t.now : t.delayed_commands.rbegin()->first;
  t.delayed_commands.emplace(std::max(last, t.now + period), std::exchange(t.packet, {}));
}

void other_message_ids(Tamper& t) {
  edit<wire::TimelineDirectory>([](wire::TimelineDirectory& declared, Tamper&) {
    declared.declarations[1].id = 700;
    declared.declarations.push_back({1, "vendorNote", "vendor note", "iLs", "level,code,text"});
  })(t);
  edit<wire::TimelineMessages>([](wire::TimelineMessages& packet, Tamper& tamper) {
    for (wire::Message& message : packet.messages) {
      const auto* entity = std::get_if<wire::Entity>(&message);
      if (entity == nullptr) continue;
      const auto guid = std::bit_cast<std::array<std::uint8_t, 8>>(in_order(entity->guid, tamper.order));
      message = wire::OtherMessage{700, {guid.begin(), guid.end()}};
    }
    packet.messages.emplace_back(wire::OtherMessage{1, ByteVector(16)});
  })(t);
}

void hang_up_on_nonsense(Tamper& t) {
  const bool unknown = find_kind(t.type) == nullptr && is_well_formed(t.type);
  const bool selection = t.type == periodic_selection || t.type == job_selection;
  if (unknown || (may_send(wire::Sender::host, t.type) && t.decoded() && (selection || t.body_size() == 0))) return;
  t.out->bytes.insert(t.out->bytes.end(), {0, 0, 0});
  t.out->hung_up = true;
  drop(t);
}

}  // namespace

// clang-format off
std::vector<Mutant> legal_variants() {
  using client::Settings;
  using wire::Directory;
  return {
    {.name = "reference"},
    {.name = "big-endian", .settings = [](Settings& s) { s.order = ByteOrder::big; s.thread_id_size = wire::ThreadIdSize::four; }},
    {.name = "writes-cut-anywhere", .on_packet = cut_each_write},
    {.name = "slow-to-answer", .on_packet = [](Tamper& t) { send_after(t, t.type == metadata ? 0ms : 1500ms, std::exchange(t.packet, {})); }},
    {.name = "scattered-tables", .on_packet = scatter},
    {.name = "extreme-uids", .directory = [](Directory& d) {
      d.categories[0].counters[0].uid = d.categories[0].counters[0].max_uid = 0xffff;
      d.categories[0].counters[1].uid = 0x7ffe;
      d.categories[0].counters[1].max_uid = 0x8001;
    }},
    {.name = "empty-event-table-anywhere", .directory = [](Directory& d) { d.categories.push_back({"Nothing", {}}); },
     .on_packet = on(directory, [](Tamper& t) { t.set_word(t.find("Nothing") - 12, 0x7fffffff); })},
    {.name = "no-counters", .directory = [](Directory& d) { d = {}; }},
    {.name = "same-name-on-two-devices", .directory = [](Directory& d) { d.categories[1].counters[1].name = d.categories[1].counters[0].name; }},
    {.name = "set-limit-enforced",
     .directory = [](Directory& d) { d.categories[1].counters[1].counter_set = d.counter_sets[1].uid; d.counter_sets[1].count = 1; },
     .on_command = edit<wire::PeriodicSelection>([](auto& s, Tamper&) { if (std::ranges::count(s.uids, 21) != 0) std::erase(s.uids, 300); })},
    {.name = "odd-labels", .on_packet = edit_messages<wire::Label>([](wire::Label& l, Tamper&) { l.text = l.guid % 2 == 0 ? "" : "<&>\t\"'%s"; })},
    {.name = "long-minimum-period", .settings = [](Settings& s) { s.min_period = 1s; }, .on_command = sleep_out_period},
    {.name = "short-minimum-period", .settings = [](Settings& s) { s.min_period = 1ms; }},
    {.name = "echo-reversed", .on_packet = edit<wire::PeriodicSelection>([](auto& s, Tamper&) { std::ranges::sort(s.uids, std::greater()); })},
    {.name = "repeats-kept", .on_packet = keep_repeats, .on_command = on(periodic_selection, [](Tamper& t) { t.kept = t.packet; })},
    {.name = "repeats-kept-in-packets-of-their-own", .on_packet = [](Tamper& t) { keep_repeats(t); edit<wire::Capture>(capture_one_at_a_time)(t); },
     .on_command = on(periodic_selection, [](Tamper& t) { t.kept = t.packet; })},
    {.name = "stop-as-empty-body", .on_packet = stop_echoed_as({})},
    {.name = "stop-as-period-zero", .on_packet = stop_echoed_as({0, {}})},
    {.name = "stop-as-period-zero-with-uids", .on_packet = stop_echoed_as({0, {0, 1}})},
    {.name = "a-packet-for-each-counter", .on_packet = edit<wire::Capture>(capture_one_at_a_time)},
    acts_late(),
    {.name = "metadata-repeated", .on_command = on(ack, [](Tamper& t) { if (t.received[ack] == 1) append(t.out->bytes, t.last_sent[metadata]); })},
    {.name = "saves-early-commands", .on_command = [](Tamper& t) {
      if (t.received[ack] == 0) append(t.kept, std::exchange(t.packet, {}));
      if (t.type == ack) t.to_machine = std::exchange(t.kept, {});
    }},
    {.name = "refuses-early-commands", .on_command = [](Tamper& t) { t.out->hung_up |= t.received[ack] == 0; }},
    {.name = "max-length-left-zero", .on_packet = edit<wire::Metadata>([](auto& m, Tamper&) { m.max_data_length = 0; })},
    {.name = "timeline-from-ack", .settings = [](Settings& s) { s.timeline = client::TimelineMode::from_ack; }},
    {.name = "no-timeline", .settings = [](Settings& s) { s.timeline = client::TimelineMode::unsupported; }},
    {.name = "one-burst-of-events", .on_packet = on(timeline_messages, [](Tamper& t) { if (t.sent[t.type] > 40 && t.received[deactivate_timeline] == 0) drop(t); })},
    {.name = "silent-timeline", .on_packet = on(timeline_messages, drop)},
    {.name = "no-per-job", .on_packet = edit<wire::Metadata>([](auto& m, Tamper&) { unlist(m, {job_selection, pre_job_capture, post_job_capture}); }), .on_command = on(job_selection, drop)},
    {.name = "timeline-directory-on-request", .on_packet = on(directory, [](Tamper& t) { append(t.packet, t.bytes_of(standard_timeline_directory(wire::ThreadIdSize::eight))); })},
    {.name = "other-message-ids", .on_packet = other_message_ids},
    {.name = "hangs-up-on-nonsense", .on_command = hang_up_on_nonsense},
    {.name = "drops-when-host-stalls", .on_packet = [](Tamper& t) { if (t.unread > 8192) drop(t); }},
    {.name = "drops-when-socket-is-full", .on_packet = [](Tamper& t) { if (t.out->bytes.size() > 100'000) drop(t); }},
  };
}
// clang-format on

}  // namespace pipespec::mutants
