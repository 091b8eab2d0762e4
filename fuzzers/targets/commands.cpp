// The client's state machine under any bytes from a host: it breaks no rule, and how they are cut changes nothing.
#include "client/machine.h"
#include "client/reference_program.h"
#include "generate/streams.h"
#include "oracles.h"

namespace pipespec::fuzz {
namespace {

using namespace std::chrono_literals;

// Stands where the service and the program do, around one machine.
class Shell {
 public:
  explicit Shell(client::Settings settings) : machine_(client::reference_registry().directory(), std::move(settings)) {
    machine_.start();
    reconnect();
  }

  void receive(std::span<const Bytes> pieces) {
    auto status = wire::Framer::Status::need_more;
    for (const Bytes piece : pieces) {
      checker_.on({conversation::EventKind::bytes, now_, wire::Sender::host, piece});
      machine_.feed(piece);
      while ((status = machine_.step(now_)) == wire::Framer::Status::done) flush();
      if (status == wire::Framer::Status::too_long) return reconnect();
    }
  }

  // One of the things that happen between a host's commands.
  void happen(std::uint32_t which) {
    switch (which % 8) {
      case 0: return reconnect();
      case 1: return restart();
      case 2: return pass_time(which / 8 % 64 * 1ms);
      case 3: return stall();
      case 4: open_job_ = open_job_ == client::JobTicket::none ? machine_.begin_job(now_) : end_job(); return flush();
      case 5: return label(which / 8 % 2 == 0, std::size_t{which / 16 % 2} * 2000);
      case 6: machine_.counters().add(static_cast<std::uint16_t>(which / 8), which); return;
      default:
        return which / 8 % 2 == 0 ? machine_.counters().set(static_cast<std::uint16_t>(which / 16), which)
                                  : mind_lifetimes(which / 16);
    }
  }

  const ByteVector& finish() {
    checker_.on({conversation::EventKind::finished, now_});
    require_no_findings(checker_.findings());
    return sent_;
  }

 private:
  void reconnect() {
    machine_.link_down();
    machine_.link_up();
    require(machine_.state() == client::State::waiting_for_ack && !machine_.timeline_on() &&
                !machine_.captures_jobs() && machine_.wake_time() == never,
            "session-starts-afresh");
    stalled_ = false;
    checker_.on({conversation::EventKind::connected, now_});
    flush();
  }

  void restart() {
    machine_.stop();
    machine_.link_up();
    require(machine_.state() == client::State::uninitialised, "stop-holds");
    machine_.start();
    reconnect();
  }

  // What the service does around the start and the end of a program, and of a declaration.
  void mind_lifetimes(std::uint32_t which) {
    if (which % 4 == 0) machine_.hold();
    if (which % 4 == 1) machine_.end_hold();
    if (which % 4 == 2) machine_.end(guids_);
    require(machine_.holding() || !machine_.awaits_host(), "waits-only-in-a-hold");
    if (which % 4 != 3) return flush();
    machine_.capture_the_rest(now_ += 1ms);
    require(machine_.wake_time() == never, "last-capture-is-last");
    flush();
    restart();
  }

  void pass_time(Duration duration) {
    const Time end = now_ + duration;
    do {
      now_ = std::clamp(machine_.wake_time(), now_, end);
      const bool behind = !machine_.has_room_for_answers() && machine_.wake_time() <= now_;
      const std::uint64_t dropped = machine_.dropped_captures();
      machine_.on_wake(now_);
      require(!behind || machine_.dropped_captures() > dropped, "backlog-is-bounded");
      flush();
    } while (now_ < end);
  }

  void stall() {
    stalled_ = !stalled_;
    checker_.on(
        {stalled_ ? conversation::EventKind::stalled : conversation::EventKind::resumed, now_, wire::Sender::host});
    flush();
  }

  void label(bool declared, std::size_t length) {
    const client::Settings& settings = machine_.settings();
    const wire::Label message{++guids_, std::string(length, 'a')};
    const ByteVector packet =
        wire::to_bytes(wire::TimelineMessages{settings.thread_id_size, {message}}, settings.order);
    const bool fits = packet.size() - wire::header_size <= machine_.metadata().max_data_length;
    if (declared) {
      require(machine_.declare(message) == fits, "declares-what-fits");
    } else if (machine_.has_room_for_records()) {
      require(machine_.record(packet) == (fits && machine_.takes_records()), "records-what-fits");
    }
    flush();
  }

  client::JobTicket end_job() {
    machine_.end_job(now_, open_job_);
    return client::JobTicket::none;
  }

  void flush() {
    if (stalled_) return;
    ByteVector bytes;
    machine_.take_output(bytes);
    checker_.on({conversation::EventKind::bytes, now_, wire::Sender::client, bytes});
    append(sent_, bytes);
  }

  client::Machine machine_;
  rules::Checker checker_{{}};
  Time now_ = 1h;
  ByteVector sent_;
  bool stalled_ = false;
  client::JobTicket open_job_ = client::JobTicket::none;
  wire::Guid guids_ = 0;
};

// An unknown packet's id also picks what happens after it.
ByteVector answers_to(Bytes input, generate::Choices cuts) {
  const Stream stream = split(input);
  Shell shell({.order = stream.order,
               .timeline = static_cast<client::TimelineMode>(input.size() % 3),
               .max_data_length = 0,
               .backlog = input.size() / 2 % 2 == 0 ? 64U : 4096U});
  for (const wire::RawPacket& packet : stream.packets) {
    const Bytes bytes = input.first(encoded_size(packet));
    input = input.subspan(bytes.size());
    shell.receive(generate::cut(cuts, bytes));
    if (find_kind(packet.type) == nullptr) shell.happen(word_of(packet.type) >> 16);
  }
  return shell.finish();
}

void fuzz_commands(Bytes input) {
  require(answers_to(input, {}) == answers_to(input, choices_beside(input)), "cuts-agree");
}

const Registration commands_target({"commands", Format::packets, fuzz_commands, types_from(wire::Sender::host), true,
                                    512});

}  // namespace
}  // namespace pipespec::fuzz
