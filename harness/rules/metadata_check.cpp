#include "rules/packet_checks.h"

#include "base/text.h"

namespace pipespec::rules {
namespace {

RuleId metadata_rule_for(wire::Problem problem) {
  if (problem == wire::Problem::bad_magic) return "metadata.magic";
  if (problem == wire::Problem::table_out_of_bounds) return "metadata.table-in-bounds";
  return "metadata.offset-in-bounds";
}

void check_metadata_string(const wire::Text& text, std::string_view name, Findings& findings) {
  const Field field = in_body(text.at, text.chars.size());
  if (!text.terminated) {
    findings.at(field, "metadata.strings-well-formed", "the {} has no NUL before the end of the body", name);
  } else if (!wire::is_seven_bit(text.chars)) {
    findings.at(field, "metadata.strings-well-formed", "the {} {} is not 7-bit", name, base::quote(text.chars));
  }
}

void check_version_table(const wire::Reader& body, const wire::MetadataView& view, Findings& findings) {
  using enum wire::PacketType;
  bool readable = false;
  bool writable = false;
  std::size_t at = view.version_table_at + 4;
  for (const wire::PacketVersion& entry : view.packets) {
    // gatord takes only the family and the id from an entry's type word.
    const wire::PacketType type{word_of(entry.type) & 0xffff0000};
    const bool read = may_send(wire::Sender::client, type);
    const bool written = may_send(wire::Sender::host, type) && type != activate_timeline && type != deactivate_timeline;
    if ((read || written) && wire::major_of(entry.version) != 1) {
      findings.at(in_body(at + 4), "metadata.major-version", "the {} ({}) is listed with version {}", name_of(type),
                  family_and_id(type), wire::version_text(entry.version));
    }
    readable = readable || read;
    writable = writable || written;
    at += 8;
  }
  const Field table = in_body(view.version_table_at);
  if (!readable || !writable) {
    findings.at(table, "metadata.table-usable", "of the version table's {} entries, none is {}", view.packets.size(),
                readable ? "0/1, 0/3, 0/4 or 0/5" : "a packet that gatord reads");
  }
  if (const std::uint16_t low = body.record<4>(view.version_table_at)->low<0>(); low != 0) {
    findings.at(table, "metadata.reserved-zero", "the low half of the version table's count word is {}", low);
  }
}

}  // namespace

std::optional<wire::Metadata> check_metadata(const wire::Frame& frame, Findings& findings, Layouts& layouts) {
  namespace at = wire::metadata_at;
  const auto view = wire::decode_metadata(frame.body(), frame.order);
  if (!view) {
    findings.unreadable(metadata_rule_for(view.error().problem), view.error());
    return std::nullopt;
  }
  if (wire::major_of(view->version) != 1) {
    findings.at(in_body(at::version), "metadata.major-version", "the stream's version is {}",
                wire::version_text(view->version));
  }
  if (view->reserved != 0)
    findings.at(in_body(at::reserved), "metadata.reserved-zero", "the tenth word is {:#x}", view->reserved);
  check_metadata_string(view->info, "info", findings);
  if (view->hardware_version.at == 0) {
    layouts.no_hardware_version = true;
    findings.at(in_body(at::hardware_version), "metadata.offset-in-bounds",
                "the hardware version offset is 0, as in 2019; an empty string still needs its NUL and a real offset");
  } else {
    check_metadata_string(view->hardware_version, "hardware version", findings);
  }
  check_metadata_string(view->software_version, "software version", findings);
  check_metadata_string(view->process_name, "process name", findings);
  check_version_table({frame.body(), frame.order}, *view, findings);

  wire::Metadata metadata = to_model(*view);
  layouts.short_version_table = metadata.packets.size() == 6 && metadata.lists(wire::PacketType::timeline_directory) &&
                                !metadata.lists(wire::PacketType::periodic_capture);
  return metadata;
}

}  // namespace pipespec::rules
