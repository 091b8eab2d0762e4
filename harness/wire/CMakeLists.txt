pipespec_layer(wire)
# Without this, a change to unrelated code moves a loop across a cache line, and its benchmark by up to a third.
target_compile_options(pipespec_wire PUBLIC "$<BUILD_INTERFACE:-falign-functions=64;-falign-loops=64>")
