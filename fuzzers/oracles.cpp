#include "oracles.h"

#include <fmt/format.h>

#include "conversation/transcript.h"
#include "own_properties.h"
#include "rules/replay.h"

namespace pipespec::fuzz {
namespace {

// NaN equals nothing, and our encoder writes only the standard messages of 20.08 and later.
bool can_round_trip(const wire::Packet& value) {
  const auto* timeline = std::get_if<wire::TimelineMessages>(&value);
  if (timeline == nullptr) return std::equal_to()(value, value);
  return std::ranges::all_of(timeline->messages, [](const wire::Message& message) {
    const auto* event_class = std::get_if<wire::EventClass>(&message);
    return event_class != nullptr ? event_class->name.has_value()
                                  : !std::holds_alternative<wire::OtherMessage>(message);
  });
}

void check_value(const wire::Packet& value, ByteOrder order) {
  if (can_round_trip(value)) {
    for (const ByteOrder either : {ByteOrder::little, ByteOrder::big})
      require_no(round_trips(value, either), "round-trips");
  }
  ByteVector out(wire::encoded_size(value));
  require(wire::encode(value, order, out) == out.size(), "fills-its-size");
  require(wire::encode(value, order, MutableBytes(out).subspan(1)) == std::unexpected(wire::EncodeError::no_room),
          "reports-no-room");
}

}  // namespace

void check_codec(Bytes input, void (*more)(const subject::Input& packet, const wire::Packet* value)) {
  Stream stream = split(input);
  wire::PacketDecoder decoder;
  for (wire::RawPacket& packet : stream.packets) {
    if (std::ranges::count(options().target->types, packet.type) == 0) continue;
    const auto value = decode(decoder, packet, stream.order);
    if (value && !is_modest(*value)) continue;
    if (value) {
      check_value(*value, stream.order);
    } else if (value.error().at > packet.body.size()) {
      require(false, "error-is-in-packet", describe(value.error()));
    }
    more({packet.type, stream.order, std::move(packet.body), decoder.schema().thread_id_size()},
         value ? &*value : nullptr);
  }
}

void require_canonical(const subject::Input& packet, const wire::Packet* value, bool length_fits) {
  require((value != nullptr) == length_fits, "read-if-length-fits");
  if (value != nullptr) require(subject::input_for(*value, packet.order).body == packet.body, "same-bytes-again");
}

std::optional<std::string> as_saved_on_windows(std::string_view text) {
  std::string saved = "\xef\xbb\xbf";
  if (text.contains('\r') || text.contains(saved)) return std::nullopt;
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (const char c : text) saved += c == '\n' ? "\r\n" : c == ' ' ? " \t" : std::string_view(&c, 1);
  return saved;
}

bool has_control_characters(std::string_view text) {
  return std::ranges::any_of(as_bytes(text), [](std::uint8_t byte) { return byte < ' ' || byte == 0x7f; });
}

void require_located(const base::TextError& error, std::string_view text) {
  const std::size_t lines = 1 + std::ranges::count(text, '\n') + std::ranges::count(text, '\r');
  const std::string message = error.in("input");
  require(error.line <= lines && !error.message.empty(), "error-names-a-line", message);
  require(!has_control_characters(message), "error-is-printable", message);
}

void require_no_findings(std::span<const rules::Finding> findings) {
  for (const rules::Finding& finding : findings) {
    if (finding.level == finding.rule->level)
      require(false, finding.rule->id,
              fmt::format("our own client gets a `{}` finding: {}", name_of(finding.level), finding.message));
  }
}

const std::vector<mutants::Mutant>& all_mutants() {
  static const std::vector<mutants::Mutant> all = mutants::all_mutants();
  return all;
}

std::string check_run(const script::Script& script, const mutants::Mutant* mutant, client::Settings settings) {
  const bool legal = mutant != nullptr && mutant->is_legal();
  const double timeout_scale = legal ? 1 : 0.1;  // shorter waits take fewer steps, but some variants are slow
  settings.max_data_length = 0;                  // and so as small as it can be
  const std::unique_ptr<conversation::Peer> peer =
      mutant != nullptr ? make_peer(*mutant) : std::make_unique<client::ReferencePeer>(std::move(settings));
  std::string transcript = conversation::transcript_text(conversation::TranscriptHeader{timeout_scale});
  const auto write_down = [&](const conversation::Event& event) { transcript += conversation::transcript_text(event); };
  const rules::Outcome outcome = host::run_in_memory(
      script, *peer, {.settings = {.timeout_scale = timeout_scale}, .observer = {write_down}}, {.steps = 400});

  if (mutant == nullptr) require_no_findings(outcome.findings);
  for (const rules::Finding& finding : outcome.findings) {
    if (legal && finding.level == rules::Level::must)
      require(false, finding.rule->id,
              fmt::format("the legal variant {} is blamed: {}", mutant->name, finding.message));
  }
  require((outcome.verdict == conversation::Verdict::fail) == rules::any_must(outcome.findings), "must-fails");
  require(same_judgement(rules::replay({{as_bytes(transcript)}}).value(), outcome), "transcript-agrees");
  return transcript;
}

}  // namespace pipespec::fuzz
