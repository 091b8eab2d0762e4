// Any Google Benchmark executable as a side. Each run is a new process, so it gets a new memory layout.
#pragma once

#include "bench/execute.h"
#include "bench/results.h"
#include "bench/side.h"

namespace pipespec::bench {

class Program : public Side {
 public:
  explicit Program(Arguments command) : command_(std::move(command)) {}

  std::vector<std::string> names() override;
  std::expected<RunTime, Failure> time(const std::string& name, const Conditions& conditions) override;
  // From the CPU's counter, or else from Valgrind.
  std::optional<double> instructions(const std::string& name) override;

  // `type` and `event` are perf_event_attr's type and config.
  std::optional<double> count_with_perf(const std::string& name, std::uint32_t type, std::uint64_t event,
                                        double seconds = 0.2) const;
  std::optional<double> count_with_valgrind(const std::string& name) const;

 private:
  struct Run {
    Result result;
    std::string log;
  };

  struct Launch {
    Execution execution;
    std::string json;

    std::expected<std::vector<Result>, std::string> results() const;
  };

  std::vector<std::string> names_at_end_of(const std::string& line) const;
  std::expected<Run, Failure> run(const std::string& name, Arguments flags, Arguments wrapper = {},
                                  std::optional<int> cpu = std::nullopt) const;
  Launch launch(const Arguments& flags, Arguments wrapper = {}, std::optional<int> cpu = std::nullopt) const;

  Arguments command_;
};

}  // namespace pipespec::bench
