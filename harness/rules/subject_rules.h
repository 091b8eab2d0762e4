// The rules that only a codec or buffer under `certify --subject` can break. Its encoders answer to the protocol's too.
#pragma once

#include "rules/rule.h"

namespace pipespec::rules {

namespace basis {
inline constexpr std::string_view misencoded = "the receiver gets wrong data, or drops the connection";
inline constexpr std::string_view misdecoded = "a sound peer's data is lost or wrong";
}  // namespace basis

// clang-format off
inline constexpr Rule subject_rules[] = {
    {"framing.no-room-reported", Level::must, Harmed::peers, "An encoder hides that it has too little room", "An encoder with too little room says so.", "the caller sends a packet that is cut short"},

    {"metadata.encoded-faithfully", Level::must, Harmed::peers, "Stream metadata is encoded wrongly", "A subject's stream metadata decodes to the value that it was given.", basis::misencoded},
    {"metadata.decoded-faithfully", Level::must, Harmed::peers, "Stream metadata is decoded wrongly", "A subject decodes legal stream metadata to its value, wherever its strings and table lie.", basis::misdecoded},
    {"directory.encoded-faithfully", Level::must, Harmed::peers, "Counter directories are encoded wrongly", "A subject's counter directory decodes to the value that it was given.", basis::misencoded},
    {"directory.decoded-faithfully", Level::must, Harmed::peers, "Counter directories are decoded wrongly", "A subject decodes a legal counter directory to its value, wherever its tables, records and strings lie.", basis::misdecoded},
    {"directory.old-layouts-read", Level::should, Harmed::nobody, "The counter directories of 2019 are not decoded", "A subject decodes the counter directories of 2019 too.", "gatord refuses them as well, but old clients and recordings have them"},
    {"selection.encoded-faithfully", Level::must, Harmed::peers, "Selections are encoded wrongly", "A subject's selection decodes to the value that it was given.", basis::misencoded},
    {"selection.decoded-faithfully", Level::must, Harmed::peers, "Selections are decoded wrongly", "A subject decodes a legal selection to its value.", basis::misdecoded},
    {"capture.encoded-faithfully", Level::must, Harmed::peers, "Captures are encoded wrongly", "A subject's capture decodes to the value that it was given.", basis::misencoded},
    {"capture.decoded-faithfully", Level::must, Harmed::peers, "Captures are decoded wrongly", "A subject decodes a legal capture to its value.", basis::misdecoded},
    {"timeline.encoded-faithfully", Level::must, Harmed::peers, "Timeline packets are encoded wrongly", "A subject's timeline directory and messages decode to the values that it was given.", basis::misencoded},
    {"timeline.decoded-faithfully", Level::must, Harmed::peers, "Timeline packets are decoded wrongly", "A subject decodes a legal timeline directory, Arm NN's short one and legal messages to their values.", basis::misdecoded},

    {"survival.subject-returns", Level::must, Harmed::program, "The subject crashes or hangs", "A subject returns from every call, whatever the input.", "a crash or a hang takes the profiled program or the host with it"},
    {"survival.subject-in-bounds", Level::must, Harmed::program, "The subject reaches out of bounds", "A subject touches nothing outside the packet or the room that it was given.", "a stray access crashes or corrupts the profiled program or the host"},

    {"buffer.grants-usable", Level::must, Harmed::peers, "The buffer grants room that is empty or in use", "A grant is not empty, and overlaps no other grant and nothing that is being read.", "writers spoil each other's packets"},
    {"buffer.bytes-kept", Level::must, Harmed::peers, "The buffer loses, repeats or reorders bytes", "Reads give exactly the committed bytes, once, each grant's together, and in order where grants did not overlap in time.", "the stream loses its framing"},
    {"buffer.commits-readable", Level::must, Harmed::peers, "Committed bytes cannot be read", "Committed bytes can be read once no grant is open.", "the host waits for data that never comes"},
    {"buffer.room-returns", Level::must, Harmed::peers, "The buffer's room does not come back", "A buffer that has been read empty has room for a packet, and at least half the room that it had when new.", "in time the client can send nothing"},
};
// clang-format on

}  // namespace pipespec::rules
