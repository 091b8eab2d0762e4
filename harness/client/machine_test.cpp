#include "client/machine.h"

#include <gmock/gmock.h>

#include "client/reference_peer.h"
#include "client/test_received.h"
#include "wire/packet.h"
#include "wire/test_support.h"

namespace pipespec::client {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using wire::PacketType;
using Packets = std::vector<wire::Packet>;

wire::Packet bare(PacketType type) { return wire::RawPacket{type, {}}; }

// A started machine with its link up, in each byte order.
class MachineTest : public ::testing::TestWithParam<ByteOrder> {
 protected:
  MachineTest() {
    machine.start();
    machine.link_up();
  }

  Packets output() {
    ByteVector bytes;
    machine.take_output(bytes);
    wire::Framer framer(GetParam(), machine.metadata().max_data_length);
    framer.feed(bytes);
    Packets packets;
    while (framer.next() == wire::Framer::Status::done) packets.push_back(decoder.decode(framer.frame()).value());
    EXPECT_EQ(framer.offset(), bytes.size());
    return packets;
  }

  wire::Framer::Status feed(Bytes bytes) {
    machine.feed(bytes);
    auto status = wire::Framer::Status::done;
    while (status == wire::Framer::Status::done) status = machine.step(1s);
    return status;
  }

  Packets ask(const wire::Packet& command) {
    feed(wire::to_bytes(command, GetParam()));
    return output();
  }

  wire::Packet directory = reference_registry().directory();
  Machine machine{reference_registry().directory(), {.order = GetParam(), .max_data_length = 0, .backlog = 4096}};
  wire::PacketDecoder decoder;
};

class ActiveMachineTest : public MachineTest {
 protected:
  ActiveMachineTest() { ask(bare(PacketType::ack)); }
};

INSTANTIATE_TEST_SUITE_P(, MachineTest, ::testing::Values(ByteOrder::little, ByteOrder::big));
INSTANTIATE_TEST_SUITE_P(, ActiveMachineTest, ::testing::Values(ByteOrder::little, ByteOrder::big));

TEST_P(MachineTest, IsQuietUntilTheAckAndIgnoresASecond) {
  EXPECT_EQ(output(), Packets{machine.metadata()});
  EXPECT_THAT(ask(bare(PacketType::directory_request)), IsEmpty());
  EXPECT_THAT(ask(wire::PeriodicSelection{10'000, {0}}), IsEmpty());
  EXPECT_EQ(machine.wake_time(), never);
  EXPECT_EQ(ask(bare(PacketType::ack)), Packets{directory});
  EXPECT_THAT(ask(bare(PacketType::ack)), IsEmpty());
}

TEST_P(ActiveMachineTest, ReadsCommandsCutAtEveryByte) {
  const wire::Packet selection = wire::PeriodicSelection{10'000, {300, 0}};
  for (const std::uint8_t byte : wire::to_bytes(selection, GetParam())) feed({&byte, 1});
  EXPECT_EQ(output(), Packets{selection});
}

TEST_P(ActiveMachineTest, EchoesKnownUidsOnceAndThePeriodThatItUses) {
  EXPECT_EQ(ask(wire::PeriodicSelection{1, {9, 2, 0, 9, 65535}}), (Packets{wire::PeriodicSelection{5000, {9, 0}}}));
  EXPECT_EQ(ask(wire::PeriodicSelection{0xffffffff, {1}}), (Packets{wire::PeriodicSelection{0xffffffff, {1}}}));
  machine.on_wake(1s);
  EXPECT_EQ(machine.wake_time(), 1s + 0xffffffffus);
}

TEST_P(ActiveMachineTest, StopsInThreeWays) {
  for (const wire::PeriodicSelection& stop : {wire::PeriodicSelection{}, {0, {0}}, {10'000, {2}}}) {
    ask(wire::PeriodicSelection{10'000, {0}});
    EXPECT_EQ(ask(stop), Packets{wire::PeriodicSelection{}});
    EXPECT_EQ(machine.wake_time(), never);
  }
}

TEST_P(ActiveMachineTest, AcceptsExactlyTheLengthThatItAnnounces) {
  const std::uint32_t limit = machine.metadata().max_data_length;
  EXPECT_THAT(ask(wire::RawPacket{PacketType{0x00990000}, ByteVector(limit)}), IsEmpty());
  EXPECT_EQ(ask(bare(PacketType::directory_request)), Packets{directory});
  EXPECT_EQ(feed(wire::to_bytes(wire::RawPacket{PacketType{0x00990000}, ByteVector(limit + 1)}, GetParam())),
            wire::Framer::Status::too_long);
  EXPECT_FALSE(machine.declare(wire::Label{1, std::string(limit, 'x')}));
}

TEST_P(ActiveMachineTest, BracketsAJobWithRisingTimestamps) {
  machine.counters().add(0, 100);
  ask(wire::JobSelection{77, {0, 1}});
  const JobTicket ticket = machine.begin_job(Time(50));
  machine.counters().add(0, 3);
  machine.counters().set(1, 9);
  machine.end_job(Time(50), ticket);
  EXPECT_EQ(output(), (Packets{wire::Capture{wire::CaptureKind::pre_job, 50, 77, {{0, 0}, {1, 0}}},
                               wire::Capture{wire::CaptureKind::post_job, 51, 77, {{0, 3}, {1, 9}}}}));

  const JobTicket overtaken = machine.begin_job(2s);
  ask(wire::JobSelection{78, {8}});
  machine.end_job(3s, overtaken);
  EXPECT_THAT(output(), IsEmpty());
}

TEST_P(ActiveMachineTest, DropsCapturesButNoCountsAnswersOrDeclarations) {
  ask(bare(PacketType::activate_timeline));
  ask(wire::PeriodicSelection{10'000, {0}});
  for (int tick = 0; tick < 1000; ++tick) {
    machine.counters().add(0);
    machine.on_wake(machine.wake_time());
  }
  ASSERT_TRUE(machine.has_room_for_answers());
  machine.declare(wire::Entity{5});
  Packets packets = ask(bare(PacketType::directory_request));
  Received notice;
  notice.add(packets.back());
  EXPECT_EQ(notice.dropped_captures, machine.dropped_captures());
  packets.pop_back();
  EXPECT_EQ(packets.back(), directory);
  packets.pop_back();
  EXPECT_THAT(std::get<wire::TimelineMessages>(packets.back()).messages, ElementsAre(wire::Entity{5}));
  packets.pop_back();
  EXPECT_GT(machine.dropped_captures(), 900);
  EXPECT_EQ(packets.size() + machine.dropped_captures(), 1000);

  machine.on_wake(machine.wake_time());
  EXPECT_EQ(std::get<wire::Capture>(output().at(0)).samples.at(0).value, 1000 - packets.size());
}

TEST_P(ActiveMachineTest, DeclaresEverythingAgainOnEachActivation) {
  machine.declare(wire::Entity{5});
  const Packets start{wire::standard_timeline_directory(wire::ThreadIdSize::eight),
                      wire::TimelineMessages{.messages = {wire::Entity{5}}}};
  EXPECT_EQ(ask(bare(PacketType::activate_timeline)), start);
  EXPECT_THAT(ask(bare(PacketType::activate_timeline)), IsEmpty());
  EXPECT_THAT(ask(bare(PacketType::deactivate_timeline)), IsEmpty());
  EXPECT_EQ(ask(bare(PacketType::activate_timeline)), start);
}

TEST_P(ActiveMachineTest, AnEndedDeclarationTakesWhatRefersToItAlong) {
  using enum wire::RelationshipType;
  const wire::Message messages[] = {wire::Label{1, "one"},
                                    wire::Entity{2},
                                    wire::Entity{3},
                                    wire::EventClass{4, 1},
                                    wire::Relationship{data, 5, 2, 3},
                                    wire::Relationship{data, 6, 2, 3, 4}};
  for (const wire::Message& message : messages) machine.declare(message);
  machine.end(1);
  machine.end(99);
  Received received;
  for (const wire::Packet& packet : ask(bare(PacketType::activate_timeline))) received.add(packet);
  EXPECT_THAT(received.declared, ::testing::UnorderedElementsAre(2, 3, 5));
}

TEST_P(ActiveMachineTest, AnEntityForEachJobTakesBoundedRoomWhileTheHostStalls) {
  machine.declare(wire::Entity{1});
  ask(bare(PacketType::activate_timeline));
  Received received;
  received.declared.insert(1);
  for (wire::Guid job = 2; job < 20'000; job += 2) {
    machine.declare(wire::Entity{job});
    const wire::Message link = wire::Relationship{wire::RelationshipType::data, job + 1, 1, job};
    machine.record({&link, 1});
    machine.end(job);
    if (job % 5000 != 0) continue;
    for (const wire::Packet& packet : output()) received.add(packet);
    EXPECT_EQ(received.dropped_records, machine.dropped_records());
  }
  ByteVector waiting;
  machine.take_output(waiting);
  EXPECT_LT(waiting.size(), 40'000);
  EXPECT_GT(received.dropped_records, 0);
  EXPECT_EQ(received.undeclared, 0);
  ask(bare(PacketType::deactivate_timeline));
  EXPECT_EQ(ask(bare(PacketType::activate_timeline)).size(), 2);
}

TEST_P(ActiveMachineTest, LosesNoCountsWhenTheSelectionChanges) {
  Received received;
  machine.counters().add(8, 1000);  // before any host asked for it
  for (const wire::PeriodicSelection& selection :
       {wire::PeriodicSelection{10'000, {0}}, {20'000, {0, 8}}, {10'000, {8}}, {}}) {
    for (const wire::Packet& packet : ask(selection)) received.add(packet);
    machine.counters().add(0);
    machine.counters().add(8, 10);
  }
  EXPECT_EQ(received.sums[0], 2);
  EXPECT_EQ(received.sums[8], 20);
}

TEST_P(ActiveMachineTest, WhatWasHeldForAHostThatNeverAskedIsNeitherSentNorALoss) {
  machine.hold();
  machine.counters().add(0);
  for (wire::Guid guid = 1; guid < 1000; ++guid) machine.record(std::vector<wire::Message>{wire::Entity{guid}});
  EXPECT_TRUE(machine.awaits_host());
  machine.end_hold();
  EXPECT_FALSE(machine.takes_records());
  EXPECT_EQ(ask(bare(PacketType::activate_timeline)).size(), 1);
  EXPECT_EQ(machine.dropped_records(), 0);
  ask(wire::PeriodicSelection{10'000, {0}});
  machine.on_wake(1s);
  EXPECT_EQ(std::get<wire::Capture>(output().at(0)).samples.at(0).value, 0);
}

TEST_P(ActiveMachineTest, KeepsNothingOfASession) {
  ask(bare(PacketType::activate_timeline));
  ask(wire::JobSelection{1, {0}});
  ask(wire::PeriodicSelection{10'000, {0}});
  const JobTicket ticket = machine.begin_job(1s);
  feed(ByteVector{1, 2, 3});
  machine.link_down();
  machine.link_up();
  machine.end_job(2s, ticket);
  EXPECT_EQ(ask(bare(PacketType::ack)), (Packets{machine.metadata(), directory}));
  EXPECT_FALSE(machine.timeline_on() || machine.captures_jobs());
  EXPECT_EQ(machine.wake_time(), never);
}

TEST(Machine, RunsTheProgramsOwnHandlersAtTheVersionThatItLists) {
  constexpr PacketType own{0x08010000};
  std::vector<int> calls;
  Settings settings{.process_name = "caf\xc3\xa9", .timeline = TimelineMode::unsupported};
  settings.handlers.add(own, [&](const wire::Frame&) { calls.push_back(1); });
  settings.handlers.add(own, [&](const wire::Frame&) { calls.push_back(2); }, wire::make_version(2, 0, 0));
  ReferencePeer peer(settings);
  conversation::PeerOutput out;
  peer.on_connect(0s, out);
  for (const PacketType type : {own, PacketType::ack, own, PacketType::activate_timeline})
    peer.on_bytes(0s, wire::to_bytes(bare(type), native_order), out);

  EXPECT_THAT(calls, ElementsAre(2));
  EXPECT_EQ(test_support::frames_of(out.bytes).size(), 2);
  const wire::Metadata& metadata = peer.machine().metadata();
  EXPECT_EQ(metadata.packets.back(), (wire::PacketVersion{own, wire::make_version(2, 0, 0)}));
  EXPECT_FALSE(metadata.lists(PacketType::activate_timeline));
  EXPECT_EQ(metadata.process_name, "caf??");
}

}  // namespace
}  // namespace pipespec::client
