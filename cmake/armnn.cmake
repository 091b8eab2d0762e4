# Arm NN as a client and as a subject. Both are optional: what cannot be built against the installed release is left out.
find_library(PIPESPEC_ARMNN_LIBRARY armnn)
find_path(PIPESPEC_ARMNN_INCLUDE_DIR armnn/Version.hpp PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
if(NOT PIPESPEC_ARMNN_LIBRARY OR NOT PIPESPEC_ARMNN_INCLUDE_DIR)
  return()
endif()

add_library(pipespec_armnn INTERFACE IMPORTED)
target_include_directories(pipespec_armnn INTERFACE ${PIPESPEC_ARMNN_INCLUDE_DIR} ${PIPESPEC_ARMNN_INCLUDE_DIR}/armnn/profiling)
target_link_libraries(pipespec_armnn INTERFACE ${PIPESPEC_ARMNN_LIBRARY} Threads::Threads)

set(version_header ${PIPESPEC_ARMNN_INCLUDE_DIR}/armnn/Version.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_header})
file(STRINGS ${version_header} major REGEX "^#define ARMNN_MAJOR_VERSION")
string(REGEX MATCH "[0-9]+" major "${major}")
# The releases whose classes armnn_classes.h declares, by the library's major version.
set(release_22 20.08)
set(release_33 23.08)
set(release ${release_${major}})

# The client uses only the public interface, so it may well build against another release.
set(client ${PROJECT_SOURCE_DIR}/conformance/clients/armnn_client.cpp)
if(NOT release)
  try_compile(client_builds SOURCES ${client} CXX_STANDARD 17 LINK_LIBRARIES pipespec_armnn NO_CACHE)
endif()
if(release OR client_builds)
  add_executable(pipespec-armnn-client ${client})
  target_compile_features(pipespec-armnn-client PRIVATE cxx_std_17)
  target_link_libraries(pipespec-armnn-client PRIVATE pipespec_armnn)
else()
  message(STATUS "The Arm NN client is left out: it does not compile with libarmnn ${major}")
endif()

if(NOT release)
  message(STATUS "The Arm NN subject is left out: it knows the classes of 20.08 and 23.08, and this is libarmnn ${major}")
  return()
endif()
pipespec_subject(armnn conformance/subjects/armnn_subject.cpp pipespec_armnn)
target_compile_features(pipespec-subject-armnn PRIVATE cxx_std_23)
# UBSan would compare our declarations of Arm NN's classes with the library's fuller ones.
target_compile_options(pipespec-subject-armnn PRIVATE -fno-sanitize=vptr)

# The installed release's known failures, under names that hold for any release.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/known-failures)
foreach(kind "" -subject -fuzz)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/conformance/known-failures/armnn-${release}${kind}.txt
       ${PROJECT_BINARY_DIR}/known-failures/armnn${kind}.txt SYMBOLIC COPY_ON_ERROR)
endforeach()
