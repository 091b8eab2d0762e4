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
    {"framing.exact-room-enough", Level::should, Harmed::nobody, "An encoder wants one byte more room than it uses", "An encoder that is content with one spare byte is content with none.", "a packet that just fits is dropped"},
    {"framing.too-many-refused", Level::should, Harmed::nobody, "A list that is too long for its count is encoded", "An encoder refuses a list of more entries than its count can hold.", "the count wraps and the entries are lost, if a caller ever has so many"},
    {"framing.commands-faithful", Level::must, Harmed::peers, "Commands without a body are encoded or decoded wrongly", "A subject encodes and decodes the four commands that have no body.", basis::misencoded},
    {"framing.framed-faithfully", Level::must, Harmed::peers, "The framer loses or changes packets", "A framer delivers each packet once and unchanged, as soon as it is whole, however the stream is cut.", basis::misdecoded},
    {"framing.max-length-kept", Level::must, Harmed::program, "The framer ignores its limit", "A framer refuses a body that is longer than its limit.", "eight bytes from a peer take any amount of memory, or the stream loses its framing"},
    {"framing.cut-body-refused", Level::should, Harmed::nobody, "A body that is cut short is accepted", "A decoder refuses a body that ends in the middle of a field.", "damage goes unnoticed, where gatord would hang up"},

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
    {"framing.sink-makes-no-difference", Level::should, Harmed::nobody, "A decoder checks less without a sink", "A decoder gives the same status with and without a sink.", "its benchmarks time less work than it does"},
    {"survival.input-unchanged", Level::must, Harmed::program, "The subject writes to its input", "A subject does not write to its input, even to put it back afterwards.", "constant memory faults, and another thread reads wrong data"},
    {"survival.output-written", Level::must, Harmed::program, "An encoder leaves bytes unwritten", "An encoder writes every byte of its output.", "what the memory held before leaks to the peer"},
    {"survival.value-readable", Level::must, Harmed::program, "A decoder's value cannot be read", "A decoder delivers one value, whose strings and lists are there to be read.", "its caller crashes"},
    {"survival.calls-independent", Level::must, Harmed::peers, "One call spoils the next", "A subject's answer does not depend on the calls before it.", "one bad packet spoils the good ones after it"},
    {"survival.memory-returned", Level::must, Harmed::program, "The subject leaks memory", "A subject's memory does not grow over repeated calls.", "a long run ends without memory"},
    {"survival.memory-in-proportion", Level::must, Harmed::program, "A small input takes a great deal of memory", "The memory of one call grows no faster than its input.", "a small packet exhausts a board's memory"},
    {"survival.time-in-proportion", Level::must, Harmed::program, "A small input takes a great deal of time", "The time of one call grows no faster than its input.", "one packet stalls the profiled program or the host"},

    {"buffer.grants-usable", Level::must, Harmed::peers, "The buffer grants room that is empty or in use", "A grant is not empty, and overlaps no other grant and nothing that is being read.", "writers spoil each other's packets"},
    {"buffer.bytes-kept", Level::must, Harmed::peers, "The buffer loses, repeats or reorders bytes", "Reads give exactly the committed bytes, once, each grant's together, and in order where grants did not overlap in time.", "the stream loses its framing"},
    {"buffer.commits-readable", Level::must, Harmed::peers, "Committed bytes cannot be read", "Committed bytes can be read once no grant is open.", "the host waits for data that never comes"},
    {"buffer.room-returns", Level::must, Harmed::peers, "The buffer's room does not come back", "A buffer that has been read empty has room for a packet, and at least half the room that it had when new.", "in time the client can send nothing"},
    {"buffer.sends-whole", Level::must, Harmed::peers, "A sender that finds no room spoils the stream", "A sender that finds no room leaves no grant open and no part of a packet, and works again once there is room.", "after one full buffer, the stream stops or loses its framing"},
    {"buffer.thread-safe", Level::must, Harmed::peers, "The buffer is not safe with several threads", "A buffer that says it is thread-safe keeps its rules with several writers and a reader, and has no data race.", "packets are lost or spoilt, rarely and under load"},
};
// clang-format on

}  // namespace pipespec::rules
