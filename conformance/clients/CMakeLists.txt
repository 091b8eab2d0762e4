add_executable(pipespec-client reference_client.cpp)
target_link_libraries(pipespec-client PRIVATE pipespec_client)
