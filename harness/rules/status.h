// The checker's settings, and what it has learnt of the current connection.
#pragma once

#include <optional>

#include "rules/counter_index.h"
#include "wire/directory_view.h"
#include "wire/metadata.h"
#include "wire/timeline_directory.h"

namespace pipespec::rules {

enum class Source : std::uint8_t {
  live,       // both directions with their times, as they happen or from a transcript
  recording,  // the client's bytes alone
};

struct Settings {
  Source source = Source::live;
  double timeout_scale = 1;
  std::size_t max_guids = 50'000'000;
  double haste = 1;  // script::Script::haste

  // For scripts: how long a long case runs, and how long a program may take to begin its work.
  Duration soak = std::chrono::seconds(12);
  Duration start_timeout = std::chrono::seconds(10);

  Duration scaled(Duration duration) const { return std::chrono::duration_cast<Duration>(duration * timeout_scale); }
  Duration hurried(Duration wait) const { return std::chrono::duration_cast<Duration>(scaled(wait) * haste); }
  // How long an answer or a capture may be missing. Real ones take milliseconds, on a busy machine too.
  Duration patience() const { return hurried(std::chrono::seconds(4)); }
  // How long after a stop has been seen the client may still stamp what was stopped.
  Duration grace() const { return scaled(std::chrono::milliseconds(500)); }
  // How far a timestamp may be off before it harms a capture.
  Duration stamp_tolerance() const { return grace() / 2; }
  // How long a program is watched before it counts as having survived something.
  Duration survival() const { return hurried(std::chrono::seconds(2)); }
};

// The older layouts that the stream has shown.
struct Layouts {
  wire::DirectoryLayout directory;
  bool no_hardware_version = false;
  bool short_version_table = false;
  bool repeated_counter_records = false;
  bool old_capture_type = false;
  bool old_declarations = false;
};

// "20.08 and later", or the release that the stream is most like and each old trait that it has.
std::string describe(const Layouts& layouts);

struct Status {
  std::optional<ByteOrder> order;
  std::optional<wire::Metadata> metadata;  // the first that could be read
  std::optional<CounterIndex> counters;    // from the last directory, if it could be read
  std::optional<wire::TimelineDirectory> declarations;
  Layouts layouts;

  bool linked = false;  // neither side has ended the connection, or a direction of it
  bool acked = false;
  bool stalled = false;
  bool excused = false;   // an excuse for loss is in force (rules/excuses.h)
  bool provoked = false;  // the host has sent nonsense, so the client owes nothing but survival and sound packets
  bool broken = false;    // host and client are out of step, so going on would only add findings that follow from it
  bool huge_announced = false;  // the host has announced a body of more than wire::max_body_size

  // Totals for this connection, which a script waits on.
  std::uint64_t packets = 0;
  std::uint64_t directories = 0;
  std::uint64_t captures = 0;        // periodic capture packets
  std::uint64_t capture_rounds = 0;  // times that every echoed uid has been captured once more
  std::uint64_t job_captures = 0;
  std::uint64_t jobs = 0;  // post-job captures that closed a pre-job capture

  std::uint64_t event_packets = 0;  // message packets with an event, which shows that the program is working

  std::size_t directories_owed = 0;
  std::size_t echoes_owed = 0;
  bool timeline_directory_owed = false;
  bool capturing = false;     // a periodic selection is running
  bool samples_fast = false;  // so often that the work of it may show
  bool selecting_jobs = false;
  bool selection_refused = false;    // the last selection had known uids, and was echoed as a stop
  bool timeline_restarting = false;  // events flowed before a deactivation, and none has since the activation
  bool timeline_disturbed = false;   // events flowed up to a command, and have not yet been seen to outlast it
  bool messages_since_activation = false;
  Time quiet_time{};  // by then, anything that failed to stop will have shown

  // gatord ignores the max data length, so one too small for an ordinary selection does not put commands out of order.
  std::uint32_t longest_command() const { return std::max(metadata ? metadata->max_data_length : 0, 64U); }
  std::size_t answers_owed() const { return directories_owed + echoes_owed; }
  bool lists(wire::PacketType type) const { return metadata && metadata->lists(type); }
};

}  // namespace pipespec::rules
