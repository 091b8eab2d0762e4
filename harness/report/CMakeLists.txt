pipespec_layer(report DEPENDS pipespec_host pipespec_print TEST_DEPENDS pugixml)
target_compile_definitions(pipespec_report PRIVATE PIPESPEC_VERSION="${PROJECT_VERSION}")
file(GLOB templates CONFIGURE_DEPENDS *.mustache)
pipespec_embed(pipespec_report report_templates ${CMAKE_CURRENT_SOURCE_DIR} ${templates})
