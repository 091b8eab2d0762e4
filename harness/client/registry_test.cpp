#include "client/registry.h"

#include <gmock/gmock.h>

#include <cmath>

#include "wire/framer.h"

namespace pipespec::client {
namespace {

using ::testing::HasSubstr;

class RegistryTest : public ::testing::Test {
 protected:
  RegistryTest() { registry.add_category("Runtime").value(); }

  Registry registry;
  CounterSpec spec{.category = "Runtime", .name = "Jobs run", .description = "Jobs"};
};

TEST_F(RegistryTest, GivesEachCoreAUid) {
  spec.cores = 4;
  EXPECT_EQ(registry.add_counter(spec), 0);
  spec.device = registry.add_device("Some CPU", 4).value();
  EXPECT_EQ(registry.add_counter(spec), 4);
  EXPECT_EQ(registry.directory().categories.at(0).counters.at(1).max_uid, 7);
}

TEST_F(RegistryTest, RefusesCountersThatGatordCouldNotOffer) {
  registry.add_counter(spec).value();
  spec.name = "Jobs_run";
  EXPECT_THAT(registry.add_counter(spec).error(), HasSubstr("Runtime_Jobs_run"));
  spec.counter_set = registry.add_counter_set("pmu", 1).value();
  EXPECT_TRUE(registry.add_counter(spec));
  EXPECT_THAT(registry.add_counter_set("none", 0).error(), HasSubstr("count of 0"));
}

TEST_F(RegistryTest, RefusesWhatAHostWouldAndChangesNothing) {
  registry.add_counter({.category = "Runtime", .name = "Taken", .description = "d", .cores = 3, .uid = 10}).value();
  const wire::Directory before = registry.directory();
  const std::pair<void (*)(CounterSpec&), const char*> mistakes[] = {
      {[](CounterSpec& s) { s.name = ""; }, "name"},
      {[](CounterSpec& s) { s.name = "Taken"; }, "name is taken"},
      {[](CounterSpec& s) { s.description = "\xc2\xb5s"; }, "description"},
      {[](CounterSpec& s) { s.units = "m/s"; }, "units"},
      {[](CounterSpec& s) { s.category = "Other"; }, "category"},
      {[](CounterSpec& s) { s.device = 1; }, "device"},
      {[](CounterSpec& s) { s.counter_set = 1; }, "counter set"},
      {[](CounterSpec& s) { s.multiplier = 0; }, "multiplier"},
      {[](CounterSpec& s) { s.multiplier = NAN; }, "multiplier"},
      {[](CounterSpec& s) { s.counter_class = wire::CounterClass{2}; }, "class"},
      {[](CounterSpec& s) { s.interpolation = wire::Interpolation{2}; }, "interpolation"},
      {[](CounterSpec& s) { s.cores = 0; }, "core"},
      {[](CounterSpec& s) { s.uid = 12; }, "uid is taken"},
      {[](CounterSpec& s) { s.uid = 9, s.cores = 2; }, "uid is taken"},
      {[](CounterSpec& s) { s.uid = 65535, s.cores = 2; }, "65535"},
  };
  for (const auto& [make, message] : mistakes) {
    CounterSpec wrong = spec;
    make(wrong);
    const auto added = registry.add_counter(wrong);
    EXPECT_THAT(added ? "accepted" : added.error(), HasSubstr(message));
  }
  EXPECT_FALSE(registry.add_category("Runtime"));
  EXPECT_FALSE(registry.add_category("two words"));
  EXPECT_FALSE(registry.add_counter_set("", 1));
  EXPECT_FALSE(registry.add_device(std::string("a\0b", 3), 1));
  EXPECT_EQ(registry.directory(), before);
}

TEST_F(RegistryTest, FillsAPacketToTheByteAndNoFurther) {
  spec.description = "abc";
  Registry small = registry;
  small.add_counter(spec).value();
  spec.description.resize(3 + wire::max_body_size + wire::header_size - encoded_size(small.directory()), 'x');
  ASSERT_TRUE(registry.add_counter(spec));
  EXPECT_EQ(encoded_size(registry.directory()), wire::header_size + wire::max_body_size);
  EXPECT_THAT(registry.add_category("More").error(), HasSubstr("64 MiB"));
}

}  // namespace
}  // namespace pipespec::client
