pipespec_layer(certify DEPENDS pipespec_live pipespec_report pipespec_subject)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/conformance/scripts/*.pipe)
pipespec_embed(pipespec_certify conformance_scripts ${PROJECT_SOURCE_DIR}/conformance/scripts ${scripts})
