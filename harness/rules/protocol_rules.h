// The rules that the checker applies to a conversation.
#pragma once

#include "rules/rule.h"

namespace pipespec::rules {

namespace basis {
inline constexpr std::string_view drop = "gatord drops the connection on this";
inline constexpr std::string_view copes = "gatord and Arm NN's decoders cope with this, but the format forbids it";
inline constexpr std::string_view viewer = "gatord forwards the timeline unread, and its viewer cannot decode it";
inline constexpr std::string_view promised_echo =
    "gatord never uses an echo, but the client's own version table promised a true one";
inline constexpr std::string_view promised_jobs =
    "gatord never selects per-job counters, but the client's own version table promised them";
}  // namespace basis

// clang-format off
inline constexpr Rule protocol_rules[] = {
    {"framing.type-known", Level::must, Harmed::gatord, "A packet has an unknown type word", "Every type word is one that a client may send, with its low 16 bits zero.", basis::drop},
    {"framing.length-plausible", Level::must, Harmed::gatord, "A packet announces an impossible length", "No packet announces a body of more than 64 MiB.", "gatord allocates and waits for a body that no client has; every later packet is lost"},
    {"framing.packets-whole", Level::must, Harmed::gatord, "A packet is shorter than its length says", "A packet that starts is sent to its end, unless the connection ends first.", "gatord waits for the rest, or takes the next packet for it"},
    {"framing.types-listed", Level::should, Harmed::other_hosts, "Packets are sent that the version table does not list", "The client sends only packets that its version table lists.", "gatord reads them all the same, but another host may go by the table"},
    {"framing.within-max-length", Level::should, Harmed::other_hosts, "Packets are longer than the client's own max data length", "No body is longer than the max data length in the client's metadata.", "gatord ignores the field, but another host may size its buffers by it"},
    {"framing.unknown-skipped", Level::must, Harmed::gatord, "Unknown or unlisted packets are not skipped", "A well-framed unknown or unlisted packet is skipped whole: no hang-up, and no action on its body.", "gatord sends commands whether they are listed or not, and would lose the client or get wrong data"},

    {"metadata.comes-first", Level::must, Harmed::gatord, "The stream does not start with its metadata", "The first packet is the stream metadata, sent unasked.", "gatord hangs up on any other first packet, and serves no other client while it waits for one"},
    {"metadata.magic", Level::must, Harmed::gatord, "The metadata has the wrong magic", "The metadata starts with the magic 0x45495434.", basis::drop},
    {"metadata.major-version", Level::must, Harmed::gatord, "The metadata gives a version other than 1", "The stream, and each listed packet that gatord reads or writes (0/6 and 0/7 aside), has major version 1.", basis::drop},
    {"metadata.offset-in-bounds", Level::must, Harmed::gatord, "An offset in the metadata is out of bounds", "The ten fixed words are there, and each offset is at least 40 and within the body.", basis::drop},
    {"metadata.table-in-bounds", Level::must, Harmed::gatord, "The version table runs past the end of the metadata", "The version table ends within the body.", basis::drop},
    {"metadata.table-usable", Level::must, Harmed::gatord, "The version table lists nothing that gatord can use", "The version table lists a packet that gatord reads, and one of 0/1, 0/3, 0/4 and 0/5.", basis::drop},
    {"metadata.strings-well-formed", Level::should, Harmed::nobody, "A string in the metadata is malformed", "Metadata strings are 7-bit and end in a NUL.", basis::copes},
    {"metadata.reserved-zero", Level::should, Harmed::nobody, "A reserved field of the metadata is not zero", "The tenth word, and the low half of the version table's count word, are zero.", basis::copes},

    {"handshake.quiet-until-ack", Level::must, Harmed::other_hosts, "Data is sent before the ack", "Until the ack the client sends nothing but metadata, whatever the host sends.", "gatord acks at once, but a host that takes its time gets data of a session that it has not accepted"},
    {"handshake.directory-follows-ack", Level::must, Harmed::gatord, "No counter directory follows the ack", "On the ack the client sends its counter directory unasked.", "gatord never asks for it, so it knows no counters and gets no data", Loss::excuses},
    {"handshake.metadata-stops-at-ack", Level::should, Harmed::nobody, "The metadata is repeated after the ack", "The metadata is not repeated once the client has acted on the ack.", "gatord ignores repeats, but they show a client whose state is not what the host thinks"},
    {"handshake.second-ack-ignored", Level::should, Harmed::nobody, "A second ack brings the directory again", "A second ack does not bring the directory again.", "gatord sends only one ack, but a host that sends two gets a directory that it did not ask for"},

    {"directory.offset-in-bounds", Level::must, Harmed::gatord, "An offset in the counter directory is out of bounds", "Every table, record and string lies within the body. Only a category's empty event table may point anywhere.", basis::drop},
    {"directory.offsets-current", Level::must, Harmed::gatord, "The counter directory has the offsets of 2019", "Offsets count from the start of their body, table or record, not as in 2019.", basis::drop},
    {"directory.category-three-words", Level::must, Harmed::gatord, "Category records have the four words of 2019", "A category record has three words, not the four of 2019.", basis::drop},
    {"directory.device-uids-unique", Level::must, Harmed::gatord, "Two devices share a uid", "No two devices share a uid.", basis::drop},
    {"directory.set-uids-unique", Level::must, Harmed::gatord, "Two counter sets share a uid", "No two counter sets share a uid.", basis::drop},
    {"directory.uids-unique", Level::must, Harmed::gatord, "Two counters share a uid", "No two counters' ranges of uids overlap.", basis::drop},
    {"directory.references-exist", Level::must, Harmed::gatord, "A counter names a device or a set that does not exist", "The device and the counter set that a counter names are in the directory.", basis::drop},
    {"directory.names-unique", Level::must, Harmed::gatord, "Two counters have the same name", "No two counters have the same name and the same category, device and set names.", basis::drop},
    {"directory.names-distinct", Level::must, Harmed::gatord, "Two counters get the same name in gatord", "Names still differ once white space becomes _ and category, device, set and name are joined by _.", "gatord can select only the first of them"},
    {"directory.set-count-usable", Level::must, Harmed::gatord, "A counter set has a count of 0", "A counter set that a counter names lets at least one counter be active.", "gatord offers none of its counters"},
    {"directory.uid-range-ordered", Level::must, Harmed::gatord, "A counter's max_uid is below its uid", "A counter's max_uid is at least its uid.", "gatord offers the counter, but selects no uid for it and gets no data"},
    {"directory.class-known", Level::must, Harmed::gatord, "A counter has an unknown class", "A counter's class is 0 (delta) or 1 (absolute).", "gatord takes the counter for a delta, whatever it is; a debug build aborts"},
    {"directory.absolute-interpolation-known", Level::must, Harmed::gatord, "An absolute counter has an unknown interpolation", "An absolute counter's interpolation is 0 (linear) or 1 (step).", "gatord makes the counter a delta, so the viewer adds up its values"},
    {"directory.interpolation-known", Level::should, Harmed::nobody, "A delta counter has an unknown interpolation", "A delta counter's interpolation is 0 (linear) or 1 (step).", "gatord draws a delta as if it were linear; a debug build aborts"},
    {"directory.multiplier-usable", Level::must, Harmed::gatord, "A counter's multiplier is zero or not a number", "A counter's multiplier is finite and not zero.", "gatord hands it to the viewer, which scales every value into nonsense"},
    {"directory.strings-terminated", Level::should, Harmed::nobody, "Strings in the counter directory lack their NUL", "Each string's length counts a final NUL.", basis::copes},
    {"directory.strings-padded", Level::should, Harmed::nobody, "Strings in the counter directory are not padded with zeros", "Each string is followed by zeros up to a multiple of four bytes.", basis::copes},
    {"directory.characters-allowed", Level::should, Harmed::nobody, "Text in the counter directory has forbidden characters", "Text is 7-bit; category names, set names and units are letters, digits and _.", basis::copes},
    {"directory.counters-stay", Level::must, Harmed::gatord, "Counters vanish from a later directory", "A later directory may add counters, but keeps the earlier ones, with all their cores.", "gatord replaces its list with each directory, so it gets no more data for those counters"},
    {"directory.counters-unchanged", Level::must, Harmed::gatord, "A counter changes in a later directory", "A counter keeps its class, interpolation, multiplier, description and units.", "gatord removes the counter for good"},
    {"directory.uids-stay", Level::should, Harmed::other_hosts, "A counter moves to another uid", "A counter keeps its uid in a later directory.", "gatord goes by the name, but a host that keeps the uid selects another counter"},
    {"directory.request-answered", Level::must, Harmed::other_hosts, "Directory requests go unanswered", "Every directory request is answered with the directory, however the host's writes were cut or joined.", "gatord never asks, but a host that does, as GatordMock can, waits for ever", Loss::excuses},

    {"selection.length-fits", Level::must, Harmed::gatord, "The echo of a selection has a wrong length", "An echo is empty, or a period or object id followed by whole uids.", basis::drop},
    {"selection.periodic-echoed", Level::must, Harmed::other_hosts, "Periodic selections get no echo", "Every periodic selection is echoed, a stop too.", basis::promised_echo, Loss::excuses},
    {"selection.job-echoed", Level::must, Harmed::other_hosts, "Per-job selections get no echo", "Every per-job selection is echoed, if the version table lists 0/5.", basis::promised_jobs, Loss::excuses},
    {"selection.echo-matches", Level::must, Harmed::other_hosts, "The echo differs from the selection", "An echo has the selected uids that the directory holds and no other, and the selection's object id.", basis::promised_echo, Loss::excuses},
    {"selection.stop-echoed-as-stop", Level::must, Harmed::other_hosts, "A stop is not taken for a stop", "An empty body, a period of 0 or no known uid is echoed as a stop.", basis::promised_echo, Loss::excuses},
    {"selection.echo-asked-for", Level::must, Harmed::other_hosts, "Echoes come that nobody asked for", "Each echo answers a selection that the host sent.", basis::promised_echo},

    {"capture.length-fits", Level::must, Harmed::gatord, "A capture has a wrong length", "A capture is its timestamp, an object id if it is per job, and whole pairs of uid and value.", basis::drop},
    {"capture.type-current", Level::must, Harmed::gatord, "Captures have the type word of 19.11", "A periodic capture has the type word 0x0C000000, not 19.11's 0x04000000.", "gatord forwards it as a timeline directory and gets no data"},
    {"capture.only-selected", Level::must, Harmed::overhead, "Counters are captured that were not selected", "Captures hold only uids of the echoed selection.", "gatord drops those samples, so the program pays for nothing", Loss::excuses},
    {"capture.every-uid-arrives", Level::must, Harmed::gatord, "Selected counters are not captured", "Every echoed uid of a periodic selection is captured, and goes on being captured.", "gatord gets no data for that counter", Loss::excuses},
    {"capture.uids-once", Level::should, Harmed::nobody, "A counter stands twice in one capture", "A uid stands in a capture no more often than it was selected.", "gatord keeps the first and drops the rest"},
    {"capture.stops", Level::must, Harmed::overhead, "Captures go on after their selection has ended", "Captures of a stopped or replaced selection end within 500 ms and one old period.", "gatord drops those samples, so the program keeps paying for a capture that is over", Loss::excuses},
    {"capture.timestamps-rise", Level::must, Harmed::gatord, "Capture timestamps do not rise", "Each counter's timestamps rise from packet to packet.", "gatord passes the samples on, and they land on or before older ones"},
    {"capture.timestamps-on-clock", Level::must, Harmed::gatord, "Captures have wrong timestamps", "A capture's timestamp is the time at which it was taken, in nanoseconds.", "gatord discards the samples, or puts them at the wrong time"},
    {"capture.period-kept", Level::must, Harmed::other_hosts, "Captures do not keep the echoed period", "The median interval between one counter's timestamps is about the echoed period.", "gatord goes by the timestamps, but the echo that the client's own version table promised is untrue", Loss::excuses},
    {"capture.jobs-bracketed", Level::must, Harmed::other_hosts, "Jobs lack their pre-job or post-job captures", "Under a per-job selection each job has a pre-job and then a post-job capture of the echoed uids.", basis::promised_jobs, Loss::excuses},
    {"capture.values-own", Level::should, Harmed::other_hosts, "A counter's values depend on its place in the selection", "A counter's values do not depend on its place in a selection.", "gatord's viewer most likely shows one counter's values under another's name"},
    {"capture.values-fit-class", Level::should, Harmed::other_hosts, "A counter's values do not fit its class", "A delta counter's values grow with the period, and an absolute one's do not.", "gatord's viewer most likely sums what is already a total, or plots a difference as a level"},

    {"timeline.directory-readable", Level::must, Harmed::gatord, "The timeline directory cannot be read", "The timeline directory has pointer size 8, thread id size 4 or 8, and its declarations within the body.", basis::viewer},
    {"timeline.stream-version", Level::must, Harmed::gatord, "The timeline has a wrong stream version", "The timeline's stream version is 4.", basis::viewer},
    {"timeline.directory-length", Level::should, Harmed::nobody, "The timeline directory has a wrong length", "The timeline directory's length is what its declarations need.", "gatord forwards it unread, and viewers cope: every Arm NN version sends four bytes too few"},
    {"timeline.declarations-distinct", Level::must, Harmed::gatord, "A message id is declared in two ways", "No message id is declared in two different ways.", basis::viewer},
    {"timeline.declarations-well-formed", Level::should, Harmed::nobody, "A timeline declaration is malformed", "A declaration has a plain name, known type letters, and one argument name for each type.", basis::copes},
    {"timeline.declarations-current", Level::should, Harmed::other_hosts, "The standard timeline messages are missing or old", "The five standard messages are declared with the argument types of 20.08 and later.", "messages follow their own directory, but a viewer finds less in them"},
    {"timeline.ids-standard", Level::should, Harmed::other_hosts, "Timeline messages have other ids than 0 to 4", "Only the five standard messages are sent, under the ids 0 to 4 in Arm NN's order.", "Arm NN's own decoder, which GatordMock uses, goes by those ids and not by the directory"},
    {"timeline.strings-well-formed", Level::should, Harmed::nobody, "A timeline string is malformed", "Timeline strings are 7-bit, end in a NUL and are padded with zeros.", basis::copes},
    {"timeline.directory-first", Level::must, Harmed::gatord, "Timeline messages come before their directory", "The timeline directory comes before the first message.", basis::viewer, Loss::excuses},
    {"timeline.messages-readable", Level::must, Harmed::gatord, "Timeline messages cannot be read", "A packet holds whole messages, each with an id that the directory declares.", basis::viewer},
    {"timeline.packets-fit", Level::must, Harmed::gatord, "A timeline packet is too large for gatord", "A timeline packet, with its header, has at most 1 MiB less 256 bytes.", "that is gatord's whole buffer when it streams; it exits, and deletes a local capture"},
    {"timeline.relationship-type-known", Level::must, Harmed::gatord, "A relationship has an unknown type", "A relationship's type is 0 to 3.", "gatord's viewer cannot place the link"},
    {"timeline.guids-unique", Level::must, Harmed::gatord, "One GUID names two things", "A GUID names one thing; only the same content may be declared again.", "gatord's viewer joins things that have nothing to do with each other"},
    {"timeline.guids-declared-first", Level::should, Harmed::other_hosts, "GUIDs are used before they are declared", "A GUID is declared before a message refers to it.", "a viewer that reads in one pass misses the link"},
    {"timeline.guids-declared", Level::must, Harmed::gatord, "GUIDs are used that are never declared", "Every GUID that a message refers to is declared at some point.", "gatord's viewer has events and links that belong to nothing", Loss::excuses},
    {"timeline.timestamps-on-clock", Level::must, Harmed::gatord, "Events have wrong timestamps", "An event's timestamp is the time at which it happened, in nanoseconds.", "gatord's viewer puts the events at the wrong time"},
    {"timeline.activation-starts", Level::must, Harmed::gatord, "Activation does not start the timeline", "Activation starts the timeline with its directory, after a deactivation too.", "gatord activates at the start of each capture, and would get no timeline", Loss::excuses},
    {"timeline.keeps-running", Level::must, Harmed::gatord, "The timeline stops without a deactivation", "Nothing but a deactivation stops a running timeline.", "gatord selects counters right after it activates, and would get no more events", Loss::excuses},
    {"timeline.deactivation-stops", Level::must, Harmed::overhead, "The timeline goes on after a deactivation", "Messages end within 500 ms of a deactivation.", "gatord drops those messages, so the program keeps paying for a capture that is over", Loss::excuses},
    {"timeline.second-activation-ignored", Level::should, Harmed::other_hosts, "A second activation brings the timeline directory again", "Activating a running timeline does not bring its directory again.", "gatord never activates twice in a row, but another host's viewer may start over"},

    {"clock.monotonic-raw", Level::must, Harmed::gatord, "Timestamps come from the wrong clock", "The client stamps with CLOCK_MONOTONIC_RAW, and with no other clock of the machine.", "gatord discards the samples, or the viewer shows them at another time than all else in the capture"},

    {"survival.program-lives", Level::must, Harmed::program, "The program dies", "Whatever its peer does, the program goes on running.", "its work or its capture is lost, and any local process can be its peer"},
    {"survival.memory-bounded", Level::must, Harmed::program, "The program outgrows its memory limit", "Whatever its peer does, the program stays within its memory limit.", "any local process can be its peer, and so exhaust the machine"},
    {"survival.connection-kept", Level::must, Harmed::gatord, "The client hangs up", "The client does not hang up on a host that does only what a host may.", "gatord gets no more data", Loss::excuses},
};
// clang-format on

}  // namespace pipespec::rules
