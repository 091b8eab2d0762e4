#include "rules/timeline_watch.h"

#include <tuple>

#include "base/text.h"
#include "rules/packet_checks.h"

namespace pipespec::rules {
namespace {

// So many packets of events over so long are a flow, and not one burst.
constexpr std::uint64_t steady_packets = 10;
constexpr Duration steady_span = std::chrono::milliseconds(500);
// Fewer may be the program's start-up, or jobs that were under way.
constexpr std::uint64_t packets_of_a_working_program = 3;
constexpr std::uint64_t job_captures_of_a_working_program = 24;

// Only the high half is kept, which a multiplication fills from every bit below it.
template <class... Words>
constexpr std::uint64_t hash_words(Words... words) {
  std::uint64_t hash = 0;
  ((hash = (std::rotl(hash, 29) ^ words) * 0x9e3779b97f4a7c15), ...);
  return hash;
}

// A pass of its own, so that the cache misses of a packet's GUIDs overlap.
[[gnu::noinline]] void prefetch_guids(const wire::Frame& frame, const wire::TimelineSchema& schema,
                                      const GuidTable& table) {
  std::ignore = schema.visit(frame.body(), frame.order, [&](const auto& message, std::uint32_t) {
    if constexpr (requires { message.guid; }) table.prefetch(message.guid);
    if constexpr (requires { message.head; }) {
      table.prefetch(message.head);
      table.prefetch(message.tail);
    }
  });
}

}  // namespace

void TimelineWatch::await_events() {
  events_due_since_ = context_.now;
  job_captures_when_due_ = context_.status.job_captures;
}

bool TimelineWatch::Flow::steady() const { return packets >= steady_packets && last - first >= steady_span; }

// Events that come in one burst are no promise of more.
void TimelineWatch::on_command() {
  if (context_.now - flow_.last <= context_.settings.grace()) on_resume();
}

void TimelineWatch::on_resume() {
  if (state_ != State::running || !flow_.steady()) return;
  context_.status.timeline_disturbed = true;
  disturbed_at_ = context_.now;
  await_events();
}

void TimelineWatch::on_event_packet() {
  Status& status = context_.status;
  ++status.event_packets;
  if (flow_.packets++ == 0) flow_.first = context_.now;
  flow_.last = context_.now;
  flow_.job_captures_during += std::exchange(flow_.job_captures_after, 0);
  status.timeline_restarting = false;
  status.timeline_disturbed &= context_.now - disturbed_at_ <= context_.settings.grace();
  events_due_since_ = never;
  if (status.timeline_disturbed) await_events();
}

// Events that went with the jobs, and then end while the jobs go on, have not ended for lack of work.
void TimelineWatch::on_job_capture() {
  ++flow_.job_captures_after;
  // These may have piled up, and show work whose events were dropped.
  if (context_.status.excused) {
    flow_.job_captures_during += std::exchange(flow_.job_captures_after, 0);
    job_captures_when_due_ = context_.status.job_captures;
  }
  if (state_ != State::running || !flow_.steady() || !context_.silent_without_excuse(flow_.last)) return;
  if (std::min(flow_.job_captures_during, flow_.job_captures_after) < job_captures_of_a_working_program) return;
  context_.findings.report(
      "timeline.keeps-running",
      fmt::format("events stopped after {}; none came for {}, while {} per-job captures reported work",
                  base::duration_text(flow_.last - flow_.first), context_.waited(flow_.last),
                  flow_.job_captures_after));
  context_.status.broken = true;
}

void TimelineWatch::finish() {
  guids_.finish();
  if (state_ != State::running || !flow_.steady() || context_.status.stalled ||
      context_.now < context_.overdue(flow_.last))
    return;
  if (context_.judging() && !context_.status.broken)
    context_.findings.leave_unchecked("timeline.keeps-running",
                                      "events stopped, and nothing shows whether the program was still working");
}

void TimelineWatch::on_activate() {
  Status& status = context_.status;
  if (state_ == State::running) {
    activated_again_ = true;
    return;
  }
  // A timeline that is on from the ack has sent its directory already, and sends nothing now.
  status.timeline_directory_owed = state_ == State::stopped || !directory_seen_;
  status.timeline_restarting = state_ == State::stopped && status.event_packets >= packets_of_a_working_program;
  if (state_ == State::stopped) ++directories_allowed_;
  state_ = State::running;
  status.messages_since_activation = false;
  activated_at_ = context_.now;
  flow_ = {};
  if (status.timeline_restarting) await_events();
  stop_barrier_.reset();
  stop_seen_at_ = never;
}

void TimelineWatch::on_deactivate(std::uint64_t barrier) {
  if (std::exchange(state_, State::stopped) != State::stopped) stop_barrier_ = barrier;
  context_.status.timeline_directory_owed = false;
  context_.status.timeline_restarting = context_.status.timeline_disturbed = false;
  events_due_since_ = never;
}

void TimelineWatch::on_barrier(std::uint64_t directories_received) {
  if (!stop_barrier_ || directories_received < *stop_barrier_) return;
  stop_barrier_.reset();
  stop_seen_at_ = context_.now;
  context_.status.quiet_time = std::max(context_.status.quiet_time, context_.now + (2 * context_.settings.grace()));
}

void TimelineWatch::on_directory(const wire::Frame& frame) {
  const auto& directory = context_.status.declarations =
      check_timeline_directory(frame, context_.findings, context_.status.layouts);
  directory ? static_cast<void>(schema_.emplace(*directory)) : schema_.reset();
  directory_seen_ = true;
  context_.status.timeline_directory_owed = false;
  if (--directories_allowed_ < 0 && activated_again_ && context_.judging()) {
    context_.findings.at(type_word, "timeline.second-activation-ignored",
                         "a timeline directory came that only the activation of a running timeline can have caused");
  }
}

void TimelineWatch::on_messages(const wire::Frame& frame) {
  context_.status.messages_since_activation = true;
  check_timeline_size(frame, context_.findings);
  if (!schema_) {
    if (!directory_seen_ && context_.judging()) {
      const auto excused = context_.looking_back_to(Time{});
      context_.findings.at(type_word, "timeline.directory-first",
                           "timeline messages came before any timeline directory");
    }
    guids_.lose_track();
    return;
  }
  if (guids_.declared().worth_prefetching()) prefetch_guids(frame, *schema_, guids_.declared());
  const wire::Reader body(frame.body(), frame.order);
  event_in_packet_ = false;
  const auto read = schema_->visit(frame.body(), frame.order,
                                   [&](const auto& message, std::uint32_t at) { on_message(body, message, at); });
  if (event_in_packet_) on_event_packet();
  if (!event_in_packet_ && stop_seen_at_ != never && context_.now - stop_seen_at_ > context_.settings.grace() &&
      context_.judging()) {
    context_.findings.suspect(
        type_word, "timeline.deactivation-stops", "they may only have been slow to arrive",
        "messages without a timestamp arrived {} after the barrier that followed the deactivation",
        context_.waited(stop_seen_at_));
  }
  guids_.check_limit();
  if (read) return;
  guids_.lose_track();
  if (read.error().problem != wire::Problem::unknown_argument)
    context_.findings.unreadable("timeline.messages-readable", read.error());
}

inline void TimelineWatch::on_message(const wire::Reader& body, const wire::LabelView& label, std::uint32_t at) {
  check_timeline_string(body, label.text, context_.findings);
  guids_.declare(label.guid, GuidWatch::Kind::label, hash_words(std::hash<std::string_view>()(label.text.chars)),
                 at + 4);
}

inline void TimelineWatch::on_message(const wire::Reader&, const wire::Entity& entity, std::uint32_t at) {
  guids_.declare(entity.guid, GuidWatch::Kind::entity, 0, at + 4);
}

inline void TimelineWatch::on_message(const wire::Reader&, const wire::EventClass& event_class, std::uint32_t at) {
  guids_.declare(event_class.guid, GuidWatch::Kind::event_class, hash_words(event_class.name.value_or(0)), at + 4);
  if (event_class.name) guids_.refer(*event_class.name, "an event class's name", at + 12);
}

inline void TimelineWatch::on_message(const wire::Reader&, const wire::Relationship& link, std::uint32_t at) {
  const std::uint32_t type = std::to_underlying(link.type);
  if (link.type > wire::RelationshipType::label) [[unlikely]] {
    context_.findings.at(in_body(at + 4), "timeline.relationship-type-known", "relationship {:#x} has type {}",
                         link.guid, type);
  }
  guids_.declare(link.guid, GuidWatch::Kind::relationship, hash_words(type, link.head, link.tail, link.attribute),
                 at + 8);
  guids_.refer(link.head, "a relationship's head", at + 16);
  guids_.refer(link.tail, "a relationship's tail", at + 24);
  if (link.attribute != 0) guids_.refer(link.attribute, "a relationship's attribute", at + 32);
}

inline void TimelineWatch::on_message(const wire::Reader&, const wire::Event& event, std::uint32_t at) {
  event_in_packet_ = true;
  guids_.declare(event.guid, GuidWatch::Kind::event, hash_words(event.timestamp, event.thread),
                 at + 12 + std::to_underlying(schema_->thread_id_size()));
  // An event may be from before the connection, but not from before the program.
  const auto stamp =
      context_.on_clock(event.timestamp, context_.started_at, "timeline.timestamps-on-clock", in_body(at + 4, 8));
  if (!stamp || !context_.live() || !context_.judging()) return;
  context_.program->on_work(*stamp, event.thread);
  context_.follow_drift(delays_, *stamp, "timeline.timestamps-on-clock", in_body(at + 4, 8));
  if (stop_seen_at_ == never) return;
  const Duration after = *stamp - stop_seen_at_;
  if (after > context_.settings.grace()) {
    context_.findings.at(in_body(at + 4, 8), "timeline.deactivation-stops",
                         "an event is stamped {} after the barrier that followed the deactivation",
                         base::duration_text(after));
  }
}

inline void TimelineWatch::on_message(const wire::Reader&, const wire::OtherMessageView& other, std::uint32_t at) {
  constexpr std::uint32_t last_standard_id = 4;
  if (other.id > last_standard_id)
    context_.findings.at(in_body(at), "timeline.ids-standard", "a message has the id {}", other.id);
  if (other.arguments.size() >= sizeof(wire::Guid)) guids_.lose_track();
}

Time TimelineWatch::deadline() const {
  if (context_.status.timeline_directory_owed) return context_.overdue(activated_at_);
  return events_due_since_ != never ? context_.overdue(events_due_since_) : never;
}

void TimelineWatch::expire() {
  Status& status = context_.status;
  const Time due_since = std::exchange(events_due_since_, never);
  // The program may just have run out of work. It is at fault only if its own per-job captures show that it has not.
  const std::uint64_t work = status.job_captures - job_captures_when_due_;
  if (std::exchange(status.timeline_directory_owed, false)) {
    context_.findings.report("timeline.activation-starts", "no timeline directory came within " +
                                                               context_.waited(activated_at_) + " of the activation");
  } else if (work < job_captures_of_a_working_program) {
    return;
  } else if (status.timeline_restarting) {
    context_.findings.report(
        "timeline.activation-starts",
        fmt::format("events did not resume within {} of the activation, while {} per-job captures reported work",
                    context_.waited(due_since), work));
  } else {
    context_.findings.report("timeline.keeps-running",
                             fmt::format("events stopped at a stall, or a command that is no deactivation; none came "
                                         "for {}, while {} per-job captures reported work",
                                         context_.waited(due_since), work));
  }
  status.broken = true;
}

}  // namespace pipespec::rules
