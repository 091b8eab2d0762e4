#include "print/printer.h"

#include <fmt/format.h>

namespace pipespec::print {
namespace {

Damage damage_in(const wire::Frame& frame, const wire::DecodeError& error) {
  return {describe(error), frame.header.offset + wire::header_size + error.at};
}

}  // namespace

std::optional<Damage> Printer::print(const Origin& origin, const wire::Frame& frame) {
  begin(origin, frame);
  auto damage = is_zero_header(origin.sender, frame.header) ? std::nullopt : print_body(frame);
  end(frame, damage);
  return damage;
}

std::optional<Damage> Printer::print_body(const wire::Frame& frame) {
  using enum wire::PacketType;
  const Bytes bytes = frame.body();
  const auto print_decoded = [&](const auto& view) -> std::optional<Damage> {
    view ? body(*view) : undecoded(bytes);
    return view ? std::nullopt : std::optional(damage_in(frame, view.error()));
  };
  if (const auto kind = capture_kind(frame.header.type, bytes.size()))
    return print_decoded(wire::decode_capture(*kind, bytes, frame.order));
  switch (frame.header.type) {
    case metadata: return print_decoded(wire::decode_metadata(bytes, frame.order));
    case directory: return print_directory(frame);
    case periodic_selection: return print_decoded(wire::decode_periodic_selection(bytes, frame.order));
    case job_selection: return print_decoded(wire::decode_job_selection(bytes, frame.order));
    case timeline_directory: {
      const auto view = wire::TimelineDirectoryView::open(bytes, frame.order);
      if (view) schema_ = wire::TimelineSchema(to_model(*view));
      return print_decoded(view);
    }
    case timeline_messages: {
      const auto read = messages(frame, schema_);
      return read ? std::nullopt : std::optional(damage_in(frame, read.error()));
    }
    default: break;
  }
  if (!bytes.empty()) undecoded(bytes);
  if (is_well_formed(frame.header.type)) return std::nullopt;
  return Damage{fmt::format("{:#010x} is not a packet's type word", word_of(frame.header.type)), frame.header.offset};
}

std::optional<Damage> Printer::print_directory(const wire::Frame& frame) {
  const auto view = wire::DirectoryView::open(frame.body(), frame.order);
  if (!view) {
    undecoded(frame.body());
    return damage_in(frame, view.error());
  }
  std::uint64_t size = 0;
  const auto read = view->visit(Overloaded{
      [&](const wire::CounterView& counter) {
        size += wire::directory_size::counter + counter.name.chars.size() + counter.description.chars.size() +
                counter.units.value_or(wire::Text{}).chars.size();
      },
      [&](const auto& record) { size += record.name.chars.size(); },
  });
  if (size > std::min(max_directory_growth * frame.bytes.size(), wire::max_directory_text)) {
    return Damage{fmt::format("with each shared string written out, the directory has {} bytes: past the limit of {} "
                              "times its own size, and {} MiB at most",
                              size, max_directory_growth, wire::max_directory_text >> 20),
                  frame.header.offset, true};
  }
  body(*view);
  return read ? std::nullopt : std::optional(damage_in(frame, read.error()));
}

}  // namespace pipespec::print
