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

// core: only what a well-behaved host may do. robust: nonsense too. gatord: what gatord does, judged by what hurts
// then.
enum class Profile : std::uint8_t { core, robust, gatord };
inline constexpr Profile all_profiles[] = {Profile::core, Profile::robust, Profile::gatord};

constexpr std::string_view name_of(Profile profile) {
  constexpr std::string_view names[] = {"core", "robust", "gatord"};
  return names[std::to_underlying(profile)];
}

}  // namespace pipespec::conversation
