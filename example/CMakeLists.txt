# A project of its own that certifies, fuzzes and benchmarks its code with pipespec. Copy this folder to start.
cmake_minimum_required(VERSION 3.25)
project(tiny LANGUAGES C)

set(PIPESPEC_URL "" CACHE STRING "The git URL to fetch pipespec from, if it is not installed")
set(PIPESPEC_TAG main CACHE STRING "The revision to fetch")
set(TINY_BASELINE "" CACHE FILEPATH "An earlier build of libtiny_subject.so, which this one must keep up with")
set(TINY_FUZZ_SECONDS 30 CACHE STRING "How long each fuzz target runs")

if(PIPESPEC_URL)
  include(FetchContent)
  FetchContent_Declare(pipespec GIT_REPOSITORY "${PIPESPEC_URL}" GIT_TAG "${PIPESPEC_TAG}")
  FetchContent_MakeAvailable(pipespec)
else()
  find_package(pipespec 0.1 REQUIRED)
endif()

add_subdirectory(src)
add_library(tiny_subject MODULE subject.c)
target_link_libraries(tiny_subject PRIVATE tiny_codec pipespec::subject_header)

enable_testing()
pipespec_add_certification(certify-client CLIENT tiny_client)
pipespec_add_certification(certify-codec SUBJECT tiny_subject)
pipespec_add_fuzzer(fuzz-codec SUBJECT tiny_subject SECONDS ${TINY_FUZZ_SECONDS})
pipespec_add_benchmark(bench-codec SUBJECT tiny_subject BASELINE "${TINY_BASELINE}")

# Properties of your own, with pipespec's generators and no adapter. They need GoogleTest and RapidCheck.
enable_language(CXX)
find_package(GTest QUIET)
find_package(rapidcheck QUIET)
if(GTest_FOUND AND rapidcheck_FOUND)
  add_executable(tiny_properties properties.cpp)
  target_link_libraries(tiny_properties PRIVATE tiny_codec pipespec::subject rapidcheck GTest::gtest_main)
  add_test(NAME properties COMMAND tiny_properties)
  set_tests_properties(properties PROPERTIES LABELS properties)
endif()
