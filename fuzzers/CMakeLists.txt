# Only the shared engine is in the default build. ci/fuzz and ci/checks/corpus ask for what else they need.
set(PIPESPEC_FUZZING_ENGINE "" CACHE STRING "What to link for the fuzzer's main(), such as -fsanitize=fuzzer")

# The one part of the reports that a fuzzer needs. The rest would take a minute to compile with sanitizers.
add_library(pipespec_fuzz_known STATIC EXCLUDE_FROM_ALL ../harness/report/known_failures.cpp)
target_link_libraries(pipespec_fuzz_known PUBLIC pipespec_rules)

# Object libraries, since nothing refers to a target: it registers itself. The first is all that fuzzing a subject needs.
add_library(pipespec_fuzz_subject OBJECT EXCLUDE_FROM_ALL
  target.cpp packets.cpp legality.cpp mutator.cpp mutate_value.cpp targets/subject.cpp)
target_include_directories(pipespec_fuzz_subject PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pipespec_fuzz_subject PUBLIC pipespec_subject pipespec_fuzz_known)

add_library(pipespec_own_properties STATIC EXCLUDE_FROM_ALL own_properties.cpp)
target_link_libraries(pipespec_own_properties PUBLIC pipespec_host pipespec_subject)

file(GLOB own_targets CONFIGURE_DEPENDS targets/*.cpp)
list(FILTER own_targets EXCLUDE REGEX "/subject\\.cpp$")
add_library(pipespec_fuzz_own OBJECT EXCLUDE_FROM_ALL oracles.cpp ${own_targets})
set_target_properties(pipespec_fuzz_own PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(pipespec_fuzz_own PUBLIC pipespec_fuzz_subject pipespec_mutants pipespec_own_properties)

add_library(pipespec_fuzz_engine OBJECT EXCLUDE_FROM_ALL engine.cpp minimise.cpp)
target_link_libraries(pipespec_fuzz_engine PUBLIC pipespec_fuzz_subject pipespec_process)

set_target_properties(pipespec_fuzz_engine PROPERTIES CXX_VISIBILITY_PRESET default)

# Shared, so that a subject's fuzzer meets it only through C functions, whatever compiler each was built with. It calls
# libFuzzer, which is in the program.
add_library(pipespec-fuzz SHARED)
target_link_libraries(pipespec-fuzz PRIVATE pipespec_fuzz_engine pipespec_fuzz_subject)
target_link_options(pipespec-fuzz PRIVATE LINKER:-z,undefs LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/engine.map)
# A heap of its own needs a C++ library of its own, or one would free what the other has allocated.
include(CheckLinkerFlag)
check_linker_flag(CXX "-shared;-static-libstdc++" PIPESPEC_HAS_STATIC_LIBSTDCXX)
if(PIPESPEC_HAS_STATIC_LIBSTDCXX AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize|-stdlib")
  target_sources(pipespec-fuzz PRIVATE own_heap.cpp)
  target_link_options(pipespec-fuzz PRIVATE -static-libstdc++)
endif()

add_library(pipespec_fuzz_log STATIC EXCLUDE_FROM_ALL driver/log.cpp)
target_include_directories(pipespec_fuzz_log PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pipespec_fuzz_log PUBLIC pipespec_base)

# The second knows only a subject's targets, and so is soon built.
add_library(pipespec-fuzz-commands OBJECT EXCLUDE_FROM_ALL tool.cpp)
target_link_libraries(pipespec-fuzz-commands PUBLIC pipespec_fuzz_subject pipespec_fuzz_log)
foreach(tool pipespec-fuzz-tool pipespec-subject-fuzz-tool)
  add_executable(${tool} EXCLUDE_FROM_ALL)
  target_link_libraries(${tool} PRIVATE pipespec-fuzz-commands pipespec_fuzz_subject)
endforeach()
target_link_libraries(pipespec-fuzz-tool PRIVATE pipespec_fuzz_own)
add_executable(pipespec-fuzz-seeds EXCLUDE_FROM_ALL seeds.cpp)
target_link_libraries(pipespec-fuzz-seeds PRIVATE pipespec_fuzz_subject pipespec_fuzz_own)

pipespec_tests(fuzzers DEPENDS pipespec_client pipespec_fuzz_log pipespec_fuzz_subject pipespec_own_properties rapidcheck)

if(NOT PIPESPEC_FUZZING_ENGINE)
  return()
endif()

separate_arguments(engine UNIX_COMMAND "${PIPESPEC_FUZZING_ENGINE}")
add_executable(pipespec-fuzzer EXCLUDE_FROM_ALL)
target_link_libraries(pipespec-fuzzer PRIVATE pipespec_fuzz_engine pipespec_fuzz_subject pipespec_fuzz_own ${engine})
target_link_options(pipespec-fuzzer PRIVATE LINKER:--gc-sections)
add_custom_target(fuzzers DEPENDS pipespec-fuzzer pipespec-fuzz-tool)

# libFuzzer scans every counter after each input, and remembers few comparisons. So code that only makes inputs and
# judges answers has no counters, and comparisons are traced only where bytes or text are read.
foreach(judge fuzz_engine fuzz_subject own_properties mutants generate subject process)
  target_compile_options(pipespec_${judge} PRIVATE -fno-sanitize=fuzzer-no-link)
endforeach()
foreach(tested fuzz_own buffer conversation rules host transport client fuzz_known base)
  target_compile_options(pipespec_${tested} PRIVATE -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth)
endforeach()
