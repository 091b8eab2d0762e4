pipespec_layer(rules DEPENDS pipespec_wire)
