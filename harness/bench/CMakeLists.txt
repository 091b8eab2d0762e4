pipespec_layer(bench DEPENDS pipespec_report pipespec_live)
pipespec_embed(pipespec_bench history_templates ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/history.mustache)
