if(PROJECT_IS_TOP_LEVEL)
  add_executable(pipespec-planted-host planted_host.cpp)
  target_link_libraries(pipespec-planted-host PRIVATE pipespec_transport)
endif()
