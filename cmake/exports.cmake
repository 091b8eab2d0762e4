# What another project sees: the same pipespec:: targets and functions, whether it fetches us or finds us installed.

# pipespec_export(TARGET NAME)
# Offers TARGET as pipespec::NAME, and adds it to `exported_targets`.
function(pipespec_export target name)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    add_executable(pipespec::${name} ALIAS ${target})
  else()
    add_library(pipespec::${name} ALIAS ${target})
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  set(exported_targets ${exported_targets} ${target} PARENT_SCOPE)
endfunction()

set(exported_targets "")
foreach(layer IN LISTS layers)
  pipespec_export(pipespec_${layer} ${layer})
endforeach()
pipespec_export(pipespec command)
pipespec_export(pipespec-client reference_client)
if(TARGET pipespec-benchmarks)
  pipespec_export(pipespec-benchmarks benchmarks)
endif()

# A folder of its own, since the header's neighbours would hide a user's subject.h or the system's values.h.
configure_file(harness/subject/pipespec_subject.h include/pipespec_subject.h COPYONLY)
add_library(pipespec_subject_header INTERFACE)
target_include_directories(pipespec_subject_header INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
pipespec_export(pipespec_subject_header subject_header)

# Shared, so that a fuzzer meets it only through C functions, whatever compiler and C++ library each was built with.
if(NOT PIPESPEC_STATIC)
  set_target_properties(pipespec_fuzz_engine PROPERTIES CXX_VISIBILITY_PRESET default)
  add_library(pipespec-fuzz SHARED)
  target_link_libraries(pipespec-fuzz PRIVATE pipespec_fuzz_engine pipespec_fuzz_subject)
  # It calls libFuzzer, which is in the program.
  target_link_options(pipespec-fuzz PRIVATE LINKER:-z,undefs)
  pipespec_export(pipespec-fuzz fuzz)
endif()

set_property(GLOBAL PROPERTY PIPESPEC_DATA_DIR ${PROJECT_SOURCE_DIR})
include(cmake/jobs.cmake)
