# The product needs only header-only libraries, so it builds for any CPU and under any sanitizer.
find_package(Threads REQUIRED)

# Debian files fmt's and Boost's CMake packages under one CPU's folder, which a cross build does not search.
function(pipespec_find_headers name header package)
  find_path(PIPESPEC_${name}_INCLUDE_DIR ${header})
  if(NOT PIPESPEC_${name}_INCLUDE_DIR)
    message(FATAL_ERROR "${header} is missing: install ${package}")
  endif()
  include_directories(SYSTEM ${PIPESPEC_${name}_INCLUDE_DIR})
endfunction()

pipespec_find_headers(FMT fmt/format.h libfmt-dev)
pipespec_find_headers(BOOST boost/unordered/unordered_flat_map.hpp libboost1.81-dev)
pipespec_find_headers(JSON nlohmann/json.hpp nlohmann-json3-dev)
pipespec_find_headers(CLI11 CLI/CLI.hpp libcli11-dev)
pipespec_find_headers(MUSTACHE kainjow/mustache.hpp libkainjow-mustache-dev)
add_compile_definitions(FMT_HEADER_ONLY)

# Optional: only the Arm NN client and subject need it.
find_library(PIPESPEC_ARMNN_LIBRARY armnn)

if(PIPESPEC_TESTS)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  find_package(pugixml REQUIRED)
endif()
