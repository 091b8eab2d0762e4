cmake_minimum_required(VERSION 3.25)
project(pipespec VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Fuzz, conformance and benchmark harness for Arm NN's external profiling protocol")

option(PIPESPEC_TESTS "Build pipespec's own tests (needs GoogleTest and RapidCheck)" OFF)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
# Clang 19 warns about the inside of libstdc++ 12's std::stable_sort. GCC still reports our own deprecated calls.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
if(PIPESPEC_TESTS)
  enable_testing()
endif()

# Each folder of the harness depends only on those before it.
foreach(layer wire buffer rules print host transport client generate subject report runner bench cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/harness/${layer}/CMakeLists.txt)
    add_subdirectory(harness/${layer})
  endif()
endforeach()
foreach(folder conformance/clients conformance/subjects conformance/faults conformance/tests fuzzers benchmarks)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
