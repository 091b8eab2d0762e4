cmake_minimum_required(VERSION 3.25)
project(pipespec VERSION 0.1.2 LANGUAGES C CXX
        DESCRIPTION "Fuzz, conformance and benchmark harness for Arm NN's external profiling protocol")

option(PIPESPEC_TESTS "Build pipespec's own tests (needs GoogleTest and RapidCheck)" OFF)
option(PIPESPEC_STATIC "Link the programs statically, and leave out all that loads a subject" OFF)

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
if(PIPESPEC_TESTS)
  enable_testing()
endif()

# Each folder of the harness depends only on those before it. ci/checks/layers reads this line.
set(layers base wire buffer conversation rules print script host transport client process live generate subject report certify search recordings runner bench)
foreach(layer IN LISTS layers ITEMS cli)
  add_subdirectory(harness/${layer})
endforeach()
add_subdirectory(conformance/clients)
if(NOT PIPESPEC_STATIC)
  if(PROJECT_IS_TOP_LEVEL)
    add_subdirectory(conformance/subjects)
    include(cmake/armnn.cmake)
  endif()
  add_subdirectory(conformance/faults)
  add_subdirectory(conformance/hosts)
  add_subdirectory(fuzzers)
  add_subdirectory(benchmarks)
endif()

include(cmake/exports.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)

  # What ci/certify builds, so that a first run does not wait for the fuzzers and benchmarks.
  add_custom_target(certify-tools)
  foreach(tool pipespec pipespec-client pipespec-armnn-client pipespec-subject-reference pipespec-subject-armnn)
    if(TARGET ${tool})
      add_dependencies(certify-tools ${tool})
    endif()
  endforeach()
endif()
