add_executable(pipespec-client reference_client.cpp)
target_link_libraries(pipespec-client PRIVATE pipespec_client)

if(PIPESPEC_ARMNN_LIBRARY)
  add_executable(pipespec-armnn-client armnn_client.cpp)
  target_compile_features(pipespec-armnn-client PRIVATE cxx_std_17)
  target_link_libraries(pipespec-armnn-client PRIVATE ${PIPESPEC_ARMNN_LIBRARY} Threads::Threads)
endif()
