#include "certify/made_cases.h"

#include <fmt/format.h>

#include "base/embedded.h"
#include "base/text_lines.h"
#include "generate/placement.h"
#include "wire/packet.h"

namespace pipespec {
std::span<const EmbeddedFile> subject_recordings();
}

namespace pipespec::certify {
namespace {

using wire::PacketType;
constexpr ByteOrder little = ByteOrder::little;

std::string raw(Bytes bytes) { return fmt::format("raw {}\n", base::to_hex(bytes)); }
std::string raw_packet(const wire::Packet& packet, ByteOrder order = little) { return raw(to_bytes(packet, order)); }
std::string connect_as(ByteOrder order) { return order == little ? "connect\n" : "connect big-endian\n"; }

MadeCase legal_case(std::string id, std::string_view summary, const std::string& commands) {
  return {std::move(id), fmt::format("# {}\nplay client\nprofile core\n{}expect read\ndirectory again\nexpect read\n"
                                     "expect survival\n",
                                     summary, commands)};
}

MadeCase robust_case(std::string id, std::string_view summary, const std::string& commands) {
  return {std::move(id),
          fmt::format("# {}\nplay client\nprofile robust\nallow-huge\nbystander\n{}expect survival\nexpect service\n",
                      summary, commands)};
}

wire::Metadata full_metadata() {
  wire::Metadata metadata{wire::current_version, 1 << 16, 7, "info", "hardware", "software", "process"};
  for (const wire::PacketKind& kind : wire::packet_kinds) metadata.packets.push_back({kind.type});
  return metadata;
}

// One of each record, and a counter with all of its fields.
wire::Directory small_directory() {
  return {{{1, 2, "d"}},
          {{2, 1, "s"}},
          {{"k",
            {{3, 4, 1, 2, wire::CounterClass::absolute, wire::Interpolation::step, 0.5, "a", "b", "u"},
             {.uid = 9, .max_uid = 9, .name = "e", .description = "f"}}}}};
}

wire::TimelineMessages each_message(wire::ThreadIdSize size) {
  return {size,
          {wire::Label{1, "name"}, wire::Entity{2}, wire::EventClass{3, 1}, wire::Event{1, 1, 4},
           wire::Relationship{wire::RelationshipType::execution, 5, 2, 4, 3}}};
}

void add_metadata_cases(std::vector<MadeCase>& cases) {
  const auto add = [&](std::string_view name, std::string_view summary, auto change) {
    wire::Metadata metadata = full_metadata();
    change(metadata);
    cases.push_back(legal_case(fmt::format("metadata/{}", name), summary,
                               "connect\n" + raw_packet(metadata) + "expect ack\ndirectory\n"));
  };
  add("empty-strings", "The metadata's strings are empty, and its pid is 0.",
      [](wire::Metadata& one) { one = {.max_data_length = one.max_data_length, .packets = one.packets}; });
  add("long-strings", "The metadata's strings are long, and look like formats.", [](wire::Metadata& one) {
    one.process_name = "%s%s%s%s%n ../{}" + std::string(300, 'p');
    one.info = one.software_version = one.hardware_version = std::string(2000, 'i');
  });
  add("later-minor-version", "A client has version 1.2.3, and lists a packet that no host knows.",
      [](wire::Metadata& one) {
        one.version = wire::make_version(1, 2, 3);
        one.packets.push_back({PacketType{0x00400000}});
        for (wire::PacketVersion& packet : one.packets) packet.version = one.version;
        std::ranges::reverse(one.packets);
      });
  add("no-timeline", "A client lists neither the timeline nor per-job packets.", [](wire::Metadata& one) {
    std::erase_if(one.packets, [](wire::PacketVersion packet) {
      return packet.type > PacketType::periodic_selection && packet.type != PacketType::periodic_capture;
    });
  });
}

void add_layout_cases(std::vector<MadeCase>& cases) {
  constexpr std::uint64_t placements = 8;
  std::string scattered_metadata;
  std::string scattered_directory = "hello 65536\n";
  for (std::uint64_t seed = 1; seed <= placements; ++seed) {
    auto choices = generate::Choices::from_seed(seed);
    scattered_metadata += raw(generate::place(full_metadata(), little, choices));
    scattered_directory += raw(generate::place(small_directory(), little, {}, choices));
  }
  cases.push_back(legal_case("metadata/scattered", "The metadata's strings and table are in another order, with gaps.",
                             "connect\n" + scattered_metadata + "expect ack\ndirectory\n"));
  cases.push_back(legal_case("directory/scattered",
                             "A directory's records and strings are anywhere that offsets reach.",
                             scattered_directory));

  wire::Directory odd = small_directory();
  odd.categories.push_back({"none"});
  odd.categories.push_back(
      {"far",
       {{.uid = 65534, .max_uid = 65535, .name = "last %s%n", .description = std::string(3000, 'd')},
        {.uid = 300, .max_uid = 300, .multiplier = -1e300, .name = "<&\"'>", .description = "x"}}});
  cases.push_back(legal_case("directory/odd-counters",
                             "A directory has sparse uids up to 65,535, odd names and an empty category.",
                             "hello 65536\n" + raw_packet(odd)));
  cases.push_back(legal_case("capture/sparse-uids", "A client with sparse uids takes part in a capture.",
                             "hello\n" + raw_packet(small_directory()) + "require selection\ncapture\n"));

  for (const ByteOrder order : {little, ByteOrder::big}) {
    const bool big = order != little;
    const auto size = big ? wire::ThreadIdSize::four : wire::ThreadIdSize::eight;
    cases.push_back(legal_case(big ? "big-endian/every-record" : "timeline/every-message",
                               big ? "A big-endian client sends each kind of record and message."
                                   : "A timeline has each kind of message, and thread ids of eight bytes.",
                               connect_as(order) + "metadata\nexpect ack\n" + raw_packet(small_directory(), order) +
                                   "join\n" + raw_packet(wire::standard_timeline_directory(size), order) +
                                   raw_packet(each_message(size), order) + "end\n"));
  }
}

// Its packets go as they were written: the metadata, and after the ack all the rest.
std::string replay_of(Bytes recording) {
  wire::Framer framer;
  framer.feed(recording);
  std::string commands = "connect\n";
  bool acked = false;
  while (framer.next() == wire::Framer::Status::done) {
    if (framer.frame().header.type != PacketType::metadata && !std::exchange(acked, true)) commands += "expect ack\n";
    commands += raw(framer.frame().bytes);
  }
  return commands;
}

void add_replays(std::vector<MadeCase>& cases) {
  constexpr std::string_view conforming[] = {"armnn-20.05", "armnn-20.08-commands", "armnn-20.08-timeline",
                                             "armnn-21.08", "armnn-21.08-slow-ack"};
  std::string refused;
  for (const EmbeddedFile& file : subject_recordings()) {
    const std::string_view name = file.name.substr(0, file.name.rfind(".client.bin"));
    if (std::ranges::count(conforming, name) != 0) {
      cases.push_back(legal_case(fmt::format("replay/{}", name), fmt::format("The recording {} is replayed.", name),
                                 replay_of(as_bytes(file.content))));
    } else {
      // All at once, as with the damaged packets below.
      refused += "connect\n" + raw(as_bytes(file.content)) + "hangup write\n";
    }
  }
  cases.push_back(
      robust_case("replay/faulty", "Recordings of the 2019 layouts and of past defects are replayed.", refused));
}

// A host may hang up at the first damage, so each goes on a connection of its own. None waits for the ack, which may be
// slow to come: a host reads on when it has written that.
std::string each_alone(std::string_view before, PacketType type, const std::vector<ByteVector>& bodies) {
  std::string commands;
  for (const ByteVector& body : bodies) {
    commands +=
        fmt::format("connect\n{}send {:#x} {}\nhangup write\nwait 5ms\n", before, word_of(type), base::to_hex(body));
  }
  return commands;
}

ByteVector body_of_packet(const wire::Packet& packet) {
  const ByteVector whole = to_bytes(packet, little);
  return {whole.begin() + wire::header_size, whole.end()};
}

// Each of its first words in turn gets each value that breaks an offset or a count.
std::string words_damaged(std::string_view before, PacketType type, const ByteVector& body, std::size_t from,
                          std::size_t words) {
  std::vector<ByteVector> bodies;
  for (std::size_t at = from; at + 4 <= body.size() && words-- != 0; at += 4) {
    for (const std::uint64_t value :
         {std::uint64_t{0}, body.size(), std::uint64_t{0x7fff0000}, std::uint64_t{0xffffffff}}) {
      ByteVector damaged = body;
      wire::Writer(MutableBytes(damaged).subspan(at), little).u32(value);
      if (damaged != body) bodies.push_back(std::move(damaged));
    }
  }
  return each_alone(before, type, bodies);
}

std::string cut_short(std::string_view before, PacketType type, const ByteVector& body,
                      std::initializer_list<std::size_t> sizes) {
  std::vector<ByteVector> bodies;
  for (const std::size_t size : sizes) bodies.emplace_back(body).resize(size);
  return each_alone(before, type, bodies);
}

void add_damage(std::vector<MadeCase>& cases) {
  using enum PacketType;
  const std::string greeted = "metadata\n";
  const std::string listed = greeted + "directory\n";
  const std::string declared = listed + "events 0\n";
  const ByteVector hello = body_of_packet(full_metadata());
  const ByteVector counters = body_of_packet(small_directory());
  const ByteVector declarations = body_of_packet(wire::standard_timeline_directory(wire::ThreadIdSize::four));
  const ByteVector messages = body_of_packet(each_message(wire::ThreadIdSize::four));
  const std::size_t table_at = hello.size() - 4 - (8 * std::size(wire::packet_kinds));
  const auto add = [&](std::string id, std::string_view summary, const std::string& commands) {
    cases.push_back(robust_case(std::move(id), summary, commands));
  };
  add("bad-metadata/each-word", "Each word of the metadata is wrong in turn.",
      words_damaged("", metadata, hello, 4, 9) + words_damaged("", metadata, hello, table_at, 3));
  add("bad-metadata/cut-short", "The metadata is too short for its fields.",
      cut_short("", metadata, hello, {3, 4, 8, 20, 39, 40, 42, table_at + 2, hello.size() - 1}));
  constexpr std::size_t in_a_case = 16;
  for (std::size_t word = 0; 4 * word < counters.size(); word += in_a_case) {
    add(fmt::format("bad-directory/words-from-{}", word),
        fmt::format("Each word of a directory from word {} on is wrong in turn.", word),
        words_damaged(greeted, directory, counters, 4 * word, in_a_case));
  }
  add("bad-directory/cut-short", "A directory is too short for its records.",
      cut_short(greeted, directory, counters,
                {0, 3, 23, 24, 30, 50, 80, 120, counters.size() - 5, counters.size() - 3}));
  add("bad-capture/cut-short", "Captures and echoes are too short for their fields.",
      cut_short(listed, periodic_capture, {}, {0, 7, 9, 13}) + cut_short(listed, pre_job_capture, {}, {0, 8, 15, 19}) +
          cut_short(listed, post_job_capture, {}, {0, 8, 21}) + cut_short(listed, periodic_selection, {}, {1, 3, 5}) +
          cut_short(listed, job_selection, {}, {4, 7, 9}));
  add("bad-timeline/each-word", "Each count, id and length of a timeline is wrong in turn.",
      words_damaged(listed, timeline_directory, declarations, 0, 1) +
          words_damaged(listed, timeline_directory, declarations, 3, 3) +
          words_damaged(declared, timeline_messages, messages, 0, 7));
  add("bad-timeline/cut-short", "Timeline packets are too short for their fields.",
      cut_short(listed, timeline_directory, declarations, {0, 2, 5, 7, 13, 21, 101}) +
          cut_short(declared, timeline_messages, messages, {1, 4, 12, 15, 18, messages.size() - 1}));

  const auto inconsistent = [&](auto change) {
    wire::Directory changed = small_directory();
    change(changed, changed.categories.front().counters.back());
    return body_of_packet(changed);
  };
  add("bad-directory/inconsistent", "A directory's records contradict each other.",
      each_alone(
          greeted, directory,
          {inconsistent([](auto&, wire::Counter& one) { one.uid = 4; }),
           inconsistent([](auto&, wire::Counter& one) { one.max_uid = 8; }),
           inconsistent([](auto&, wire::Counter& one) { one.device = 77; }),
           inconsistent([](auto&, wire::Counter& one) { one.counter_set = 77; }),
           inconsistent([](auto&, wire::Counter& one) { one.name.clear(); }),
           inconsistent([](wire::Directory& all, auto&) { all.devices.push_back(all.devices.front()); }),
           inconsistent([](wire::Directory& all, auto&) { all.devices.front().cores = 0; }),
           inconsistent([](wire::Directory& all, auto&) { all.categories.push_back(all.categories.front()); })}));
}

}  // namespace

std::span<const MadeCase> made_cases() {
  static const std::vector<MadeCase> all = [] {
    std::vector<MadeCase> cases;
    for (const auto add : {add_metadata_cases, add_layout_cases, add_replays, add_damage}) add(cases);
    return cases;
  }();
  return all;
}

}  // namespace pipespec::certify
