pipespec_layer(generate DEPENDS pipespec_wire)
