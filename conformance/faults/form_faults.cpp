// Planted faults that show in a single packet.
#include <cmath>

#include "generate/placement.h"
#include "mutant.h"

namespace pipespec::mutants {
namespace {

using enum wire::PacketType;
using wire::Capture;
using wire::Directory;
using wire::Metadata;
using wire::TimelineDirectory;

constexpr std::string_view opening = "handshake/directory-follows-ack";
constexpr std::string_view selecting = "selection/one-counter";
constexpr std::string_view activating = "timeline/activation";

Mutant in_packet(std::string_view name, std::string_view rule, std::string_view caught_by, Filter filter) {
  return {.name = name, .rule = rule, .caught_by = caught_by, .on_packet = std::move(filter)};
}

Mutant in_metadata(std::string_view name, std::string_view rule, void (*change)(Metadata&)) {
  return in_packet(name, rule, opening, edit<Metadata>([change](Metadata& value, Tamper&) { change(value); }));
}

Mutant in_directory(std::string_view name, std::string_view rule, void (*change)(Directory&, wire::Counter&)) {
  return in_packet(name, rule, opening, edit<Directory>([change](Directory& value, Tamper&) {
                     change(value, value.categories[0].counters[1]);
                   }));
}

Mutant in_later_directory(std::string_view name, std::string_view rule, void (*change)(wire::Counter&)) {
  return in_packet(name, rule, "directory/each-request-answered",
                   edit<Directory>([change](Directory& value, Tamper& t) {
                     if (t.sent[directory] > 1) change(value.categories[0].counters[1]);
                   }));
}

void interpolate_oddly(Directory& value, wire::CounterClass of_class) {
  for (wire::Category& category : value.categories) {
    for (wire::Counter& counter : category.counters) {
      if (counter.counter_class == of_class) counter.interpolation = wire::Interpolation{2};
    }
  }
}

Mutant in_declarations(std::string_view name, std::string_view rule, void (*change)(TimelineDirectory&)) {
  return in_packet(name, rule, activating,
                   edit<TimelineDirectory>([change](TimelineDirectory& value, Tamper&) { change(value); }));
}

Filter laid_out_as(wire::DirectoryLayout layout) {
  return on(directory, [layout](Tamper& t) {
    generate::Choices tight;
    t.packet = generate::place(std::get<Directory>(t.decoded().value()), t.order, layout, tight);
  });
}

}  // namespace

// clang-format off
std::vector<Mutant> form_faults() {
  return {
    in_packet("unknown-type", "framing.type-known", selecting, on(periodic_capture, [](Tamper& t) { t.set_word(0, 0x08000000); })),
    in_packet("stream-id-in-type", "framing.type-known", activating, on(timeline_messages, [](Tamper& t) { t.set_word(0, t.word(0) | 1); })),
    in_packet("host-only-type", "framing.type-known", opening, on(directory, [](Tamper& t) { t.send(wire::RawPacket{ack, {}}); })),
    in_packet("header-in-other-order", "framing.type-known", opening, on(directory, [](Tamper& t) { t.set_word(0, std::byteswap(t.word(0))); })),
    in_packet("length-in-other-order", "framing.length-plausible", selecting, on(periodic_capture, [](Tamper& t) { t.set_word(4, std::byteswap(t.word(4))); })),
    in_packet("length-counts-header", "framing.packets-whole", opening, on(directory, [](Tamper& t) { t.set_word(4, t.packet.size()); })),
    in_packet("sequence-flag-in-length", "framing.packets-whole", activating, on(timeline_messages, [](Tamper& t) { t.set_word(4, t.word(4) | (1 << 24)); })),
    in_metadata("directory-unlisted", "framing.types-listed", [](Metadata& m) { unlist(m, {directory}); }),
    in_metadata("max-length-untrue", "framing.within-max-length", [](Metadata& m) { m.max_data_length = 256; }),

    in_packet("no-metadata", "metadata.comes-first", opening, on(metadata, drop)),
    in_packet("metadata-under-other-type", "metadata.comes-first", opening, on(metadata, [](Tamper& t) { t.set_word(0, 0x00080000); })),
    in_packet("wrong-magic", "metadata.magic", opening, on(metadata, [](Tamper& t) { t.set_word(8, 0x45495435); })),
    in_metadata("stream-version-2", "metadata.major-version", [](Metadata& m) { m.version = wire::make_version(2, 0, 0); }),
    in_metadata("packet-version-unshifted", "metadata.major-version", [](Metadata& m) { m.packets[1].version = 1; }),
    in_packet("offset-from-pool", "metadata.offset-in-bounds", opening, on(metadata, [](Tamper& t) { t.set_word(8 + 16, 0); })),
    in_packet("empty-string-at-zero", "metadata.offset-in-bounds", opening, on(metadata, [](Tamper& t) { t.set_word(8 + 20, 0); })),
    in_packet("table-overruns", "metadata.table-in-bounds", opening, on(metadata, [](Tamper& t) { t.resize_body(t.body_size() - 4); })),
    in_metadata("lists-no-command", "metadata.table-usable", [](Metadata& m) { unlist(m, {ack, directory_request, periodic_selection, job_selection}); }),
    in_metadata("name-not-seven-bit", "metadata.strings-well-formed", [](Metadata& m) { m.process_name = "<b>caf\xe9\x1b[2J]]>&"; }),
    in_packet("reserved-word-set", "metadata.reserved-zero", opening, on(metadata, [](Tamper& t) { t.set_word(8 + 36, 1); })),

    in_packet("name-offset-in-words", "directory.offset-in-bounds", opening, on(directory, [](Tamper& t) { t.set_word(t.find("Example CPU") - 8, 2); })),
    in_packet("empty-table-out-of-bounds", "directory.offset-in-bounds", opening, on(directory, [](Tamper& t) {
      t.packet = t.bytes_of(Directory{});
      t.set_word(8 + 4, 25);
    })),
    in_packet("offsets-of-2019", "directory.offsets-current", opening, laid_out_as({.old_offsets = true})),
    in_packet("categories-of-2019", "directory.category-three-words", opening, laid_out_as({.four_word_category = true})),
    in_directory("device-uid-twice", "directory.device-uids-unique", [](Directory& d, wire::Counter&) { d.devices.push_back({d.devices[0].uid, 1, "<i>\x7f"}); }),
    in_directory("set-uid-twice", "directory.set-uids-unique", [](Directory& d, wire::Counter&) { d.counter_sets.push_back({d.counter_sets[0].uid, 1, "other"}); }),
    in_directory("span-overlaps-next", "directory.uids-unique", [](Directory&, wire::Counter& c) { c.max_uid = 8; }),
    in_directory("missing-device", "directory.references-exist", [](Directory&, wire::Counter& c) { c.device = 99; }),
    in_directory("missing-set", "directory.references-exist", [](Directory&, wire::Counter& c) { c.counter_set = 99; }),
    in_directory("name-twice", "directory.names-unique", [](Directory& d, wire::Counter& c) { c.name = d.categories[0].counters[0].name; }),
    in_directory("names-differ-by-a-space", "directory.names-distinct", [](Directory& d, wire::Counter& c) { d.categories[0].counters[0].name = "a b"; c.name = "a_b"; }),
    in_directory("name-holds-its-device", "directory.names-distinct", [](Directory& d, wire::Counter& c) {
      wire::Counter& first = d.categories[0].counters[0];
      first.device = d.devices[0].uid;
      c.name = d.devices[0].name + '_' + first.name;
    }),
    in_directory("set-count-left-zero", "directory.set-count-usable", [](Directory& d, wire::Counter& c) {
      d.counter_sets.push_back({77, 0, "unset"});
      c.counter_set = 77;
    }),
    in_directory("max-uid-left-zero", "directory.uid-range-ordered", [](Directory&, wire::Counter& c) { c.max_uid = 0; }),
    in_directory("unknown-class", "directory.class-known", [](Directory&, wire::Counter& c) { c.counter_class = wire::CounterClass{2}; }),
    in_directory("unknown-interpolation", "directory.interpolation-known", [](Directory& d, wire::Counter&) { interpolate_oddly(d, wire::CounterClass::delta); }),
    in_directory("absolute-with-unknown-interpolation", "directory.absolute-interpolation-known", [](Directory& d, wire::Counter&) { interpolate_oddly(d, wire::CounterClass::absolute); }),
    in_directory("zero-multiplier", "directory.multiplier-usable", [](Directory&, wire::Counter& c) { c.multiplier = 0; }),
    in_directory("nan-multiplier", "directory.multiplier-usable", [](Directory&, wire::Counter& c) { c.multiplier = std::nan(""); }),
    in_packet("length-omits-nul", "directory.strings-terminated", opening, on(directory, [](Tamper& t) { t.set_word(t.find("Runtime") - 4, 7); })),
    in_packet("padding-not-zero", "directory.strings-padded", opening, on(directory, [](Tamper& t) { t.packet[t.find("Cycles") + 7] = 0xcc; })),
    in_directory("space-in-units", "directory.characters-allowed", [](Directory&, wire::Counter& c) { c.units = "per cent"; }),

    in_later_directory("description-changes", "directory.counters-unchanged", [](wire::Counter& c) { c.description += '.'; }),
    in_later_directory("units-change", "directory.counters-unchanged", [](wire::Counter& c) { c.units = "other"; }),
    in_later_directory("multiplier-changes", "directory.counters-unchanged", [](wire::Counter& c) { c.multiplier *= 2; }),
    in_later_directory("interpolation-changes", "directory.counters-unchanged", [](wire::Counter& c) { c.interpolation = wire::Interpolation(std::to_underlying(c.interpolation) ^ 1); }),
    in_packet("uid-moves", "directory.uids-stay", "directory/each-request-answered", edit<Directory>([](Directory& d, Tamper& t) {
      auto& counters = d.categories[0].counters;
      if (t.sent[directory] != 3) return;
      std::swap(counters[0].uid, counters[1].uid);
      std::swap(counters[0].max_uid, counters[1].max_uid);
    })),
    in_later_directory("counter-renamed", "directory.counters-stay", [](wire::Counter& c) { c.name += '2'; }),

    in_packet("echo-with-odd-byte", "selection.length-fits", selecting, on(periodic_selection, [](Tamper& t) { t.resize_body(t.body_size() + 1); })),
    in_packet("samples-padded-to-eight", "capture.length-fits", selecting, on(periodic_capture, [](Tamper& t) { t.resize_body(t.body_size() + 2); })),
    in_packet("capture-type-of-19-11", "capture.type-current", selecting, on(periodic_capture, [](Tamper& t) { t.set_word(0, word_of(timeline_directory)); })),
    in_packet("sample-twice", "capture.uids-once", selecting, edit<Capture>([](Capture& c, Tamper&) { c.samples.push_back(c.samples.front()); })),
    in_packet("stamps-in-microseconds", "capture.timestamps-on-clock", selecting, edit<Capture>([](Capture& c, Tamper&) { c.timestamp /= 1000; })),
    in_packet("stamps-from-wall-clock", "capture.timestamps-on-clock", "capture/period", edit<Capture>([](Capture& c, Tamper&) { c.timestamp += 1'700'000'000'000'000'000; })),

    in_declarations("pointer-size-4", "timeline.directory-readable", [](TimelineDirectory& d) { d.pointer_size = 4; }),
    in_packet("declarations-cut", "timeline.directory-readable", activating, on(timeline_directory, [](Tamper& t) { t.resize_body(t.body_size() - 8); })),
    in_declarations("stream-version-3", "timeline.stream-version", [](TimelineDirectory& d) { d.stream_version = 3; }),
    in_packet("four-bytes-short", "timeline.directory-length", activating, on(timeline_directory, [](Tamper& t) { t.resize_body(t.body_size() - 4); })),
    in_declarations("id-declared-twice", "timeline.declarations-distinct", [](TimelineDirectory& d) { d.declarations.push_back({1, "other", "other", "I", "n"}); }),
    in_declarations("argument-unnamed", "timeline.declarations-well-formed", [](TimelineDirectory& d) { d.declarations[0].argument_names = "guid"; }),
    in_declarations("event-class-renamed", "timeline.declarations-current", [](TimelineDirectory& d) { d.declarations[2].name = "declareClass"; }),
    in_packet("label-not-seven-bit", "timeline.strings-well-formed", activating, edit_messages<wire::Label>([](wire::Label& l, Tamper&) { l.text += "\xc3\xa9"; })),
    in_packet("message-id-undeclared", "timeline.messages-readable", activating, on(timeline_messages, [](Tamper& t) { t.set_word(8, 9); })),
    in_packet("message-of-its-own", "timeline.ids-standard", activating, [](Tamper& t) {
      edit<TimelineDirectory>([](TimelineDirectory& d, Tamper&) { d.declarations.push_back({5, "note", "note", "I", "code"}); })(t);
      edit<wire::TimelineMessages>([](wire::TimelineMessages& m, Tamper&) { m.messages.emplace_back(wire::OtherMessage{5, ByteVector(4)}); })(t);
    }),
    {.name = "declarations-in-one-packet", .rule = "timeline.packets-fit", .caught_by = activating,
     .settings = [](client::Settings& s) { s.max_data_length = 2 << 20; },
     .on_packet = on(timeline_messages, [](Tamper& t) {
       if (t.sent[t.type] == 1) t.send(wire::TimelineMessages{.messages = {wire::Label{~0ULL, std::string(1 << 20, 'x')}}});
     })},
    in_packet("message-cut", "timeline.messages-readable", activating, on(timeline_messages, [](Tamper& t) { t.resize_body(t.body_size() - 4); })),
    in_packet("relationship-type-4", "timeline.relationship-type-known", activating, edit_messages<wire::Relationship>([](wire::Relationship& r, Tamper&) { r.type = wire::RelationshipType{4}; })),
    in_packet("events-in-microseconds", "timeline.timestamps-on-clock", activating, edit_messages<wire::Event>([](wire::Event& e, Tamper&) { e.timestamp /= 1000; })),
  };
}
// clang-format on

}  // namespace pipespec::mutants
