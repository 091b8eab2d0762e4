# pipespec_layer(NAME [DEPENDS target...] [TEST_DEPENDS target...])
# Makes the library pipespec_NAME from this folder's sources, and its test program.
function(pipespec_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DEPENDS;TEST_DEPENDS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cpp$")
  add_library(pipespec_${name} STATIC ${sources})
  target_compile_features(pipespec_${name} PUBLIC cxx_std_23)
  target_include_directories(pipespec_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/harness>)
  target_link_libraries(pipespec_${name} PUBLIC ${arg_DEPENDS})
  pipespec_tests(${name} DEPENDS pipespec_${name} ${arg_TEST_DEPENDS})
endfunction()

# pipespec_tests(NAME [ON_REQUEST] [DEPENDS target...])
# Makes the GoogleTest program NAME_test from this folder's *_test.cpp files. With ON_REQUEST, a build without tests
# has it too, where GoogleTest is installed, and makes it only when it is asked for.
function(pipespec_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg ON_REQUEST "" "DEPENDS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
  if(arg_ON_REQUEST AND NOT PIPESPEC_TESTS AND PROJECT_IS_TOP_LEVEL)
    find_package(GTest QUIET)
    set(only_on_request EXCLUDE_FROM_ALL)
  endif()
  if(NOT TARGET GTest::gmock OR NOT sources OR NOT (PIPESPEC_TESTS OR arg_ON_REQUEST))
    return()
  endif()
  add_executable(${name}_test ${only_on_request} ${sources})
  target_link_libraries(${name}_test PRIVATE ${arg_DEPENDS} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name}_test PRIVATE
    PIPESPEC_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PIPESPEC_BINARY_DIR="${PROJECT_BINARY_DIR}")
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

# pipespec_embed(TARGET FUNCTION BASE_DIR FILE...)
# Defines `std::span<const pipespec::EmbeddedFile> pipespec::FUNCTION()` (base/embedded.h) in TARGET.
function(pipespec_embed target function base)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  add_custom_command(OUTPUT ${output} DEPENDS ${ARGN} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFUNCTION=${function} -DBASE=${base} "-DFILES=${ARGN}" -P ${script})
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
