#include "cli/command.h"
#include "report/rule_text.h"
#include "report/terminal.h"

namespace pipespec::cli {
namespace {

const Command rules_command("rules", [](CLI::App& app) -> Action {
  app.description("List the rules, or explain one");
  app.footer("Example:\n  pipespec rules directory.uids-unique");
  const CLI::Option* id = app.add_option("ID", "A rule, or an area such as timeline");
  const CLI::Option* markdown = app.add_flag("--markdown")->description("Write the whole reference as Markdown");
  return [id, markdown] {
    report::print_now(*markdown ? report::rule_reference_markdown()
                      : *id     ? report::rule_explanation(id->as<std::string>())
                                : report::rule_list());
    return 0;
  };
});

}  // namespace
}  // namespace pipespec::cli
