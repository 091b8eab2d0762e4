// Packets for a person to read: counters by their names, and the timeline with its labels resolved.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <tuple>

#include "base/text.h"
#include "print/directory_table.h"
#include "print/printer.h"
#include "rules/by_uid.h"
#include "rules/counter_index.h"

namespace pipespec::print {
namespace {

std::string in_quotes(const wire::Text& text) { return ('"' + base::printable(text.chars)) += '"'; }

// For a name that is repeated at each use, so that the output stays in proportion to the input.
std::string short_name(std::string_view text) {
  constexpr std::size_t longest = 80;
  return base::printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

class TextPrinter final : public Printer {
 public:
  TextPrinter(Output& output, bool hex) : out_(output), hex_(hex) {}

 private:
  void begin(const Origin& origin, const wire::Frame& frame) override {
    const wire::Header& header = frame.header;
    put_speaker(out_, origin);
    out_.put("packet ", origin.number, ", byte ", header.offset, ": ",
             is_zero_header(origin.sender, header) ? "an all-zero header" : name_of(type_read_as(header)));
    if (find_kind(header.type) == nullptr) out_.put(" ", family_and_id(header.type));
    header.length == 0 ? out_.put("\n") : out_.put(", ", header.length, " bytes\n");
    order_ = frame.order;
  }

  void body(const wire::MetadataView& metadata) override {
    out_.put("  version ", wire::version_text(metadata.version), order_ == ByteOrder::little ? ", little" : ", big",
             "-endian, max data length ", metadata.max_data_length, "\n  process ", in_quotes(metadata.process_name),
             ", pid ", metadata.pid, "\n  info ", in_quotes(metadata.info), ", hardware ",
             in_quotes(metadata.hardware_version), ", software ", in_quotes(metadata.software_version), "\n  speaks");
    for (const auto [type, version] : metadata.packets) {
      out_.put(" ", family_and_id(type));
      if (version != metadata.version) out_.put(" (version ", wire::version_text(version), ")");
    }
    out_.put("\n");
  }

  void body(const wire::DirectoryView& directory) override {
    put_directory_tables(out_, directory);
    counters_.counters.clear();
    counter_lines_ = {};
    const auto remember = [&](const wire::CounterView& counter) {
      counters_.counters.push_back({counter.uid, counter.max_uid, counter.counter_set, short_name(counter.name.chars)});
    };
    std::ignore = directory.visit(Overloaded{remember, [](const auto&) {}});
    std::ranges::stable_sort(counters_.counters, {}, &rules::CounterIndex::Entry::max_uid);
  }

  // Starts a line with the counter's name.
  void counter(std::uint16_t uid) {
    std::string& line = counter_lines_[uid];
    if (line.empty()) [[unlikely]]
      line = "\n    " + name_of_counter(uid);
    out_.put(line);
  }

  std::string name_of_counter(std::uint16_t uid) const {
    const auto* found = counters_.find(uid);
    if (found == nullptr) return fmt::format("uid {}", uid);
    if (found->max_uid == found->uid) return fmt::format("{} (uid {})", found->name, uid);
    return fmt::format("{} (uid {}, core {})", found->name, uid, uid - found->uid);
  }

  void body(const wire::PeriodicSelectionView& selection) override {
    selection.key ? out_.put("  every ", *selection.key, " us") : out_.put("  stop");
    selected(selection.uids);
  }

  void body(const wire::JobSelectionView& selection) override {
    selection.key ? out_.put("  object ", Hex{*selection.key}) : out_.put("  stop");
    selected(selection.uids);
  }

  void selected(const wire::List<std::uint16_t>& uids) {
    for (const std::uint16_t uid : uids) counter(uid);
    out_.put("\n");
  }

  void body(const wire::CaptureView& capture) override {
    out_.put("  at ", capture.timestamp, " ns");
    if (capture.kind != wire::CaptureKind::periodic) out_.put(", object ", Hex{capture.object_id});
    for (const auto [uid, value] : capture.samples) {
      counter(uid);
      out_.put(" = ", value);
    }
    out_.put("\n");
  }

  void body(const wire::TimelineDirectoryView& directory) override {
    out_.put("  stream version ", directory.stream_version(), ", ", directory.pointer_size(), "-byte pointers, ",
             std::to_underlying(directory.thread_id_size()), "-byte thread ids\n");
    directory.visit([&](const wire::DeclarationView& declared) {
      out_.put("  message ", declared.id, ": ", base::printable(declared.name.chars), "(",
               base::printable(declared.argument_names.chars), "), types ",
               base::printable(declared.argument_types.chars), ", ", in_quotes(declared.ui_name), "\n");
    });
    if (directory.bytes_needed() > directory.reader().size())
      out_.put("  the last string lacks ", directory.bytes_needed() - directory.reader().size(), " bytes\n");
  }

  wire::Decoded<void> messages(const wire::Frame& frame, const wire::TimelineSchema& schema) override {
    return schema.visit(frame.body(), frame.order, [&](const auto& one, std::uint32_t) {
      message(one);
      out_.put("\n");
    });
  }

  void reference(std::string_view before, wire::Guid guid) {
    const auto found = labels_.find(guid);
    found == labels_.end() ? out_.put(before, Hex{guid}) : out_.put(before, "\"", found->second, "\"");
  }

  void message(const wire::LabelView& label) {
    labels_.insert_or_assign(label.guid, short_name(label.text.chars));
    out_.put("  label ", Hex{label.guid}, " ", in_quotes(label.text));
  }
  void message(const wire::Entity& entity) { out_.put("  entity ", Hex{entity.guid}); }
  void message(const wire::EventClass& event_class) {
    out_.put("  event class ", Hex{event_class.guid});
    if (!event_class.name) return;
    reference(" ", *event_class.name);
    if (const auto name = labels_.find(*event_class.name); name != labels_.end())
      labels_.insert_or_assign(event_class.guid, std::string(name->second));
  }
  void message(const wire::Relationship& link) {
    static constexpr std::string_view types[] = {"retention", "execution", "data", "label"};
    const std::uint32_t type = std::to_underlying(link.type);
    type < std::size(types) ? out_.put("  ", types[type]) : out_.put("  type ", type);
    out_.put(" link ", Hex{link.guid});
    reference(": ", link.head);
    reference(" -> ", link.tail);
    if (link.attribute != 0) reference(" as ", link.attribute);
  }
  void message(const wire::Event& event) {
    out_.put("  event ", Hex{event.guid}, " at ", event.timestamp, " ns, thread ", event.thread);
  }
  void message(const wire::OtherMessageView& other) {
    out_.put("  message ", other.id, fmt::format(": {:02x}", fmt::join(other.arguments, " ")));
  }

  void undecoded(Bytes bytes) override {
    constexpr std::size_t shown = 64;
    if (hex_) return;
    hex_lines(bytes.first(std::min(bytes.size(), shown)));
    if (bytes.size() > shown) out_.put("  | and ", bytes.size() - shown, " more bytes\n");
  }

  void end(const wire::Frame& frame, const std::optional<Damage>& damage) override {
    if (damage) out_.put("  cannot be read at byte ", damage->byte, ": ", base::printable(damage->message), "\n");
    if (hex_) hex_lines(frame.bytes);
  }

  void hex_lines(Bytes bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    for (std::size_t at = 0; at < bytes.size(); at += 16) {
      out_.put("  |");
      for (const std::uint8_t byte : bytes.subspan(at, std::min<std::size_t>(16, bytes.size() - at))) {
        const char cell[] = {' ', digits[byte >> 4], digits[byte & 15]};
        out_.put(std::string_view(cell, sizeof cell));
      }
      out_.put("\n");
    }
  }

  Output& out_;
  bool hex_;
  ByteOrder order_ = native_order;
  rules::CounterIndex counters_;
  rules::ByUid<std::string> counter_lines_;
  boost::unordered_flat_map<wire::Guid, std::string> labels_;  // and the names of event classes
};

}  // namespace

void put_speaker(Output& output, const Origin& origin) {
  if (origin.connection == 0) return;
  const auto micros = origin.time / std::chrono::microseconds(1);
  const fmt::format_int with_a_leading_one(1'000'000 + (micros % 1'000'000));
  output.put(micros / 1'000'000, ".", std::string_view(with_a_leading_one.data() + 1, with_a_leading_one.size() - 1),
             origin.sender == wire::Sender::client ? " client " : " host to ", origin.connection, ": ");
}

std::unique_ptr<Printer> text_printer(Output& output, bool hex) { return std::make_unique<TextPrinter>(output, hex); }

}  // namespace pipespec::print
