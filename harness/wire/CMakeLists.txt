pipespec_layer(wire DEPENDS pipespec_base)
