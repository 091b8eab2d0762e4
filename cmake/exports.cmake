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

# What we support. docs/install.md has the same lists.
set(public_layers wire buffer rules print host transport client generate subject report runner bench)
set(public_headers
  wire/packet.h
  buffer/ring.h buffer/sender.h
  transport/connection.h transport/faults.h transport/file_only.h transport/handlers.h transport/recorder.h
  transport/socket_connection.h transport/test_host.h
  client/machine.h client/reference_peer.h client/reference_program.h client/service.h client/settings.h client/state.h
  client/test_start.h
  runner/mock_host.h
  generate/buffer_plan.h generate/choices.h generate/conversation.h generate/packets.h generate/placement.h
  generate/shrink.h generate/streams.h
  subject/properties.h subject/rapidcheck_gens.h subject/reference.h)

# A layer that these link is offered too, since they are static, but under a name that promises nothing.
set(exported_targets "")
set(linked "")
set(later_first ${layers})
list(REVERSE later_first)
foreach(layer IN LISTS later_first)
  if(layer IN_LIST public_layers)
    pipespec_export(pipespec_${layer} ${layer})
  elseif(pipespec_${layer} IN_LIST linked)
    pipespec_export(pipespec_${layer} internal_${layer})
  else()
    continue()
  endif()
  get_property(libraries TARGET pipespec_${layer} PROPERTY LINK_LIBRARIES)
  list(APPEND linked ${libraries})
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

if(TARGET pipespec-fuzz)
  pipespec_export(pipespec-fuzz fuzz)
endif()

set_property(GLOBAL PROPERTY PIPESPEC_DATA_DIR ${PROJECT_SOURCE_DIR})
include(cmake/jobs.cmake)
