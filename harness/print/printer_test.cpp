#include "print/printer.h"

#include <gmock/gmock.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "wire/packet.h"
#include "wire/test_support.h"

namespace pipespec::print {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

struct Printed {
  std::string text;
  std::vector<nlohmann::json> objects;
  std::optional<Damage> damage;  // of the last packet
};

// Throws if a line is not JSON.
Printed print_stream(Bytes stream) {
  Printed printed;
  std::string json;
  Output text_output([&](std::string_view text) { printed.text += text; });
  Output json_output([&](std::string_view text) { json += text; });
  const auto as_text = text_printer(text_output);
  const auto as_json = json_printer(json_output);
  for (const wire::Frame& frame : test_support::frames_of(stream)) {
    as_text->print({}, frame);
    printed.damage = as_json->print({}, frame);
    json_output.flush();
    EXPECT_EQ(json.find('\n'), json.size() - 1);
    printed.objects.push_back(nlohmann::json::parse(std::exchange(json, {})));
  }
  text_output.flush();
  return printed;
}

ByteVector stream_of(const std::vector<wire::Packet>& packets, ByteOrder order = ByteOrder::little) {
  ByteVector stream;
  for (const wire::Packet& packet : packets) append(stream, to_bytes(packet, order));
  return stream;
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(as_bytes(text), [](std::uint8_t c) { return (c < ' ' && c != '\n') || c == 0x7f; });
}

TEST(Printer, NamesCountersAndResolvesLabelsInEitherByteOrder) {
  const wire::Guid name = 0xfedcba9876543211;
  for (const ByteOrder order : {ByteOrder::little, ByteOrder::big}) {
    const Printed printed = print_stream(stream_of(
        {wire::Metadata{}, wire::Directory{.categories = {{"Core", {{.uid = 5, .max_uid = 8, .name = "Busy"}}}}},
         wire::Capture{wire::CaptureKind::post_job, 99, 0x1f, {{7, 12}, {9, 13}}},
         wire::TimelineMessages{.messages = {wire::Label{name, "start"}, wire::EventClass{3, name},
                                             wire::Relationship{wire::RelationshipType::execution, 4, 0, 2, 3}}}},
        order));
    EXPECT_THAT(printed.text, HasSubstr("object 0x1f\n    Busy (uid 7, core 2) = 12\n    uid 9 = 13\n"));
    EXPECT_THAT(printed.text, HasSubstr("execution link 0x4: 0x0 -> 0x2 as \"start\"\n"));
    EXPECT_EQ(printed.objects[2]["samples"][0]["value"], 12);
    EXPECT_EQ(printed.objects[3]["messages"][0]["guid"], "0xfedcba9876543211");
  }
}

TEST(Printer, KeepsEveryByteOfAStringAsText) {
  std::string nasty = "\x1b[2J\xc2\x9b";
  for (int byte = 255; byte > 0; --byte) nasty += static_cast<char>(byte);
  const wire::Counter counter{
      .multiplier = std::numeric_limits<double>::quiet_NaN(), .name = nasty, .description = nasty, .units = nasty};
  const Printed printed = print_stream(stream_of({
      wire::Metadata{.info = nasty, .hardware_version = nasty, .software_version = nasty, .process_name = nasty},
      wire::Directory{{{1, 1, nasty}}, {{1, 1, nasty}}, {{nasty, {counter}}}},
      wire::Capture{.samples = {{0, 1}}},
      wire::TimelineMessages{.messages = {wire::Label{1, nasty}, wire::EventClass{2, 1}, wire::Label{3, "\"\\\né"}}},
      wire::TimelineDirectory{.declarations = {{0, nasty, nasty, nasty, nasty}}},
  }));
  EXPECT_FALSE(has_control_character(printed.text));
  EXPECT_THAT(printed.text, Not(HasSubstr("\xc2\x9b")));
  EXPECT_EQ(printed.objects[1]["directory"]["categories"][0]["counters"][0]["multiplier"], "nan");
  EXPECT_EQ(printed.objects[3]["messages"][2]["text"], "\"\\\né");
}

TEST(Printer, GivesOneObjectForAPacketWhereverItIsDamaged) {
  const ByteVector recording = test_support::read_recording("armnn-19.11.client.bin");
  std::set<wire::PacketType> types;
  std::size_t damaged = 0;
  for (const wire::Frame& frame : test_support::frames_of(recording)) {
    if (!types.insert(frame.header.type).second) continue;
    for (std::size_t at = wire::header_size + 3; at < frame.bytes.size(); at += 12) {
      ByteVector packet(frame.bytes.begin(), frame.bytes.end());
      packet[at] ^= 0x9b;
      const Printed printed = print_stream(packet);
      ASSERT_EQ(printed.objects.size(), 1);
      EXPECT_EQ(printed.objects[0].contains("error"), printed.damage.has_value());
      EXPECT_FALSE(has_control_character(printed.text));
      damaged += printed.damage ? 1 : 0;
    }
  }
  EXPECT_GT(damaged, 20);
}

TEST(Printer, RefusesASmallDirectoryThatStandsForAHugeOne) {
  constexpr std::size_t devices = 2000;
  const std::string name(20'000, 'x');
  ByteVector body(wire::directory_size::header + (4 * devices) + wire::directory_size::device +
                  wire::string_size(name));
  wire::Writer writer(body, ByteOrder::little);
  for (const std::size_t word : std::initializer_list<std::size_t>{devices << 16, 24, 0, 0, 0, 0}) writer.u32(word);
  for (std::size_t entry = 0; entry < devices; ++entry) writer.u32(4 * devices);
  writer.halves(1, 1);
  writer.u32(wire::directory_size::device);
  writer.string(name);

  const Printed printed = print_stream(stream_of({wire::RawPacket{wire::PacketType::directory, body}}));
  ASSERT_TRUE(printed.damage && printed.damage->past_limit);
  EXPECT_THAT(printed.text, HasSubstr("past the limit of 256 times"));
  EXPECT_LT(printed.text.size(), 1000);
}

TEST(Output, KeepsPiecesInOrderAcrossItsBlocks) {
  std::string expected;
  std::string got;
  Output output([&](std::string_view text) { got += text; });
  for (std::size_t size = 1; size < 200'000; size += (size / 8) + 1) {
    const std::string piece(size, 'a');
    output.put(piece, ~std::uint64_t{0}, Hex{~std::uint64_t{0}});
    expected += piece + "184467440737095516150xffffffffffffffff";
  }
  output.flush();
  EXPECT_TRUE(got == expected);
}

}  // namespace
}  // namespace pipespec::print
