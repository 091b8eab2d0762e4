// The timeline directory (1/0/0): it declares how each timeline message is laid out.
#pragma once

#include <string>

#include "wire/error.h"
#include "wire/text.h"

namespace pipespec::wire {

template <class String>
struct BasicDeclaration {
  std::uint32_t id = 0;
  String name;
  String ui_name;
  String argument_types;
  String argument_names;
  bool operator==(const BasicDeclaration&) const = default;
};

using Declaration = BasicDeclaration<std::string>;
using DeclarationView = BasicDeclaration<Text>;

enum class ThreadIdSize : std::uint8_t { four = 4, eight = 8 };

struct TimelineDirectory {
  std::uint8_t stream_version = 4;
  std::uint8_t pointer_size = 8;
  ThreadIdSize thread_id_size = ThreadIdSize::eight;
  std::vector<Declaration> declarations;
  bool operator==(const TimelineDirectory&) const = default;
};

// The five declarations of Arm NN 20.08 and later, which TimelineWriter's messages follow.
TimelineDirectory standard_timeline_directory(ThreadIdSize thread_id_size);

class TimelineDirectoryView {
 public:
  // Checks every declaration. The last string may lack up to four bytes, as it does in every Arm NN version.
  static Decoded<TimelineDirectoryView> open(Bytes body, ByteOrder order);

  std::uint8_t stream_version() const { return stream_version_; }
  std::uint8_t pointer_size() const { return pointer_size_; }
  ThreadIdSize thread_id_size() const { return thread_id_size_; }
  // The body length that the declarations call for. The body may be up to four bytes shorter, or longer.
  std::uint64_t bytes_needed() const { return bytes_needed_; }
  const Reader& reader() const { return reader_; }

  // Calls `visitor` with each DeclarationView.
  template <class Visitor>
  void visit(Visitor&& visitor) const {
    std::uint64_t at = declarations_at;
    DeclarationView declaration;
    for (std::uint32_t index = 0; index < count_ && read_declaration(index, at, declaration); ++index)
      visitor(std::as_const(declaration));
  }

 private:
  static constexpr std::size_t declarations_at = 7;

  explicit TimelineDirectoryView(Reader reader) : reader_(reader) {}
  Decoded<void> read_declaration(std::uint32_t index, std::uint64_t& at, DeclarationView& declaration) const;

  Reader reader_;
  std::uint8_t stream_version_ = 0;
  std::uint8_t pointer_size_ = 0;
  ThreadIdSize thread_id_size_{};
  std::uint32_t count_ = 0;
  std::uint64_t bytes_needed_ = declarations_at;
};

TimelineDirectory to_model(const TimelineDirectoryView& view);

std::size_t encoded_size(const TimelineDirectory& directory);
Encoded encode(const TimelineDirectory& directory, ByteOrder order, MutableBytes out);

}  // namespace pipespec::wire
