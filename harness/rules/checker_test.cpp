#include "rules/checker.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "rules/findings.h"

#include "wire/packet.h"
#include "wire/test_support.h"

namespace pipespec::rules {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

std::vector<std::string> ids_at(Level level, const std::vector<Finding>& findings) {
  std::vector<std::string> ids;
  for (const Finding& finding : findings) {
    if (finding.level == level) ids.emplace_back(finding.rule->id);
  }
  return ids;
}

std::vector<Finding> check_file(const std::string& name) {
  return check_recording(test_support::read_recording(name + ".client.bin"));
}

ByteVector stream_of(const std::vector<wire::Packet>& packets) {
  wire::Metadata metadata{.max_data_length = wire::max_body_size};
  for (const wire::PacketKind& kind : wire::packet_kinds) metadata.packets.push_back({kind.type});
  ByteVector stream = to_bytes(metadata, native_order);
  for (const wire::Packet& packet : packets) append(stream, to_bytes(packet, native_order));
  return stream;
}

const wire::Directory two_counters{
    .categories = {{"c", {{.uid = 1, .max_uid = 1, .name = "a"}, {.uid = 2, .max_uid = 2, .name = "b"}}}}};

wire::Capture capture_at(int milliseconds, std::uint16_t uid) {
  return {.timestamp = milliseconds * std::uint64_t{1'000'000}, .samples = {{uid, 0}}};
}

TEST(Recordings, TodaysArmNnBreaksOnlyTheTimelineDirectorysLength) {
  for (const char* name : {"armnn-20.08-commands", "armnn-20.08-timeline", "armnn-20.08-file-only", "armnn-21.08",
                           "armnn-21.08-slow-ack"}) {
    EXPECT_THAT(ids_at(Level::must, check_file(name)), IsEmpty()) << name;
    EXPECT_THAT(ids_at(Level::should, check_file(name)), ElementsAre("timeline.directory-length")) << name;
  }
}

TEST(Recordings, OlderLayoutsAreReadAndNamed) {
  EXPECT_THAT(ids_at(Level::must, check_file("armnn-20.05")), IsEmpty());
  EXPECT_THAT(ids_at(Level::must, check_file("armnn-20.02")),
              UnorderedElementsAre("metadata.offset-in-bounds", "directory.offsets-current",
                                   "directory.category-three-words", "directory.uids-unique"));
  EXPECT_THAT(ids_at(Level::must, check_file("armnn-19.11")), ::testing::Contains("capture.type-current"));
}

TEST(Recordings, CapturesWithoutADirectoryMeanNothing) {
  EXPECT_THAT(ids_at(Level::must, check_file("armnn-21.08-no-directory")),
              ::testing::Contains("handshake.directory-follows-ack"));
}

TEST(Recordings, EachDefectIsPlacedWhereItFirstShows) {
  const auto first_must = [](const std::vector<Finding>& findings) {
    return *std::ranges::find(findings, Level::must, &Finding::level);
  };
  EXPECT_EQ(first_must(check_file("defect-name-offset-in-words")).place->byte, 196U);
  const Finding framing = check_file("defect-directory-length").back();
  EXPECT_EQ(framing.place->byte, 1059U);
  EXPECT_THAT(framing.message, HasSubstr("packet 2 (counter directory) has the length 920 at byte 135"));
}

TEST(Recordings, ACutFileIsAFramingFault) {
  const ByteVector stream = test_support::read_recording("armnn-21.08.client.bin");
  EXPECT_THAT(ids_at(Level::must, check_recording(Bytes(stream).first(500))), ElementsAre("framing.packets-whole"));
}

TEST(Recordings, CheckingGoesOnAfterAnUnknownPacket) {
  const auto findings = check_recording(
      stream_of({two_counters, wire::RawPacket{wire::PacketType{0x08000000}, {1, 2}}, capture_at(1, 1)}));
  EXPECT_THAT(ids_at(Level::must, findings), ElementsAre("framing.type-known", "capture.only-selected"));
}

TEST(Recordings, ACaptureMayBeJustAheadOfItsEchoOrJustBehindItsStop) {
  const wire::PeriodicSelection echo{10'000, {1}};
  const wire::PeriodicSelection stop{};
  EXPECT_THAT(
      check_recording(stream_of({two_counters, capture_at(1, 1), echo, capture_at(11, 1), stop, capture_at(21, 1)})),
      IsEmpty());
  EXPECT_THAT(ids_at(Level::must,
                     check_recording(stream_of({two_counters, echo, stop, capture_at(21, 1), capture_at(900, 1)}))),
              ElementsAre("capture.stops"));
}

TEST(Recordings, AnEchoedUidThatNeverComesIsMissed) {
  std::vector<wire::Packet> packets = {two_counters, wire::PeriodicSelection{10'000, {1, 2}}};
  for (int i = 1; i < 9; ++i) packets.emplace_back(capture_at(10 * i, 1));
  EXPECT_THAT(ids_at(Level::must, check_recording(stream_of(packets))), ElementsAre("capture.every-uid-arrives"));
}

TEST(Recordings, AUidThatStopsComingIsMissed) {
  std::vector<wire::Packet> packets = {two_counters, wire::PeriodicSelection{10'000, {1, 2}}, capture_at(1, 2)};
  for (int i = 1; i < 100; ++i) packets.emplace_back(capture_at(10 * i, 1));
  EXPECT_THAT(ids_at(Level::must, check_recording(stream_of(packets))), ElementsAre("capture.every-uid-arrives"));
}

TEST(Recordings, AnUndeclaredGuidMayHaveBeenLostInAStall) {
  const auto findings = check_recording(stream_of({two_counters, standard_timeline_directory(wire::ThreadIdSize::eight),
                                                   wire::TimelineMessages{.messages = {wire::EventClass{1, 2}}}}));
  EXPECT_THAT(ids_at(Level::should, findings), ElementsAre("timeline.guids-declared"));
  EXPECT_FALSE(any_must(findings));
}

std::vector<Finding> check_live(const std::string& name) {
  using enum conversation::EventKind;
  const ByteVector stream = test_support::read_recording(name + ".client.bin");
  const std::size_t metadata_size = wire::header_size + wire::Reader(stream, ByteOrder::little).record<8>(0)->u32<4>();
  Checker checker({});
  checker.on({connected});
  checker.on({.kind = bytes, .bytes = Bytes(stream).first(metadata_size)});
  const ByteVector ack = to_bytes(wire::Packet(wire::RawPacket{wire::PacketType::ack, {}}), ByteOrder::little);
  checker.on({.kind = bytes, .side = wire::Sender::host, .bytes = ack});
  checker.on({.kind = bytes, .bytes = Bytes(stream).subspan(metadata_size)});
  checker.on({finished});
  return checker.findings();
}

TEST(Gatord, WhatCostsItDataIsAMustAndAMovedUidIsNot) {
  for (const auto check : {check_file, check_live}) {
    EXPECT_THAT(ids_at(Level::must, check("names-collide")), ElementsAre("directory.names-distinct"));
    EXPECT_THAT(ids_at(Level::must, check("description-changes")), ElementsAre("directory.counters-unchanged"));
    EXPECT_THAT(ids_at(Level::must, check("uid-moves")), IsEmpty());
    EXPECT_THAT(ids_at(Level::should, check("uid-moves")), ::testing::Contains("directory.uids-stay"));
  }
}

TEST(Gatord, TheCountersOfASetShareItsNameAndDoNotCollide) {
  wire::Directory directory{.counter_sets = {{1, 2, "s"}, {2, 0, "unused"}},
                            .categories = {{"c",
                                            {{.uid = 1, .max_uid = 1, .counter_set = 1, .name = "a b"},
                                             {.uid = 2, .max_uid = 2, .counter_set = 1, .name = "a_b"}}}}};
  EXPECT_THAT(check_recording(stream_of({directory})), IsEmpty());
  directory.counter_sets = {{1, 1, "s_t"}, {2, 1, "t"}};
  directory.categories.push_back({"c_s", {{.uid = 3, .max_uid = 3, .counter_set = 2, .name = "other"}}});
  EXPECT_THAT(ids_at(Level::must, check_recording(stream_of({directory}))), ElementsAre("directory.names-distinct"));
}

TEST(Guids, AReusedOneIsMarked) {
  const wire::TimelineMessages messages{.messages = {wire::Entity{7}, wire::Event{1, 2, 7}}};
  const ByteVector stream = stream_of({two_counters, standard_timeline_directory(wire::ThreadIdSize::eight), messages});
  const Place place = check_recording(stream).at(0).place.value();
  EXPECT_EQ(place.size, 8U);
  EXPECT_EQ(wire::Reader(stream, native_order).record<8>(place.byte)->u64<0>(), 7U);
}

TEST(Guids, ReuseIsSeenWhetherTheyCountUpOrNot) {
  for (const std::uint64_t step : {std::uint64_t{1}, std::uint64_t{900}, std::uint64_t{0x9e3779b97f4a7c15}}) {
    for (const std::uint64_t reused : {0, 1, 2999}) {
      wire::TimelineMessages packet;
      for (std::uint64_t i = 0; i < 3000; ++i) packet.messages.emplace_back(wire::Entity{5'000'000 + (i * step)});
      packet.messages.emplace_back(wire::Label{5'000'000 + (reused * step), "x"});
      const auto findings =
          check_recording(stream_of({two_counters, standard_timeline_directory(wire::ThreadIdSize::eight), packet}));
      EXPECT_THAT(ids_at(Level::must, findings), ElementsAre("timeline.guids-unique")) << step << ' ' << reused;
      EXPECT_EQ(findings.at(0).count, 1U);
    }
  }
}

TEST(Guids, PastTheLimitThereIsNoVerdict) {
  const ByteVector stream = test_support::read_recording("armnn-20.08-timeline.client.bin");
  Checker checker({.source = Source::recording, .max_guids = 100});
  checker.on({.kind = conversation::EventKind::bytes, .bytes = stream});
  checker.on({conversation::EventKind::finished});
  EXPECT_EQ(checker.outcome().verdict, conversation::Verdict::inconclusive);
  EXPECT_THAT(checker.outcome().reason, HasSubstr("limit of 100 GUIDs"));
  EXPECT_THAT(ids_at(Level::should, checker.findings()), ElementsAre("timeline.directory-length"));
}

TEST(Quote, EscapesWhatATerminalWouldActOn) {
  EXPECT_EQ(base::quote("a\x1b[2J\xff\xc3\n\xc2\x9b"), R"("a\x1b[2J\xff\xc3\n\x9b")");
}

TEST(Catalogue, IdsAreUniqueAndInAKnownArea) {
  for (const RuleId rule : all_rules()) {
    EXPECT_THAT(
        std::string(rule->id),
        ::testing::MatchesRegex(
            "(framing|metadata|handshake|directory|selection|capture|timeline|clock|survival|host|buffer)\\.[a-z-]+"));
    EXPECT_EQ(find_rule(rule->id), &*rule) << rule->id;
  }
}

}  // namespace
}  // namespace pipespec::rules
