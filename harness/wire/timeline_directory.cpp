#include "wire/timeline_directory.h"

#include <array>

namespace pipespec::wire {
namespace {

template <class AnyDeclaration>
auto declaration_strings(AnyDeclaration& declaration) {
  return std::array{&declaration.name, &declaration.ui_name, &declaration.argument_types, &declaration.argument_names};
}

}  // namespace

TimelineDirectory standard_timeline_directory(ThreadIdSize thread_id_size) {
  return {.thread_id_size = thread_id_size,
          .declarations = {
              {0, "declareLabel", "declare label", "ps", "guid,value"},
              {1, "declareEntity", "declare entity", "p", "guid"},
              {2, "declareEventClass", "declare event class", "pp", "guid,nameGuid"},
              {3, "declareRelationship", "declare relationship", "Ipppp",
               "relationshipType,relationshipGuid,headGuid,tailGuid,attributeGuid"},
              {4, "declareEvent", "declare event", "@tp", "timestamp,threadId,eventGuid"},
          }};
}

Decoded<TimelineDirectoryView> TimelineDirectoryView::open(Bytes body, ByteOrder order) {
  TimelineDirectoryView view({body, order});
  const auto fixed = view.reader_.record<declarations_at>(0);
  if (!fixed) return std::unexpected(DecodeError{Problem::too_short, 0, "sizes and count", body.size()});
  view.stream_version_ = fixed->get<std::uint8_t, 0>();
  view.pointer_size_ = fixed->get<std::uint8_t, 1>();
  const auto thread_id_size = fixed->get<std::uint8_t, 2>();
  if (view.pointer_size_ != 8)
    return std::unexpected(DecodeError{Problem::bad_size, 1, "pointer size", view.pointer_size_});
  if (thread_id_size != 4 && thread_id_size != 8) {
    return std::unexpected(DecodeError{Problem::bad_size, 2, "thread id size", thread_id_size});
  }
  view.thread_id_size_ = ThreadIdSize{thread_id_size};
  view.count_ = fixed->u32<3>();
  DeclarationView declaration;
  for (std::uint32_t index = 0; index < view.count_; ++index) {
    const auto read = view.read_declaration(index, view.bytes_needed_, declaration);
    if (!read) return std::unexpected(read.error());
  }
  return view;
}

// Moves `at` past the declaration.
Decoded<void> TimelineDirectoryView::read_declaration(std::uint32_t index, std::uint64_t& at,
                                                      DeclarationView& declaration) const {
  static constexpr std::string_view names[] = {"name", "UI name", "argument types", "argument names"};
  const auto fail = [&](Problem problem, std::string_view field, std::uint64_t value, std::uint32_t length = 0) {
    const auto where = static_cast<std::uint32_t>(std::min<std::uint64_t>(at, reader_.size()));
    return std::unexpected(DecodeError{problem, where, field, value, length, index, "declaration"});
  };

  const auto id = reader_.record<4>(at);
  if (!id) return fail(Problem::too_short, "id", reader_.size());
  at += 4;
  declaration.id = id->u32<0>();
  const auto strings = declaration_strings(declaration);
  for (std::size_t field = 0; field < strings.size(); ++field) {
    const auto length = reader_.record<4>(at);
    if (!length) return fail(Problem::too_short, names[field], reader_.size());
    const std::uint64_t end = at + 4 + round_up_to_word(length->u32<0>());
    const bool last = index + 1 == count_ && field + 1 == strings.size();
    auto stored = reader_.bytes(at + 4, length->u32<0>());
    if (!stored && last && end <= reader_.size() + 4) stored = reader_.rest(at + 4);
    if (!stored) return fail(Problem::length_out_of_bounds, names[field], 0, length->u32<0>());
    *strings[field] = make_text(*stored, at);
    at = end;
  }
  return {};
}

TimelineDirectory to_model(const TimelineDirectoryView& view) {
  TimelineDirectory directory{view.stream_version(), view.pointer_size(), view.thread_id_size(), {}};
  view.visit([&](const DeclarationView& declared) {
    directory.declarations.push_back({declared.id, std::string(declared.name.chars),
                                      std::string(declared.ui_name.chars), std::string(declared.argument_types.chars),
                                      std::string(declared.argument_names.chars)});
  });
  return directory;
}

std::size_t encoded_size(const TimelineDirectory& directory) {
  std::size_t size = header_size + 3 + 4;
  for (const Declaration& declaration : directory.declarations) {
    size += 4;
#pragma GCC unroll 4
    for (const std::string* text : declaration_strings(declaration)) size += string_size(*text);
  }
  return size;
}

Encoded encode(const TimelineDirectory& directory, ByteOrder order, MutableBytes out) {
  return write_packet(PacketType::timeline_directory, encoded_size(directory), order, out, [&](Writer& writer) {
    writer.put(directory.stream_version);
    writer.put(directory.pointer_size);
    writer.put(static_cast<std::uint8_t>(directory.thread_id_size));
    writer.u32(directory.declarations.size());
    for (const Declaration& declaration : directory.declarations) {
      writer.u32(declaration.id);
#pragma GCC unroll 4
      for (const std::string* text : declaration_strings(declaration)) writer.string(*text);
    }
  });
}

}  // namespace pipespec::wire
