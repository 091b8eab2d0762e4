# The toolchain of the presets that need Clang, under whatever name it is installed.
execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../ci/lib/find-clang OUTPUT_VARIABLE clang_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT clang_folder)
  message(FATAL_ERROR "This preset needs Clang 19 or later on PATH. `ci/setup clang` installs it.")
endif()
set(CMAKE_C_COMPILER ${clang_folder}/clang)
set(CMAKE_CXX_COMPILER ${clang_folder}/clang++)
