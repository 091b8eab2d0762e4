#include "rules/standing.h"

namespace pipespec::rules {
namespace {

using wire::PacketType;

// What gatord's buffer holds when it streams. A careful host sets some limit, and may well take that one.
constexpr std::uint32_t longest_body_owed = 1 << 20;

// Real Arm NN breaks these, so a host has to cope.
bool is_usual(const Finding& finding) {
  return finding.rule == RuleId("timeline.directory-length") || finding.rule == RuleId("timeline.guids-declared-first");
}

}  // namespace

StandingWatch::StandingWatch(Checker::PacketListener listener)
    : listener_([this, also = std::move(listener)](wire::Sender sender, const wire::Frame& frame) {
        on_packet(frame);
        also(sender, frame);
      }) {
  // No host can hold a client to its pace: captures come in bursts whenever either side was held up.
  findings_.waive("capture.period-kept");
}

void StandingWatch::lower(Standing standing, std::string_view why) {
  if (standing > standing_) std::tie(standing_, why_) = std::pair(standing, why);
}

void StandingWatch::on_bytes(Bytes bytes) {
  watch_.on({.kind = conversation::EventKind::bytes, .bytes = bytes});
  for (const Finding& finding : findings_.all()) {
    if (finding.level == Level::must) lower(Standing::culprit, "the client broke a must rule");
    if (!is_usual(finding)) lower(Standing::doubtful, "the client broke a should rule");
  }
  if (!findings_.limit_passed().empty()) lower(Standing::culprit, "the client passed a limit of pipespec");
  if (status().metadata && !(status().lists(PacketType::ack) && status().lists(PacketType::directory)))
    lower(Standing::doubtful, "the client's version table lacks the ack or the directory");
}

void StandingWatch::on_command(const wire::Frame& frame) {
  acked_ |= frame.header.type == PacketType::ack;
  selected_periodic_ |= frame.header.type == PacketType::periodic_selection;
  selected_jobs_ |= frame.header.type == PacketType::job_selection;
}

void StandingWatch::on_packet(const wire::Frame& frame) {
  using enum PacketType;
  const PacketType type = frame.header.type;
  judge_length(frame.header);
  if (type != metadata && !acked_) lower(Standing::culprit, "the client did not wait for the ack");
  // Metadata may cross the ack, but the directory comes next.
  if (type != directory && (type == metadata) != (status().directories == 0))
    lower(Standing::doubtful, "the client's first packets were out of order");
  const bool periodic = type == periodic_selection || type == periodic_capture;
  const bool job = type == job_selection || type == pre_job_capture || type == post_job_capture;
  if ((periodic && !selected_periodic_) || (job && !selected_jobs_))
    lower(Standing::doubtful, "the client sent captures or echoes that the host had not asked for");
}

void StandingWatch::judge_length(const wire::Header& header) {
  if (header.length > longest_body_owed) lower(Standing::doubtful, "the client sent a packet of more than 1 MiB");
}

void StandingWatch::judge_unfinished() {
  const wire::Framer& framer = watch_.framer();
  const auto header = framer.header();
  if (unfinished() == 0) return;
  const wire::Reader start(framer.partial(), framer.order().value_or(native_order));
  const auto is_there_and_not = [&](std::size_t at, std::uint32_t mask, std::uint32_t expected) {
    const auto word = start.record<4>(at);
    return word && (word->u32<0>() & mask) != expected;
  };
  bool sound = true;
  if (!status().metadata) {
    sound = !is_there_and_not(0, ~0U, 0) && !is_there_and_not(wire::header_size, ~0U, wire::magic) &&
            !is_there_and_not(wire::header_size + wire::metadata_at::version, ~0U << 22, wire::current_version) &&
            (!header || (header->length > wire::metadata_at::pool && header->length <= 4096));
  } else if (header) {
    sound = header->length <= status().metadata->max_data_length && (acked_ || header->type == PacketType::metadata);
    if (const auto kind = capture_kind(header->type, header->length))
      sound = sound && header->length >= samples_at(*kind) && (header->length - samples_at(*kind)) % 6 == 0;
    judge_length(*header);
  } else {
    sound = !is_there_and_not(0, 0xffff, 0);
  }
  if (!sound) lower(Standing::culprit, "the client had begun a damaged packet");
}

}  // namespace pipespec::rules
