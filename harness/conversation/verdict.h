// What a case can come to, and the profiles that cases belong to.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

namespace pipespec::conversation {

enum class Verdict : std::uint8_t { pass, fail, skip, inconclusive };

constexpr std::string_view name_of(Verdict verdict) {
  constexpr std::string_view names[] = {"pass", "fail", "skip", "inconclusive"};
  return names[std::to_underlying(verdict)];
}

// core: only what a well-behaved host may do. robust: nonsense too.
enum class Profile : std::uint8_t { core, robust };
constexpr std::string_view name_of(Profile profile) { return profile == Profile::core ? "core" : "robust"; }

}  // namespace pipespec::conversation
