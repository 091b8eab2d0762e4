// However a stream is cut, the framer finds the packets that a plain walk over its headers finds.
#include "generate/streams.h"
#include "oracles.h"

namespace pipespec::fuzz {
namespace {

void check_framer(Bytes input, std::span<const Bytes> pieces, std::optional<ByteOrder> given, std::uint32_t limit) {
  using enum wire::Framer::Status;
  const auto order = given ? given : wire::detect_order(input);
  Bytes rest = input;
  const auto next_length = [&]() -> std::optional<std::uint32_t> {
    if (!order || rest.size() < wire::header_size) return std::nullopt;
    return wire::Record<4>(&rest[4], *order).u32<0>();
  };

  wire::Framer framer(given, limit);
  auto status = need_more;
  for (const Bytes piece : pieces) {
    framer.feed(piece);
    while ((status = framer.next()) == done) {
      const wire::Frame& frame = framer.frame();
      require(frame.order == order && frame.header.offset == input.size() - rest.size(), "order-and-offset");
      require(frame.header.length == next_length() && frame.header.length <= limit, "length");
      require(frame.body().size() == frame.header.length && as_text(rest).starts_with(as_text(frame.bytes)), "bytes");
      rest = rest.subspan(frame.bytes.size());
    }
    if (status == too_long) break;
  }
  const auto length = next_length();
  require((status == too_long) == (length > limit), "limit-kept");
  if (status == too_long) return;
  require(!length || rest.size() < wire::header_size + *length, "no-packet-left");
  require(std::ranges::equal(framer.partial(), rest), "rest-is-kept");
}

void fuzz_framing(Bytes input) {
  generate::Choices choices = choices_beside(input);
  const std::vector<Bytes> pieces = generate::cut(choices, input);
  check_framer(input, {&input, 1}, std::nullopt, wire::max_body_size);
  check_framer(input, pieces, std::nullopt, wire::max_body_size);
  check_framer(input, pieces, split(input).order, 64);
}

const Registration framing_target({"framing", Format::packets, fuzz_framing, types_from(wire::Sender::client), true,
                                   512});

}  // namespace
}  // namespace pipespec::fuzz
