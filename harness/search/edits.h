// Edits to a script's lines. They work on text, so that the result reads as if a person had written it. An edit need
// not parse.
#pragma once

#include <string>
#include <vector>

namespace pipespec::search {

using Lines = std::vector<std::string>;

Lines split_lines(std::string_view text);
std::string join_lines(const Lines& lines);

// Those with lines left out, the boldest first.
std::vector<Lines> shorter_scripts(const Lines& lines);
// Those with one line made plainer, or one number smaller.
std::vector<Lines> plainer_scripts(const Lines& lines);
// Those in which lines[index] sends the same body as a packet of each kind.
std::vector<Lines> retyped_scripts(const Lines& lines, std::size_t index);
// With more repeats, which makes a race more likely.
Lines harder_script(Lines lines);

}  // namespace pipespec::search
