#include "client/reference_program.h"

namespace pipespec::client {
namespace {

namespace reference_uid {
constexpr std::uint16_t inferences = 0, queue_depth = 1, cycles = 8, memory = 21, temperature = 300;
}
constexpr std::uint16_t reference_cores = 4;

Registry make_reference_registry() {
  Registry registry;
  const std::uint16_t cpu = registry.add_device("Example CPU", reference_cores).value();
  const std::uint16_t npu = registry.add_device("Example NPU", 1).value();
  const std::uint16_t pmu = registry.add_counter_set("pmu", 8).value();
  const std::uint16_t sensors = registry.add_counter_set("sensors", 2).value();
  registry.add_category("Runtime").value();
  registry.add_category("Hardware").value();
  const CounterSpec counters[] = {
      {.category = "Runtime",
       .name = "Inferences run",
       .description = "Inferences that have finished",
       .units = "inferences",
       .uid = reference_uid::inferences},
      {.category = "Runtime",
       .name = "Queue depth",
       .description = "Inferences that wait to run",
       .counter_class = wire::CounterClass::absolute,
       .interpolation = wire::Interpolation::step,
       .uid = reference_uid::queue_depth},
      {.category = "Hardware",
       .name = "Cycles",
       .description = "Cycles spent on inferences, by core",
       .units = "cycles",
       .device = cpu,
       .counter_set = pmu,
       .cores = reference_cores,
       .uid = reference_uid::cycles},
      {.category = "Hardware",
       .name = "Memory in use",
       .description = "Memory that tensors hold",
       .units = "bytes",
       .counter_class = wire::CounterClass::absolute,
       .multiplier = 1024,
       .device = npu,
       .uid = reference_uid::memory},
      {.category = "Hardware",
       .name = "Temperature",
       .description = "Temperature of the die",
       .units = "celsius",
       .counter_class = wire::CounterClass::absolute,
       .multiplier = 0.001,
       .device = npu,
       .counter_set = sensors,
       .uid = reference_uid::temperature},
  };
  for (const CounterSpec& counter : counters) registry.add_counter(counter).value();
  return registry;
}

}  // namespace

const Registry& reference_registry() {
  static const Registry registry = make_reference_registry();
  return registry;
}

ReferenceProgram::ReferenceProgram(Profiler& profiler)
    : profiler_(profiler),
      network_(profiler.entity()),
      start_(profiler.event_class(profiler.label("start_of_life").value())),
      end_(profiler.event_class(profiler.label("end_of_life").value())) {
  const wire::Guid name = profiler.label("name").value();
  profiler.link(wire::RelationshipType::label, network_, profiler.label("example network").value(), name);
}

void ReferenceProgram::run_job() {
  const Profiler::Job job(profiler_);
  const wire::Event started = profiler_.new_event();

  ++jobs_;
  Counters& counters = profiler_.counters();
  counters.add(reference_uid::inferences);
  counters.set(reference_uid::queue_depth, jobs_ % 3);
  counters.add(static_cast<std::uint16_t>(reference_uid::cycles + (jobs_ % reference_cores)), 50'000);
  counters.set(reference_uid::memory, 2048 + (jobs_ % 16));
  counters.set(reference_uid::temperature, 45'000 + (jobs_ % 500));

  using enum wire::RelationshipType;
  const wire::Guid inference = profiler_.new_guid();
  const wire::Event ended = profiler_.new_event();
  const wire::Message messages[] = {
      wire::Entity{inference},
      wire::Relationship{retention, profiler_.new_guid(), network_, inference},
      started,
      wire::Relationship{execution, profiler_.new_guid(), inference, started.guid, start_},
      ended,
      wire::Relationship{execution, profiler_.new_guid(), inference, ended.guid, end_},
  };
  profiler_.record(messages);
}

}  // namespace pipespec::client
