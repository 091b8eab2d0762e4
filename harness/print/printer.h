// Prints the packets of one connection in turn, as text or as JSON. docs/recordings.md describes both.
#pragma once

#include <memory>

#include "print/output.h"
#include "wire/capture.h"
#include "wire/directory_view.h"
#include "wire/framer.h"
#include "wire/metadata.h"
#include "wire/selection.h"
#include "wire/timeline_schema.h"

namespace pipespec::print {

// Offsets may share records and strings. A directory that this makes so many times larger is not printed.
inline constexpr std::size_t max_directory_growth = 256;

struct Origin {
  wire::Sender sender = wire::Sender::client;
  std::uint64_t number = 0;    // among its sender's packets, from 1
  std::size_t connection = 0;  // from 1; 0 in a recording, which has no times either
  Duration time{};
};

// Why some of a packet was not printed.
struct Damage {
  std::string message;
  std::uint64_t byte = 0;   // in its sender's stream
  bool past_limit = false;  // the packet may be sound
};

class Printer {
 public:
  virtual ~Printer() = default;

  // Prints a damaged packet as far as it can be read, and then what is wrong with it.
  std::optional<Damage> print(const Origin& origin, const wire::Frame& frame);

 protected:
  virtual void begin(const Origin& origin, const wire::Frame& frame) = 0;
  virtual void body(const wire::MetadataView& metadata) = 0;
  virtual void body(const wire::DirectoryView& directory) = 0;
  virtual void body(const wire::PeriodicSelectionView& selection) = 0;
  virtual void body(const wire::JobSelectionView& selection) = 0;
  virtual void body(const wire::CaptureView& capture) = 0;
  virtual void body(const wire::TimelineDirectoryView& directory) = 0;
  virtual wire::Decoded<void> messages(const wire::Frame& frame, const wire::TimelineSchema& schema) = 0;
  virtual void undecoded(Bytes body) = 0;
  virtual void end(const wire::Frame& frame, const std::optional<Damage>& damage) = 0;

 private:
  std::optional<Damage> print_body(const wire::Frame& frame);
  std::optional<Damage> print_directory(const wire::Frame& frame);

  wire::TimelineSchema schema_;
};

// With `hex`, each packet's bytes follow it.
std::unique_ptr<Printer> text_printer(Output& output, bool hex = false);
// One object a packet, one a line.
std::unique_ptr<Printer> json_printer(Output& output);

// The type that a packet is read as: a capture of 19.11 is one, whatever its type word.
inline wire::PacketType type_read_as(const wire::Header& header) {
  const auto capture = capture_kind(header.type, header.length);
  return capture ? type_of(*capture) : header.type;
}

// Arm NN's file-only connection ends its record of the host with eight zeros.
inline bool is_zero_header(wire::Sender sender, const wire::Header& header) {
  return sender == wire::Sender::host && word_of(header.type) == 0 && header.length == 0;
}

// "0.001234 client 1: ", which starts the text of whatever happens in a conversation.
void put_speaker(Output& output, const Origin& origin);

}  // namespace pipespec::print
