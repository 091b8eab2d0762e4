#include "script/script.h"

#include <stdexcept>

#include "script/tree.h"

namespace pipespec::script {

std::expected<Script, base::TextError> parse_script(std::string_view text) {
  const auto tree = parse_tree(text);
  if (!tree) return std::unexpected(tree.error());
  return flatten(*tree);
}

Script load_script(const std::string& path, IfBlank if_blank) {
  const auto tree = parse_tree(base::read_text(path));
  if (!tree) throw std::runtime_error(tree.error().in(path));
  if (tree->commands.empty() && if_blank == IfBlank::refuse)
    throw std::runtime_error(path + ": the file holds no command, so it would test nothing");
  auto script = flatten(*tree);
  if (!script) throw std::runtime_error(script.error().in(path));
  return std::move(*script);
}

}  // namespace pipespec::script
