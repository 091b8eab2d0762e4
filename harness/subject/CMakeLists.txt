pipespec_layer(subject DEPENDS pipespec_buffer pipespec_rules ${CMAKE_DL_LIBS})
