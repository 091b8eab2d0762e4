# Makes build/PRESET/lib/libpipespec-subject-NAME.so.
function(pipespec_subject name source)
  add_library(pipespec-subject-${name} MODULE ${source})
  target_include_directories(pipespec-subject-${name} PRIVATE ${PROJECT_SOURCE_DIR}/harness)
  target_link_libraries(pipespec-subject-${name} PRIVATE ${ARGN})
endfunction()

pipespec_subject(reference reference_subject.cpp pipespec_subject)

pipespec_subject(example example_subject.c)
target_include_directories(pipespec-subject-example PRIVATE ${PROJECT_SOURCE_DIR}/harness/subject)
set_target_properties(pipespec-subject-example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

# Built only for the tests and fuzzers that ask for them.
add_library(pipespec_planted STATIC EXCLUDE_FROM_ALL planted.cpp planted_subtle.cpp sound_twins.cpp)
target_include_directories(pipespec_planted PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pipespec_planted PUBLIC pipespec_subject)
pipespec_subject(planted planted_subject.cpp pipespec_planted)
set_target_properties(pipespec-subject-planted PROPERTIES EXCLUDE_FROM_ALL ON)
pipespec_tests(planted DEPENDS pipespec_planted pipespec_certify)
