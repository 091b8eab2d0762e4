// The conversations that `pipespec fuzz` holds: generated moves, some with a case of the suite among them.
#pragma once

#include "generate/conversation.h"
#include "rules/status.h"
#include "script/script.h"
#include "search/edits.h"

namespace pipespec::search {

// A session ends with its script's last step, so a script ends with one of these to give a death time to come.
std::string short_watch(const rules::Settings& settings);
inline constexpr std::string_view full_watch = "expect survival";

struct Plan {
  std::vector<generate::Move> moves;
  std::string watch;
  bool bold = false;  // it keeps what is known to fail without killing, since a death may lie behind that

  Lines lines() const;
  script::Script script() const { return script::parse_script(join_lines(lines())).value(); }
  void drop_move_at(std::size_t line);
};

// Depends on nothing but its arguments, whichever thread asks and whenever.
Plan draw_plan(std::uint64_t seed, std::uint64_t number, const rules::Settings& settings);

}  // namespace pipespec::search
