pipespec_layer(live DEPENDS pipespec_host pipespec_process Threads::Threads)
