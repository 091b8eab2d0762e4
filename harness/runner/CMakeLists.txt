pipespec_layer(runner DEPENDS pipespec_live pipespec_report Threads::Threads TEST_DEPENDS pipespec_client)
