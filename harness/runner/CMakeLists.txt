pipespec_layer(runner DEPENDS pipespec_report pipespec_transport pipespec_generate pipespec_subject Threads::Threads
               pipespec_print TEST_DEPENDS pipespec_client)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/conformance/scripts/*.pipe)
pipespec_embed(pipespec_runner conformance_scripts ${PROJECT_SOURCE_DIR}/conformance/scripts ${scripts})
