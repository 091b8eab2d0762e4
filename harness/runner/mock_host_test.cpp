#include "runner/mock_host.h"

#include <gmock/gmock.h>

#include "client/reference_program.h"
#include "client/service.h"
#include "wire/packet.h"

namespace pipespec::runner {
namespace {

// So long that a loaded machine breaks no deadline.
const MockHostOptions patient_host{.settings = {.timeout_scale = 10}};

client::ServiceOptions client_of(const MockHost& host, ByteOrder order = native_order) {
  return {.settings = {.process_name = order == native_order ? "first" : "second", .order = order},
          .connections = transport::socket_connections(host.name())};
}

TEST(MockHost, ServesSeveralClientsAndListensPastTheLastCommand) {
  MockHost host("\xef\xbb\xbfset\t5000 0\r\n\r\nList", patient_host);
  client::Service first(client::reference_registry(), client_of(host));
  client::Service second(client::reference_registry(),
                         client_of(host, native_order == ByteOrder::big ? ByteOrder::little : ByteOrder::big));
  first.start();
  second.start();
  for (const std::string name : {"first", "second"}) {
    const SeenClient seen =
        host.wait_for([&](const SeenClient& one) { return one.captures >= 5 && one.metadata->process_name == name; });
    EXPECT_TRUE(seen.values.contains(0));
    EXPECT_TRUE(seen.connected);
  }
  first.stop();
  EXPECT_EQ(host.wait_for([](const SeenClient& one) { return !one.connected; }).metadata->process_name, "first");
  host.stop();
  ASSERT_EQ(host.clients().size(), 2);
  for (const SeenClient& seen : host.clients()) EXPECT_FALSE(any_must(seen.findings));
}

TEST(MockHost, TakesADirectoryOfTenThousandCounters) {
  client::Registry registry;
  ASSERT_TRUE(registry.add_category("Many"));
  for (int index = 0; index < 10'000; ++index)
    ASSERT_TRUE(registry.add_counter({.category = "Many", .name = std::to_string(index), .description = "One"}));
  const MockHost host("", patient_host);
  client::Service service(registry, client_of(host));
  service.start();
  const SeenClient seen = host.wait_for([](const SeenClient& one) { return one.directory.has_value(); });
  EXPECT_EQ(seen.directory->categories.at(0).counters.size(), 10'000);
  EXPECT_THAT(seen.findings, ::testing::IsEmpty());
}

TEST(MockHost, AStuckClientAndAFloodingOneLeaveAnotherAlone) {
  MockHost host("SET 5000 0", patient_host);
  const auto stuck = transport::connect_to(host.name()).value();
  ASSERT_TRUE(transport::send_some(stuck, ByteVector(5)));
  const std::jthread flood([&](const std::stop_token& stop) {
    const auto socket = transport::connect_to(host.name()).value();
    const ByteVector packet =
        to_bytes(wire::RawPacket{wire::PacketType{0x7f000000}, ByteVector(100'000)}, native_order);
    for (std::size_t at = 0; !stop.stop_requested();) {
      base::wait_for(socket, POLLOUT, std::chrono::milliseconds(10));
      at = (at + transport::send_some(socket, Bytes(packet).subspan(at)).value_or(0)) % packet.size();
    }
  });
  host.wait_for([](const SeenClient& one) { return any_must(one.findings); });
  client::Service service(client::reference_registry(), client_of(host));
  service.start();
  EXPECT_FALSE(any_must(host.wait_for_captures(10).findings));
}

TEST(MockHost, SaysWhyItCannotStartOrWait) {
  const auto throws = [](const char* text) {
    return ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr(text));
  };
  EXPECT_THAT([] { MockHost("LIST\nSET soon"); }, throws("commands:2:"));
  MockHost host("", {.patience = std::chrono::milliseconds(1)});
  EXPECT_THAT([&] { MockHost("", {.name = host.name()}); }, throws("is taken"));
  EXPECT_THAT([&] { host.wait_for_captures(1); }, throws("0 connected"));
  host.stop();
  EXPECT_THAT([&] { host.wait_for_captures(1); }, throws("has stopped"));
}

}  // namespace
}  // namespace pipespec::runner
