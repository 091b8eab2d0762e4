// The rules that the checker applies to a conversation.
#pragma once

#include "rules/rule.h"

namespace pipespec::rules {

namespace basis {
inline constexpr std::string_view drop = "gatord drops the connection on this";
inline constexpr std::string_view copes = "hosts cope with this, but the format forbids it";
inline constexpr std::string_view viewer = "the viewer cannot decode the timeline";
}  // namespace basis

// clang-format off
inline constexpr Rule protocol_rules[] = {
    {"framing.type-known", Level::must, "Every type word is one that a client may send, with its low 16 bits zero.", basis::drop},
    {"framing.length-plausible", Level::must, "No packet announces a body of more than 64 MiB.", "the host allocates and waits for a body that no client has; every later packet is lost"},
    {"framing.packets-whole", Level::must, "A packet that starts is sent to its end, unless the connection ends first.", "the host waits for the rest, or takes the next packet for it"},
    {"framing.types-listed", Level::should, "The client sends only packets that its version table lists.", "gatord reads them all the same, but another host may go by the table"},
    {"framing.within-max-length", Level::should, "No body is longer than the max data length in the client's metadata.", "gatord ignores the field, but another host may size its buffers by it"},
    {"framing.unknown-skipped", Level::must, "A well-framed unknown or unlisted packet is skipped whole: no hang-up, and no action on its body.", "gatord sends commands whether they are listed or not, and would lose the client or get wrong data"},

    {"metadata.comes-first", Level::must, "The first packet is the stream metadata, sent unasked.", basis::drop},
    {"metadata.magic", Level::must, "The metadata starts with the magic 0x45495434.", basis::drop},
    {"metadata.major-version", Level::must, "The stream, and each listed packet that gatord reads or writes (0/6 and 0/7 aside), has major version 1.", basis::drop},
    {"metadata.offset-in-bounds", Level::must, "The ten fixed words are there, and each offset is at least 40 and within the body.", basis::drop},
    {"metadata.table-in-bounds", Level::must, "The version table ends within the body.", basis::drop},
    {"metadata.table-usable", Level::must, "The version table lists a packet that gatord reads, and one of 0/1, 0/3, 0/4 and 0/5.", basis::drop},
    {"metadata.strings-well-formed", Level::should, "Metadata strings are 7-bit and end in a NUL.", basis::copes},
    {"metadata.reserved-zero", Level::should, "The tenth word, and the low half of the version table's count word, are zero.", basis::copes},

    {"handshake.quiet-until-ack", Level::must, "Until the ack the client sends nothing but metadata, whatever the host sends.", "the host gets data of a session that it has not accepted"},
    {"handshake.directory-follows-ack", Level::must, "On the ack the client sends its counter directory unasked.", "gatord never asks for it, so it knows no counters and gets no data", Loss::excuses},
    {"handshake.metadata-stops-at-ack", Level::should, "The metadata is not repeated once the client has acted on the ack.", "gatord ignores repeats, but they show a client whose state is not what the host thinks"},
    {"handshake.second-ack-ignored", Level::should, "A second ack does not bring the directory again.", "gatord copes, but selects its counters again on every directory"},

    {"directory.offset-in-bounds", Level::must, "Every table, record and string lies within the body, an empty table too.", basis::drop},
    {"directory.offsets-current", Level::must, "Offsets count from the start of their body, table or record, not as in 2019.", basis::drop},
    {"directory.category-three-words", Level::must, "A category record has three words, not the four of 2019.", basis::drop},
    {"directory.device-uids-unique", Level::must, "No two devices share a uid.", basis::drop},
    {"directory.set-uids-unique", Level::must, "No two counter sets share a uid.", basis::drop},
    {"directory.uids-unique", Level::must, "No two counters' ranges of uids overlap.", basis::drop},
    {"directory.references-exist", Level::must, "The device and the counter set that a counter names are in the directory.", basis::drop},
    {"directory.names-unique", Level::must, "No two counters have the same name and the same category, device and set names.", basis::drop},
    {"directory.uid-range-ordered", Level::must, "A counter's max_uid is at least its uid.", "the counter owns no uid, so the host gets no data for it"},
    {"directory.class-known", Level::must, "A counter's class is 0 (delta) or 1 (absolute).", "the host sums or plots the values wrongly"},
    {"directory.interpolation-known", Level::should, "A counter's interpolation is 0 (linear) or 1 (step).", "the values arrive, but the viewer has to guess how to draw them"},
    {"directory.multiplier-usable", Level::must, "A counter's multiplier is finite and not zero.", "every value is scaled into nonsense"},
    {"directory.strings-terminated", Level::should, "Each string's length counts a final NUL.", basis::copes},
    {"directory.strings-padded", Level::should, "Each string is followed by zeros up to a multiple of four bytes.", basis::copes},
    {"directory.characters-allowed", Level::should, "Text is 7-bit; category names, set names and units are letters, digits and _.", basis::copes},
    {"directory.counters-stay", Level::must, "A later directory may add counters, but keeps the earlier ones under their uids.", "gatord replaces its list with each directory, so it loses or mislabels those counters"},
    {"directory.request-answered", Level::must, "Every directory request is answered with the directory, however the host's writes were cut or joined.", "the host waits for ever", Loss::excuses},

    {"selection.length-fits", Level::must, "An echo is empty, or a period or object id followed by whole uids.", basis::drop},
    {"selection.periodic-echoed", Level::must, "Every periodic selection is echoed, a stop too.", "the host does not learn which counters run, or at what period", Loss::excuses},
    {"selection.job-echoed", Level::must, "Every per-job selection is echoed, if the version table lists 0/5.", "a host in per-job mode gets no data", Loss::excuses},
    {"selection.echo-matches", Level::must, "An echo has the selected uids that the directory holds and no other, and the selection's object id.", "the host gets other counters than it chose", Loss::excuses},
    {"selection.stop-echoed-as-stop", Level::must, "An empty body, a period of 0 or no known uid is echoed as a stop.", "the host cannot stop the client", Loss::excuses},
    {"selection.echo-asked-for", Level::must, "Each echo answers a selection that the host sent.", "the host's list of running counters is replaced by one that it did not choose"},

    {"capture.length-fits", Level::must, "A capture is its timestamp, an object id if it is per job, and whole pairs of uid and value.", basis::drop},
    {"capture.type-current", Level::must, "A periodic capture has the type word 0x0C000000, not 19.11's 0x04000000.", "gatord forwards it as a timeline directory and gets no data"},
    {"capture.only-selected", Level::must, "Captures hold only uids of the echoed selection.", "the host gets data that it did not ask for, and the program pays for it", Loss::excuses},
    {"capture.every-uid-arrives", Level::must, "Every echoed uid of a periodic selection is captured, and goes on being captured.", "the host gets no data for that counter", Loss::excuses},
    {"capture.uids-once", Level::should, "A uid stands in a capture no more often than it was selected.", "gatord keeps the first and drops the rest"},
    {"capture.stops", Level::must, "Captures of a stopped or replaced selection end within 500 ms and one old period.", "the program keeps paying for a capture that is over, and the next one gets stale data", Loss::excuses},
    {"capture.timestamps-rise", Level::must, "Each counter's timestamps rise from packet to packet.", "samples land on or before older ones"},
    {"capture.timestamps-on-clock", Level::must, "A capture's timestamp is the time at which it was taken, in nanoseconds.", "gatord discards the samples, or puts them at the wrong time"},
    {"capture.period-kept", Level::must, "The median interval between one counter's timestamps is about the echoed period.", "the host gets another rate of data than it was promised", Loss::excuses},
    {"capture.jobs-bracketed", Level::must, "Under a per-job selection each job has a pre-job and then a post-job capture of the echoed uids.", "the host cannot tell what a job cost", Loss::excuses},

    {"timeline.directory-readable", Level::must, "The timeline directory has pointer size 8, thread id size 4 or 8, and its declarations within the body.", basis::viewer},
    {"timeline.stream-version", Level::must, "The timeline's stream version is 4.", basis::viewer},
    {"timeline.directory-length", Level::should, "The timeline directory's length is what its declarations need.", "hosts cope: every Arm NN version sends four bytes too few"},
    {"timeline.declarations-distinct", Level::must, "No message id is declared in two different ways.", basis::viewer},
    {"timeline.declarations-well-formed", Level::should, "A declaration has a plain name, known type letters, and one argument name for each type.", basis::copes},
    {"timeline.declarations-current", Level::should, "The five standard messages are declared with the argument types of 20.08 and later.", "messages follow their own directory, but a viewer finds less in them"},
    {"timeline.strings-well-formed", Level::should, "Timeline strings are 7-bit, end in a NUL and are padded with zeros.", basis::copes},
    {"timeline.directory-first", Level::must, "The timeline directory comes before the first message.", basis::viewer, Loss::excuses},
    {"timeline.messages-readable", Level::must, "A packet holds whole messages, each with an id that the directory declares.", basis::viewer},
    {"timeline.relationship-type-known", Level::must, "A relationship's type is 0 to 3.", "the viewer cannot place the link"},
    {"timeline.guids-unique", Level::must, "A GUID names one thing; only the same content may be declared again.", "the viewer joins things that have nothing to do with each other"},
    {"timeline.guids-declared-first", Level::should, "A GUID is declared before a message refers to it.", "a viewer that reads in one pass misses the link"},
    {"timeline.guids-declared", Level::must, "Every GUID that a message refers to is declared at some point.", "the viewer has events and links that belong to nothing", Loss::excuses},
    {"timeline.timestamps-on-clock", Level::must, "An event's timestamp is the time at which it happened, in nanoseconds.", "the viewer puts the events at the wrong time"},
    {"timeline.activation-starts", Level::must, "Activation starts the timeline with its directory, after a deactivation too.", "gatord activates at the start of each capture, and would get no timeline", Loss::excuses},
    {"timeline.keeps-running", Level::must, "No command but a deactivation stops a running timeline.", "the host gets no more events, and is not told", Loss::excuses},
    {"timeline.deactivation-stops", Level::must, "Messages end within 500 ms of a deactivation.", "the program keeps paying for a capture that is over, and the next one gets stale data", Loss::excuses},
    {"timeline.second-activation-ignored", Level::should, "Activating a running timeline does not bring its directory again.", "hosts cope, but the viewer may start over"},

    {"clock.monotonic-raw", Level::must, "The client stamps with CLOCK_MONOTONIC_RAW, and with no other clock of the machine.", "gatord discards the samples, or the viewer shows them at another time than all else in the capture"},

    {"survival.program-lives", Level::must, "Whatever the host does, the profiled program goes on running.", "any local process can take the socket's name, and so kill the program"},
    {"survival.memory-bounded", Level::must, "Whatever the host does, the program stays within --memory-limit.", "any local process can take the socket's name, and so exhaust the machine"},
    {"survival.connection-kept", Level::must, "The client does not hang up on a host that does only what a host may.", "the host gets no more data", Loss::excuses},
};
// clang-format on

}  // namespace pipespec::rules
