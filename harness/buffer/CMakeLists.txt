pipespec_layer(buffer DEPENDS pipespec_wire Threads::Threads)
# Ten million packets take too long unoptimised.
set_source_files_properties(ring_threads_test.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
