// A whole generated conversation in memory: with our client, a legal variant, a planted fault, or damaged packets.
#include "generate/conversation.h"

#include <fmt/format.h>

#include "generate/packets.h"
#include "generate/streams.h"
#include "oracles.h"
#include "rules/limit.h"

namespace pipespec::fuzz {
namespace {

mutants::Mutant damaging(wire::PacketType type, std::uint64_t seed) {
  return {.on_packet = mutants::on(type, [seed](mutants::Tamper& t) {
            wire::RawPacket packet{t.type, {t.packet.begin() + wire::header_size, t.packet.end()}};
            generate::Choices choices = generate::Choices::from_seed(seed + t.sent[t.type]);
            if (choices.one_in(2)) generate::damage(choices, packet.body, t.order);
            t.packet = t.bytes_of(packet);
          })};
}

void fuzz_conversation(Bytes input) try {
  generate::Choices choices = generate::Choices::from_bytes(input).unrecorded();
  using enum client::TimelineMode;
  client::Settings settings{.order = generate::byte_order(choices),
                            .thread_id_size = choices.pick({wire::ThreadIdSize::eight, wire::ThreadIdSize::four}),
                            .timeline = choices.pick({on_activation, from_ack, unsupported})};
  const wire::PacketType type = generate::packet_type(choices);
  const std::uint64_t which = choices.up_to(255);
  const mutants::Mutant damaged = damaging(type, which);
  static const std::vector<mutants::Mutant> faults = mutants::planted_faults();
  static const std::vector<mutants::Mutant> variants = mutants::legal_variants();
  const auto* mutant = choices.pick<const mutants::Mutant*>(
      {nullptr, &faults[which % faults.size()], &damaged, &variants[which % variants.size()]});

  const generate::ConversationOptions moves{.hostile = choices.one_in(4),
                                            .avoid = {generate::Move::Kind::flood, generate::Move::Kind::long_body}};
  const script::Tree tree = generate::tree_of(generate::conversation(choices, moves));
  if (options().explain) fmt::print(stderr, "# {}\n{}", mutant != nullptr ? mutant->name : "", text_of(tree));
  const auto script = script::flatten(tree);
  if (!script) return require(false, "script-is-valid", text_of(tree));
  check_run(*script, mutant, std::move(settings));
} catch (const rules::LimitExceeded&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
}

const Registration conversation_target(
    {.name = "conversation", .format = Format::choices, .run = fuzz_conversation, .max_size = 256});

}  // namespace
}  // namespace pipespec::fuzz
