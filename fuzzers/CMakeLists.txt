# Nothing here is in the default build. ci/fuzz and ci/checks/corpus ask for what they need.
set(PIPESPEC_FUZZING_ENGINE "" CACHE STRING "What to link for the fuzzer's main(), such as -fsanitize=fuzzer")
set(PIPESPEC_STATIC_SUBJECT "" CACHE STRING "A subject's archives, objects and libraries, to link into pipespec-linked-fuzzer")

# Object libraries, since nothing refers to a target: it registers itself. The first is all that fuzzing a subject needs.
add_library(pipespec_fuzz_subject OBJECT EXCLUDE_FROM_ALL
  target.cpp packets.cpp legality.cpp mutator.cpp mutate_value.cpp targets/subject.cpp)
target_include_directories(pipespec_fuzz_subject PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pipespec_fuzz_subject PUBLIC pipespec_subject pipespec_report)

add_library(pipespec_own_properties STATIC EXCLUDE_FROM_ALL own_properties.cpp)
target_link_libraries(pipespec_own_properties PUBLIC pipespec_host pipespec_subject)

file(GLOB own_targets CONFIGURE_DEPENDS targets/*.cpp)
list(FILTER own_targets EXCLUDE REGEX "/subject\\.cpp$")
add_library(pipespec_fuzz_own OBJECT EXCLUDE_FROM_ALL oracles.cpp ${own_targets})
set_target_properties(pipespec_fuzz_own PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(pipespec_fuzz_own PUBLIC pipespec_fuzz_subject pipespec_mutants pipespec_own_properties)

add_library(pipespec_fuzz_engine OBJECT EXCLUDE_FROM_ALL engine.cpp minimise.cpp)
target_link_libraries(pipespec_fuzz_engine PUBLIC pipespec_fuzz_subject pipespec_process)

add_library(pipespec_fuzz_log STATIC EXCLUDE_FROM_ALL driver/log.cpp)
target_include_directories(pipespec_fuzz_log PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pipespec_fuzz_log PUBLIC pipespec_base)

add_executable(pipespec-fuzz-tool EXCLUDE_FROM_ALL tool.cpp seeds.cpp)
target_link_libraries(pipespec-fuzz-tool PRIVATE pipespec_fuzz_subject pipespec_fuzz_own pipespec_fuzz_log)

pipespec_tests(fuzzers DEPENDS pipespec_client pipespec_fuzz_log pipespec_fuzz_subject pipespec_own_properties rapidcheck)

if(NOT PIPESPEC_FUZZING_ENGINE)
  return()
endif()

function(pipespec_fuzzer name)
  separate_arguments(engine UNIX_COMMAND "${PIPESPEC_FUZZING_ENGINE}")
  add_executable(${name} EXCLUDE_FROM_ALL $<TARGET_OBJECTS:pipespec_fuzz_engine>)
  target_link_libraries(${name} PRIVATE pipespec_fuzz_subject pipespec_process ${ARGN} ${engine})
endfunction()

pipespec_fuzzer(pipespec-fuzzer pipespec_fuzz_own)
add_custom_target(fuzzers DEPENDS pipespec-fuzzer pipespec-fuzz-tool)

# libFuzzer scans every counter after each input, so these leave our own targets out.
pipespec_fuzzer(pipespec-subject-fuzzer)
if(PIPESPEC_STATIC_SUBJECT)
  pipespec_fuzzer(pipespec-linked-fuzzer ${PIPESPEC_STATIC_SUBJECT})
  # The target's own reference is weak, and would take nothing from an archive.
  target_link_options(pipespec-linked-fuzzer PRIVATE LINKER:--undefined=pipespec_get_subject)
endif()
