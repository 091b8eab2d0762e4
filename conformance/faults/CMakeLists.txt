# The fuzzers use this library too.
add_library(pipespec_mutants STATIC EXCLUDE_FROM_ALL
  tampered_peer.cpp form_faults.cpp conversation_faults.cpp endurance_faults.cpp gatord_faults.cpp legal_variants.cpp)
target_include_directories(pipespec_mutants PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pipespec_mutants PUBLIC pipespec_client pipespec_generate)

if(PROJECT_IS_TOP_LEVEL)
  add_executable(pipespec-threaded-client threaded_client.cpp)
  target_link_libraries(pipespec-threaded-client PRIVATE pipespec_client)
endif()

add_executable(pipespec-fuzz-proof EXCLUDE_FROM_ALL fuzz_proof.cpp)
target_link_libraries(pipespec-fuzz-proof PRIVATE pipespec_mutants pipespec_search)

add_executable(pipespec-mutant-client EXCLUDE_FROM_ALL mutant_client.cpp)
target_link_libraries(pipespec-mutant-client PRIVATE pipespec_mutants)

pipespec_tests(proof ON_REQUEST DEPENDS pipespec_mutants pipespec_search)
if(PIPESPEC_TESTS)
  add_dependencies(proof_test pipespec-mutant-client)
endif()
