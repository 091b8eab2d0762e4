pipespec_layer(print DEPENDS pipespec_rules)
