#include "subject/codec_properties.h"

#include "rules/limit.h"
#include "rules/packet_checks.h"
#include "subject/compare.h"

namespace pipespec::subject {
namespace {

using wire::PacketType;

struct Faithfulness {
  rules::RuleId encoded, decoded;
};

Faithfulness rules_for(PacketType type) {
  switch (type) {
    case PacketType::metadata: return {"metadata.encoded-faithfully", "metadata.decoded-faithfully"};
    case PacketType::directory: return {"directory.encoded-faithfully", "directory.decoded-faithfully"};
    case PacketType::periodic_selection:
    case PacketType::job_selection: return {"selection.encoded-faithfully", "selection.decoded-faithfully"};
    case PacketType::timeline_directory:
    case PacketType::timeline_messages: return {"timeline.encoded-faithfully", "timeline.decoded-faithfully"};
    case PacketType::ack:
    case PacketType::directory_request:
    case PacketType::activate_timeline:
    case PacketType::deactivate_timeline: return {"framing.commands-faithful", "framing.commands-faithful"};
    default: return {"capture.encoded-faithfully", "capture.decoded-faithfully"};
  }
}

// Our decoder, with those of the checker's rules that need no conversation around the packet.
class Oracle {
 public:
  explicit Oracle(wire::ThreadIdSize thread_id_size) : thread_id_size_(thread_id_size) {}

  wire::Decoded<wire::Packet> read(const wire::Frame& frame) {
    findings_.enter_packet(findings_.packet_number() + 1, frame.header, frame.bytes, frame.order);
    rules::Layouts layouts;
    switch (frame.header.type) {
      case PacketType::metadata: rules::check_metadata(frame, findings_, layouts); break;
      case PacketType::directory: rules::check_directory(frame, findings_, layouts); break;
      case PacketType::timeline_directory: rules::check_timeline_directory(frame, findings_, layouts); break;
      case PacketType::timeline_messages: return read_messages(frame);
      default: break;
    }
    return wire::PacketDecoder().decode(frame);
  }

  const std::vector<rules::Finding>& findings() const { return findings_.all(); }

 private:
  wire::Decoded<wire::Packet> read_messages(const wire::Frame& frame) {
    const wire::TimelineSchema& schema = wire::TimelineSchema::standard(thread_id_size_);
    const auto visited =
        schema.visit(frame.body(), frame.order,
                     Overloaded{[&](const wire::LabelView& label, std::uint32_t) {
                                  rules::check_timeline_string({frame.body(), frame.order}, label.text, findings_);
                                },
                                [](const auto&, std::uint32_t) {}});
    if (!visited) return std::unexpected(visited.error());
    return *wire::decode_timeline_messages(frame.body(), frame.order, schema);
  }

  wire::ThreadIdSize thread_id_size_;
  rules::Findings findings_;
};

// Joins the parts of a value that may be spread over several packets. False for any other.
bool join(wire::Packet& whole, const wire::Packet& part) {
  const auto extend = [](auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); };
  if (auto* timeline = std::get_if<wire::TimelineMessages>(&whole)) {
    extend(timeline->messages, std::get<wire::TimelineMessages>(part).messages);
    return true;
  }
  if (type_of(whole) != PacketType::periodic_capture) return false;
  auto& capture = std::get<wire::Capture>(whole);
  extend(capture.samples, std::get<wire::Capture>(part).samples);
  return capture.timestamp == std::get<wire::Capture>(part).timestamp;
}

bool has_nothing_to_send(const wire::Packet& value) {
  if (const auto* timeline = std::get_if<wire::TimelineMessages>(&value)) return timeline->messages.empty();
  return type_of(value) == PacketType::periodic_capture && std::get<wire::Capture>(value).samples.empty();
}

// The value in an encoder's output, or what is wrong with it.
std::expected<wire::Packet, Outcome> read_output(Oracle& oracle, Bytes output, const Encoding& trial) {
  const PacketType type = type_of(trial.value);
  const auto wrong = [&](std::string what) { return std::unexpected(broke(rules_for(type).encoded, std::move(what))); };
  wire::Framer framer(trial.order);
  framer.feed(output);
  std::optional<wire::Packet> whole;
  for (;;) {
    const bool is_whole = framer.next() == wire::Framer::Status::done;
    const auto header = is_whole ? framer.frame().header : framer.header();
    if (header && header->type != type) {
      return wrong(
          fmt::format("the type word is {:#010x}, not {:#010x}", wire::word_of(header->type), wire::word_of(type)));
    }
    if (!is_whole) break;
    auto part = oracle.read(framer.frame());
    if (!part) return wrong("the packet cannot be read: " + wire::describe(part.error()));
    if (!whole) {
      whole = std::move(*part);
    } else if (!join(*whole, *part)) {
      return wrong("the output has a second packet, which does not go on from the first");
    }
  }
  if (framer.offset() != output.size()) {
    const std::size_t left = output.size() - framer.offset();
    const auto header = framer.header();
    return std::unexpected(
        broke("framing.packets-whole", header ? fmt::format("a header announces a body of {} bytes, but {} follow it",
                                                            header->length, left - wire::header_size)
                                              : fmt::format("the last {} bytes are not a packet", left)));
  }
  if (!whole && !has_nothing_to_send(trial.value)) return wrong("the encoder wrote nothing");
  return std::move(whole).value_or(trial.value);
}

// A selection with no uids may be written as an empty body, whatever its key.
bool is_stop_for(const wire::Packet& written, const wire::Packet& value) {
  return std::visit(
      []<class Value>(const Value& one, const auto& other) {
        if constexpr (requires { one.key, other.uids; }) return !one.key && other.uids.empty();
        return false;
      },
      written, value);
}

EncodeResult run_encoder(const Subject& subject, const Encoding& trial, std::size_t room, Dirt dirt = {}) {
  if (trial.through_buffer) return subject.send(trial.value, trial.order, room, dirt);
  return trial.prepared ? subject.encode_prepared(trial.value, trial.order, room, dirt)
                        : subject.encode(trial.value, trial.order, room, dirt);
}

// Whether the body ends inside its fixed fields or an entry, which no decoder can make whole.
bool is_cut_short(const Input& input) {
  if (input.type == PacketType::timeline_directory || input.type == PacketType::timeline_messages) return false;
  const ByteVector bytes = wire::to_bytes(wire::RawPacket{input.type, input.body}, input.order);
  const auto ours =
      wire::PacketDecoder().decode({{input.type, static_cast<std::uint32_t>(input.body.size())}, input.order, bytes});
  return !ours && (ours.error().problem == wire::Problem::too_short || ours.error().problem == wire::Problem::ragged);
}

Outcome judge_copy(const DecodeResult& result) {
  if (!result.uncopied || result.uncopied->flaw.empty()) return {};
  return broke("survival.value-readable", "in what the decoder delivered, " + result.uncopied->flaw);
}

bool is_sound(const EncodeResult& result, const Encoding& trial) {
  return result.wrote() && result.written == result.bytes.size() && !breaks_a_must(judge_output(result, trial));
}

Outcome judge_decoded(const Subject& subject, const DecodeResult& result, const wire::Packet& value,
                      rules::RuleId rule) {
  if (result.status == PIPESPEC_BEYOND_LIMITS) return not_judged();
  if (result.status != PIPESPEC_OK) return broke(rule, "the decoder returned " + subject.describe(result.status));
  if (result.uncopied) return result.uncopied->flaw.empty() ? not_judged() : judge_copy(result);
  if (!result.value) return broke(rule, "the decoder returned PIPESPEC_OK without delivering a value");
  const UnreadFields& unread = subject.unread_fields();
  const auto wrong =
      unread.empty() ? difference(*result.value, value) : difference(*result.value, unread.without_them(value));
  return wrong ? broke(rule, "in what the decoder delivered, " + *wrong) : Outcome{};
}

}  // namespace

std::size_t ample_room(const wire::Packet& value) { return (2 * wire::encoded_size(value)) + (16 << 10); }

Outcome judge_output(const EncodeResult& result, const Encoding& trial) {
  const PacketType type = type_of(trial.value);
  const auto* timeline = std::get_if<wire::TimelineMessages>(&trial.value);
  Oracle oracle(timeline != nullptr ? timeline->thread_id_size : wire::ThreadIdSize::eight);
  const auto value = read_output(oracle, result.bytes, trial);
  Outcome outcome = value ? Outcome{} : value.error();
  const bool is_own =
      result.status == PIPESPEC_OWN_VALUE && (type == PacketType::metadata || type == PacketType::timeline_directory);
  if (const auto wrong =
          value && !is_own && !is_stop_for(*value, trial.value) ? difference(*value, trial.value) : std::nullopt)
    outcome = broke(rules_for(type).encoded, "in what the encoder wrote, " + *wrong);
  // A rule of the protocol says more about an unreadable packet than that it is unreadable.
  if (!value && std::ranges::count(oracle.findings(), rules::Level::must, &rules::Finding::level) > 0) outcome = {};
  outcome.findings.insert(outcome.findings.end(), oracle.findings().begin(), oracle.findings().end());
  // How much to put in one packet is the caller's choice, and here it was ours.
  std::erase_if(outcome.findings, [](const rules::Finding& finding) { return finding.rule == "timeline.packets-fit"; });
  for (rules::Finding& finding : outcome.findings) {
    const auto place = std::exchange(finding.place, std::nullopt);
    finding.message += fmt::format("\noutput ({} bytes{}): {}", result.bytes.size(),
                                   place ? fmt::format(", see byte {}", place->byte) : "", hex(result.bytes));
  }
  return outcome;
}

Outcome check(const Subject& subject, const Decoding& trial) {
  return judge_decoded(subject, subject.decode(trial.input), trial.value,
                       trial.old_layout ? "directory.old-layouts-read" : rules_for(trial.input.type).decoded);
}

Outcome check(const Subject& subject, const Damaged& trial) {
  const DecodeResult result = subject.decode(trial.input);
  // Only for half of the bodies, since a second call would hide what a refusal leaves behind for the next.
  const bool tries_again = std::hash<std::string_view>()(as_text(trial.input.body)) % 2 == 0;
  if (result.status == PIPESPEC_REFUSED && tries_again && subject.decode_without_sink(trial.input) == PIPESPEC_OK)
    return broke("framing.sink-makes-no-difference",
                 "the decoder refuses the body with a sink, and accepts it without");
  if (result.status == PIPESPEC_OK && !result.uncopied && is_cut_short(trial.input))
    return broke("framing.cut-body-refused", "the decoder accepted a body that ends in the middle of a field");
  return result.status == PIPESPEC_BEYOND_LIMITS ? not_judged() : judge_copy(result);
}

Outcome check(const Subject& subject, const Encoding& trial) {
  const std::size_t room = ample_room(trial.value);
  const EncodeResult result = run_encoder(subject, trial, room);
  if (result.status == PIPESPEC_BEYOND_LIMITS || (trial.through_buffer && result.status == PIPESPEC_NO_ROOM))
    return not_judged();
  const rules::RuleId rule = rules_for(type_of(trial.value)).encoded;
  if (!result.wrote())
    return broke(rule,
                 fmt::format("the encoder returned {}, with room for {} bytes", subject.describe(result.status), room));
  if (result.written > result.bytes.size())
    return broke(rule, fmt::format("the encoder claims to have written {} bytes into {}", result.written, room));
  return judge_output(result, trial);
}

// Two outputs cannot simply be compared, since an encoder may order its records differently each time. So each round
// fills all memory with a letter of its own, and a byte is unwritten if it is that letter in every round.
Outcome check(const Subject& subject, const EveryByte& trial) {
  const Encoding& encoding = trial.encoding;
  const std::size_t room = ample_room(encoding.value);
  const std::size_t size = std::min<std::size_t>(wire::encoded_size(encoding.value), 1000);
  const PacketType type = type_of(encoding.value);
  const bool has_text = type == PacketType::metadata || type == PacketType::directory ||
                        type == PacketType::timeline_directory || type == PacketType::timeline_messages;
  std::vector<std::size_t> suspects;
  EncodeResult result;
  for (const char letter : std::string_view("QXZJKV")) {
    const Dirt dirt{static_cast<std::uint8_t>(letter), true};
    Encoding earlier{{}, encoding.order, encoding.through_buffer, encoding.prepared};
    earlier.value = generate::specimen(
        type, {std::uint64_t{0x0101010101010101} * dirt.byte, std::string(size, letter), has_text ? 1 : size / 2});
    run_encoder(subject, earlier, ample_room(earlier.value), {dirt.byte});
    result = run_encoder(subject, encoding, room, dirt);
    if (!result.wrote()) return not_judged();
    for (std::size_t at = 0; letter == 'Q' && at < result.bytes.size(); ++at) suspects.push_back(at);
    std::erase_if(suspects, [&](std::size_t at) { return at >= result.bytes.size() || result.bytes[at] != dirt.byte; });
    if (suspects.empty()) return {};
  }
  return broke("survival.output-written",
               fmt::format("byte {} of the output is whatever memory held before, here {:#04x}\noutput ({} bytes): {}",
                           suspects.front(), result.bytes[suspects.front()], result.bytes.size(), hex(result.bytes)));
}

Outcome check(const Subject& subject, const TooMany& trial) {
  constexpr std::size_t count = 0x10000;
  generate::Features every_uid = generate::plain_features;
  every_uid.last_uid = true;
  const wire::Packet value = generate::specimen(trial.type, {.count = count}, every_uid);
  if (subject.encode(value, trial.order, ample_room(value)).status != PIPESPEC_OK) return {};
  return broke("framing.too-many-refused", "the encoder returned PIPESPEC_OK for more entries than a count can hold");
}

Outcome check(const Subject& subject, const Cramped& trial) {
  const Encoding encoding{trial.value, trial.order, false, trial.prepared};
  const EncodeResult roomy = run_encoder(subject, encoding, ample_room(trial.value));
  if (!is_sound(roomy, encoding)) return not_judged();
  const std::size_t room = roomy.written - std::min(trial.shortfall, roomy.written);
  const EncodeResult result = run_encoder(subject, encoding, room);
  // One that rounds its room up to whole words may need more for any other size.
  if (result.status == PIPESPEC_NO_ROOM && room == roomy.written && room % 4 == 0 &&
      run_encoder(subject, encoding, room + 1).wrote())
    return broke("framing.exact-room-enough",
                 fmt::format("the encoder writes {} bytes, but wants room for one more", room));
  if (result.status == PIPESPEC_NO_ROOM || is_sound(result, encoding)) return {};
  return broke("framing.no-room-reported",
               fmt::format("with room for {} of the {} bytes that it needs, the encoder returned {}", room,
                           roomy.written, subject.describe(result.status)));
}

std::expected<wire::Packet, std::string_view> legal_value(const Input& input) try {
  if (is_bare_command(input.type) && !input.body.empty()) return std::unexpected("body");
  ByteVector bytes(wire::header_size + input.body.size());
  std::ignore = wire::encode_raw(input.type, input.body, input.order, bytes);
  Oracle oracle(input.thread_id_size);
  auto value = oracle.read({{input.type, static_cast<std::uint32_t>(input.body.size())}, input.order, bytes});
  if (!value) return std::unexpected(value.error().field);
  if (!oracle.findings().empty()) return std::unexpected(oracle.findings().front().rule->id);
  if (type_of(*value) != input.type) return std::unexpected("type");
  return std::move(*value);
} catch (const rules::LimitExceeded&) {
  return std::unexpected("size");
}

Outcome decodes_like_ours(const Subject& subject, const Input& input, const wire::Packet* legal) {
  const DecodeResult result = subject.decode(input);
  if (result.status != PIPESPEC_OK) return {.judged = result.status != PIPESPEC_BEYOND_LIMITS};
  return legal != nullptr ? judge_decoded(subject, result, *legal, rules_for(input.type).decoded) : judge_copy(result);
}

}  // namespace pipespec::subject
