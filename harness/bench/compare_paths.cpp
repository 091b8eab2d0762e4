#include <fmt/format.h>

#include <filesystem>

#include "base/text_lines.h"
#include "bench/gate.h"
#include "bench/program.h"

namespace pipespec::bench {
namespace {

enum class InputKind : std::uint8_t { results, executable, subject };

InputKind kind_of_input(const std::string& path) {
  if (std::filesystem::is_directory(path)) throw std::runtime_error(path + " is a folder");
  // A pipe can be read only once, and cannot be run.
  if (std::filesystem::is_fifo(path)) return InputKind::results;
  const std::string start = base::read_text(path, sizeof("\177ELF"));
  if (!start.starts_with("\177ELF") && !start.starts_with("#!")) return InputKind::results;
  const std::string name = std::filesystem::path(path).filename();
  return name.ends_with(".so") || name.contains(".so.") ? InputKind::subject : InputKind::executable;
}

}  // namespace

Comparison compare_paths(const std::string& base, const std::string& changed, const std::string& suite,
                         const GateOptions& options) {
  const InputKind kind = kind_of_input(base);
  if (kind != kind_of_input(changed)) {
    throw std::runtime_error(
        fmt::format("{} and {} must both be executables, both subjects (*.so) or both JSON results", base, changed));
  }
  if (kind == InputKind::results) return compare_results(read_results(base), read_results(changed), options);

  if (kind == InputKind::subject && !std::filesystem::exists(suite)) {
    throw std::runtime_error(fmt::format(
        "subjects are benchmarked by {}, which is missing: build the target pipespec-benchmarks (it needs Google "
        "Benchmark), or name it with --suite",
        suite));
  }
  const auto command_for = [&](const std::string& path) {
    const std::string absolute = std::filesystem::absolute(path);
    if (kind == InputKind::executable) return Arguments{absolute};
    return Arguments{std::filesystem::absolute(suite), "--subject=" + absolute};
  };
  Program before(command_for(base));
  Program after(command_for(changed));
  return compare_sides(before, after, options);
}

}  // namespace pipespec::bench
