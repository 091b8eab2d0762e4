// A script as a session runs it: a list of steps. docs/scripts.md describes the language, and tree.h its syntax.
#pragma once

#include <array>
#include <variant>

#include "base/text_lines.h"
#include "conversation/verdict.h"
#include "script/uid_pick.h"
#include "wire/packet_type.h"

namespace pipespec::script {

namespace step {

// A number, written in the client's byte order.
struct Number {
  std::uint64_t value;
  std::uint8_t size;
  bool operator==(const Number&) const = default;
};
struct Fill {
  std::uint32_t count;
  std::uint8_t byte;  // 0 or 0xff
  bool operator==(const Fill&) const = default;
};
// Zeros until the body is as long as the client's max data length, or 1 MiB.
struct ZerosToMax {
  bool operator==(const ZerosToMax&) const = default;
};
using Datum = std::variant<ByteVector, Number, Fill, ZerosToMax, std::vector<UidPick>>;

// A whole packet, or with no type, bare bytes.
struct Send {
  std::optional<wire::PacketType> type;
  std::vector<Datum> data;
};
// How the next write is cut: at these offsets, or with `every`, into pieces of that size.
struct Cut {
  std::vector<std::uint64_t> offsets;
  std::uint64_t every = 0;
};
struct Join {};
struct Repeat {
  std::uint64_t count;
  Duration longest = never;  // after this no further round begins
  bool pressing = false;     // go on for as long as the program grows
};
// Closes the block that starts at steps[start].
struct End {
  std::size_t start;
};
struct Sleep {
  Duration duration;
};
struct Require {
  wire::PacketType listed;
};
enum class Control : std::uint8_t {
  stall,
  resume,
  hang_up,
  shut_read,
  shut_write,
  reconnect,
  unlisten,
  vanish,
  hang_up_all
};

// The next three are for a script that plays clients.
struct Connect {
  ByteOrder order;
};
// The steps that follow are another client's. With no number, those of the last one that the script itself named.
struct Turn {
  static constexpr std::uint32_t bystander = 0;
  static constexpr std::uint32_t newcomer = ~0U;
  std::optional<std::uint32_t> client;
};
// A packet that is made as it is sent. commands.cpp shows what the numbers mean.
enum class Composed : std::uint8_t {
  metadata,
  directory,
  set_directory,
  shared_directory,
  last_directory,
  capture,
  events
};
struct Compose {
  Composed kind;
  std::array<std::uint32_t, 3> numbers{};
};

enum class Awaited : std::uint8_t {
  ack,  // the first four come from a host
  read,
  selection,
  activation,
  barrier,
  metadata,
  directory,
  echo,
  captures,
  jobs,
  timeline,
  messages,
  quiet,
  survival,
  work,
  calm,
  soak
};
struct Expect {
  Awaited what;
  std::uint64_t count = 1;
};

}  // namespace step

using Action = std::variant<step::Send, step::Cut, step::Join, step::Repeat, step::End, step::Sleep, step::Require,
                            step::Control, step::Expect, step::Connect, step::Turn, step::Compose>;

struct Step {
  std::size_t line;
  Action action;
};

struct Script {
  std::string summary;  // the first line, if that is a comment
  std::optional<conversation::Profile> profile;
  wire::Sender plays = wire::Sender::host;
  std::uint32_t descriptors = 0;         // the most that the program may have open; 0: as many as we may
  bool allow_huge = false;               // it may announce a body of more than 64 MiB
  bool manual_handshake = false;         // it sends the ack itself
  std::vector<std::string_view> waived;  // rules that are left to another case of its suite
  // Below 1 it shortens the waits for an answer or a death, and no tolerance. What such a run finds is only a
  // suspicion.
  double haste = 1;
  std::vector<Step> steps;  // the handshake's too
};

// The most steps that a script may run, with its repeats unrolled, and the most bytes that it may send in one write.
inline constexpr std::uint64_t max_script_steps = 1'000'000;
inline constexpr std::uint64_t max_write_size = 65 << 20;

std::expected<Script, base::TextError> parse_script(std::string_view text);

// A file with only comments, or nothing, leaves just the handshake. That suits a mock host, but is no test case.
enum class IfBlank : std::uint8_t { refuse, accept };

// Throws std::runtime_error with the file and the line.
Script load_script(const std::string& path, IfBlank if_blank = IfBlank::refuse);

}  // namespace pipespec::script
