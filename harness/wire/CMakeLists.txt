pipespec_layer(wire)
