// The rules that the checker applies to a host.
#pragma once

#include "rules/rule.h"

namespace pipespec::rules {

// clang-format off
inline constexpr Rule host_rules[] = {
    {"host.listens", Level::must, Harmed::peers, "The host stops taking connections", "The host goes on taking connections.", "Arm NN connects once, at start-up, so a program that is turned away is never profiled"},
    {"host.acks", Level::must, Harmed::peers, "A legal client gets no ack", "A legal client's metadata gets an ack, whatever other clients do.", "the client sends nothing until the ack, and Arm NN holds up its program while it waits"},
    {"host.ack-first", Level::must, Harmed::peers, "Commands come before the ack", "The host's first packet is the ack.", "Arm NN ignores commands until the ack, so what they ask for is never sent"},
    {"host.ack-follows-metadata", Level::should, Harmed::nobody, "The host speaks before the metadata", "The host sends nothing until the metadata's magic has come.", "clients cope, but the host cannot know their byte order yet"},
    {"host.ack-once", Level::should, Harmed::nobody, "The ack is repeated", "There are no more acks than the client has sent metadata.", "clients cope, but Arm NN answers each with its whole directory again"},
    {"host.byte-order", Level::must, Harmed::peers, "Commands are in the wrong byte order", "Headers, periods and uids are in the byte order of the client's magic.", "the client does not see the ack, or captures the wrong counters at the wrong period"},
    {"host.sends-commands", Level::must, Harmed::peers, "The host sends packets that are no commands", "Every type word has its low 16 bits zero, and is not one that only a client may send.", "the client cannot act on it, and may hang up"},
    {"host.commands-known", Level::should, Harmed::nobody, "The host sends unknown commands", "Every command is one of the protocol's six.", "clients skip it, so it does nothing"},
    {"host.length-fits", Level::must, Harmed::peers, "A command has a wrong length", "A selection's length fits its layout, and the other commands have no body.", "the client may hang up, or select the wrong counters"},
    {"host.packets-whole", Level::must, Harmed::peers, "A command is shorter than its length says", "A packet that starts is sent to its end, and has no more than 64 MiB.", "the client waits for the rest, or takes the next command for it; Arm NN allocates whatever is announced"},
    {"host.within-max-length", Level::should, Harmed::peers, "Commands are longer than the client's max data length", "No body is longer than the client's max data length.", "Arm NN reads it all the same, but another client may hang up"},
    {"host.uids-in-directory", Level::should, Harmed::nobody, "The host selects uids that the client does not have", "A selection has only uids from the client's directory.", "clients leave the others out, so the host gets less than it asked for"},
    {"host.reads", Level::must, Harmed::peers, "The host stops reading a legal client", "The host goes on reading a legal client, whatever other clients do.", "the client's socket fills, and it drops its data or holds up its program"},
    {"host.connection-kept", Level::must, Harmed::peers, "The host hangs up on a legal client", "The host does not hang up on a legal client, whatever other clients do.", "the client's data is lost, and Arm NN aborts its program"},
};
// clang-format on

}  // namespace pipespec::rules
