pipespec_layer(buffer DEPENDS pipespec_wire Threads::Threads)
