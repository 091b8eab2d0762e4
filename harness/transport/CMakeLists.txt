pipespec_layer(transport DEPENDS pipespec_wire Threads::Threads)
