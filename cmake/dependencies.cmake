# The product needs only header-only libraries, so it builds for any CPU and under any sanitizer.
find_package(Threads REQUIRED)

# Debian files fmt's and Boost's CMake packages under one CPU's folder, which a cross build does not search.
function(pipespec_find_headers name header package)
  find_path(PIPESPEC_${name}_INCLUDE_DIR ${header} PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  if(PIPESPEC_${name}_INCLUDE_DIR)
    include_directories(SYSTEM ${PIPESPEC_${name}_INCLUDE_DIR})
  elseif(PROJECT_IS_TOP_LEVEL OR name STREQUAL "FMT")
    message(FATAL_ERROR "${header} is missing: install it (Debian's ${package}), or add its prefix to CMAKE_PREFIX_PATH")
  else()
    # A project that fetches only the client library can do without. jobs.cmake tells the others.
    set_property(GLOBAL APPEND PROPERTY PIPESPEC_MISSING_PACKAGES ${package})
  endif()
endfunction()

pipespec_find_headers(FMT fmt/format.h libfmt-dev)
pipespec_find_headers(BOOST boost/unordered/unordered_flat_map.hpp "libboost-dev, 1.81 or later")
pipespec_find_headers(JSON nlohmann/json.hpp nlohmann-json3-dev)
pipespec_find_headers(CLI11 CLI/CLI.hpp libcli11-dev)
pipespec_find_headers(MUSTACHE kainjow/mustache.hpp libkainjow-mustache-dev)
add_compile_definitions(FMT_HEADER_ONLY)

if(PIPESPEC_TESTS AND CMAKE_CROSSCOMPILING)
  # Debian's libraries are for the build machine, so the tests that need more than GoogleTest cannot be built.
  set(PIPESPEC_GOOGLETEST_SOURCES /usr/src/googletest CACHE PATH "GoogleTest's sources, for a cross build")
  set(INSTALL_GTEST OFF)
  add_subdirectory(${PIPESPEC_GOOGLETEST_SOURCES} googletest EXCLUDE_FROM_ALL SYSTEM)
  foreach(library gtest gtest_main gmock)
    target_compile_options(${library} PRIVATE -w -O0)
  endforeach()
elseif(PIPESPEC_TESTS)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  find_package(pugixml REQUIRED)
endif()
