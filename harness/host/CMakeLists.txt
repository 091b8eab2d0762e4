pipespec_layer(host DEPENDS pipespec_script)
