pipespec_layer(base)
