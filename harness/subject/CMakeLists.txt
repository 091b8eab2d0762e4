pipespec_layer(subject
  DEPENDS pipespec_buffer pipespec_generate pipespec_rules ${CMAKE_DL_LIBS}
  TEST_DEPENDS pipespec_script rapidcheck)

set(recordings ${PROJECT_SOURCE_DIR}/corpus/recordings)
file(GLOB client_streams CONFIGURE_DEPENDS ${recordings}/armnn-*.client.bin ${recordings}/defect-*.client.bin)
pipespec_embed(pipespec_subject subject_recordings ${recordings} ${client_streams})
