# Writes the source file behind pipespec_embed().
set(entries "")
foreach(file IN LISTS FILES)
  file(RELATIVE_PATH name ${BASE} ${file})
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND entries "      {\"${name}\", \"${escaped}\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"base/embedded.h\"
namespace pipespec {
using namespace std::literals;
static constexpr EmbeddedFile files[] = {
${entries}};
std::span<const EmbeddedFile> ${FUNCTION}() { return files; }
}
")
