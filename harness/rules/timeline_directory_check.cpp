#include <map>

#include "base/text.h"
#include "rules/packet_checks.h"
#include "wire/timeline_schema.h"

namespace pipespec::rules {
namespace {

void check_declaration(const wire::DeclarationView& declared, Findings& findings) {
  const std::string_view types = declared.argument_types.chars;
  const std::string_view names = declared.argument_names.chars;
  const auto report = [&](const wire::Text& text, std::string_view fault) {
    findings.at(in_body(text.at + 4, text.chars.size()), "timeline.declarations-well-formed",
                "in declaration {}, {} {}", declared.id, base::quote(text.chars), fault);
  };
  if (!wire::is_identifier(declared.name.chars))
    report(declared.name, "has a character other than a letter, a digit or _");
  if (types.find_first_not_of("psI@tilLF") != std::string_view::npos)
    report(declared.argument_types, "has an unknown type letter");
  const auto name_count = names.empty() ? 0 : static_cast<std::size_t>(std::ranges::count(names, ',')) + 1;
  if (name_count != types.size()) report(declared.argument_names, "does not have one name for each argument type");
}

void check_standard_five(const wire::TimelineDirectory& directory, std::span<const wire::DeclarationView> places,
                         Findings& findings, Layouts& layouts) {
  for (const wire::Declaration& standard : wire::standard_timeline_directory(directory.thread_id_size).declarations) {
    const auto declared = std::ranges::find(directory.declarations, standard.name, &wire::Declaration::name);
    if (declared == directory.declarations.end()) {
      findings.at(in_body(3), "timeline.declarations-current", "{} is not declared", standard.name);
      continue;
    }
    const wire::DeclarationView& where = places[static_cast<std::size_t>(declared - directory.declarations.begin())];
    if (declared->id != standard.id) {
      findings.at(in_body(where.name.at - 4), "timeline.ids-standard", "{} has the id {}, not {}", standard.name,
                  declared->id, standard.id);
    }
    if (declared->argument_types != standard.argument_types) {
      const bool old = wire::shape_of(declared->name, declared->argument_types) != wire::MessageShape::other;
      layouts.old_declarations |= old;
      findings.at(in_body(where.argument_types.at + 4, declared->argument_types.size()),
                  "timeline.declarations-current", "{} has the argument types {}{}, not \"{}\"", standard.name,
                  base::quote(declared->argument_types), old ? ", as before 20.08" : "", standard.argument_types);
    }
  }
}

}  // namespace

void check_timeline_size(const wire::Frame& frame, Findings& findings) {
  // gatord's buffer when it streams, less the room that it keeps free and its own frame around the packet.
  constexpr std::size_t largest = (1 << 20) - 256;
  if (frame.bytes.size() > largest) {
    findings.at(length_word, "timeline.packets-fit", "the packet has {} bytes, and gatord has room for {}",
                frame.bytes.size(), largest);
  }
}

void check_timeline_string(const wire::Reader& body, const wire::Text& text, Findings& findings) {
  std::string_view fault;
  if (!is_padded(body, text)) fault = "is not padded with zeros";
  if (!text.terminated) fault = "has no NUL within its length";
  if (!wire::is_seven_bit(text.chars)) fault = "is not 7-bit text";
  if (!fault.empty()) {
    findings.at(in_body(text.at, 4 + text.chars.size()), "timeline.strings-well-formed", "{} {}",
                base::quote(text.chars), fault);
  }
}

std::optional<wire::TimelineDirectory> check_timeline_directory(const wire::Frame& frame, Findings& findings,
                                                                Layouts& layouts) {
  check_timeline_size(frame, findings);
  const auto view = wire::TimelineDirectoryView::open(frame.body(), frame.order);
  if (!view) {
    findings.unreadable("timeline.directory-readable", view.error());
    return std::nullopt;
  }
  if (view->stream_version() != 4)
    findings.at(in_body(0, 1), "timeline.stream-version", "the stream version is {}", view->stream_version());
  const std::uint64_t length = frame.header.length;
  if (const std::uint64_t needed = view->bytes_needed(); needed != length) {
    findings.at(length_word, "timeline.directory-length",
                "the timeline directory is {} bytes {}: its length is {}, and its declarations need {}",
                std::max(needed, length) - std::min(needed, length), length < needed ? "short" : "too long", length,
                needed);
  }

  std::map<std::uint32_t, wire::DeclarationView> by_id;
  std::vector<wire::DeclarationView> places;
  view->visit([&](const wire::DeclarationView& declared) {
    places.push_back(declared);
    for (const wire::Text& text : {declared.name, declared.ui_name, declared.argument_types, declared.argument_names}) {
      // What the last string lacks in a short directory has been reported above.
      if (padded_end_of(text) < length || view->bytes_needed() <= length)
        check_timeline_string(view->reader(), text, findings);
    }
    check_declaration(declared, findings);
    const wire::DeclarationView& first = by_id.emplace(declared.id, declared).first->second;
    if (first.name.chars != declared.name.chars || first.argument_types.chars != declared.argument_types.chars) {
      findings.at(in_body(declared.name.at - 4), "timeline.declarations-distinct", "id {} is declared as {} and as {}",
                  declared.id, base::quote(first.name.chars), base::quote(declared.name.chars));
    }
  });
  wire::TimelineDirectory directory = to_model(*view);
  check_standard_five(directory, places, findings, layouts);
  return directory;
}

}  // namespace pipespec::rules
