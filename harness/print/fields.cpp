#include "print/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "wire/capture.h"
#include "wire/directory_view.h"
#include "wire/metadata.h"

namespace pipespec::print {
namespace {

// Walks a packet as one reads it aloud: each call names the next bytes, and stops quietly at the packet's end.
class FieldWalk {
 public:
  FieldWalk(Bytes packet, ByteOrder order, const wire::TimelineSchema& schema)
      : packet_(packet, order), body_(packet_.rest(wire::header_size).value_or(Bytes())), schema_(schema) {}

  std::vector<NamedField> fields() && {
    const wire::PacketType type{packet_.record<4>(0) ? packet_.record<4>(0)->u32<0>() : 0};
    add(4, "type", std::string(name_of(type)));
    numbers<std::uint32_t>({"length"});
    body(type);
    std::ranges::stable_sort(fields_, {}, &NamedField::at);
    // Offsets may lead to one place twice, or into the middle of another field.
    std::size_t end = 0;
    std::erase_if(fields_, [&](const NamedField& field) {
      const bool overlaps = field.at < end;
      if (!overlaps) end = field.at + field.size;
      return overlaps;
    });
    return std::move(fields_);
  }

  void operator()(const wire::DeviceView& device) { pair("device", "cores", device); }
  void operator()(const wire::CounterSetView& set) { pair("counter set", "count", set); }

  void operator()(const wire::CategoryView& category) {
    start(category.at, "category", category.index);
    if (four_word_category_) halves("device", "counter set");
    halves("counters", "reserved");
    numbers<std::uint32_t>({"offset of the event table", "offset of the name"});
    text("name", category.name);
  }

  void operator()(const wire::CounterView& counter) {
    start(counter.at, "counter", counter.index);
    halves("max uid", "uid");
    halves("device", "counter set");
    halves("class", "interpolation");
    add(8, "multiplier", fmt::to_string(counter.multiplier));
    numbers<std::uint32_t>({"offset of the name", "offset of the description", "offset of the units"});
    text("name", counter.name);
    text("description", counter.description);
    if (counter.units) text("units", *counter.units);
  }

  void operator()(const wire::DeclarationView& declared) {
    start(declared.name.at - 4, "declaration", declared.id);
    numbers<std::uint32_t>({"id"});
    text("name", declared.name);
    text("UI name", declared.ui_name);
    text("argument types", declared.argument_types);
    text("argument names", declared.argument_names);
  }

  void operator()(const wire::LabelView& label, std::uint32_t at) {
    message(at, "label");
    guids({"GUID"});
    text("text", label.text);
  }
  void operator()(const wire::Entity&, std::uint32_t at) {
    message(at, "entity");
    guids({"GUID"});
  }
  void operator()(const wire::EventClass& event_class, std::uint32_t at) {
    message(at, "event class");
    event_class.name ? guids({"GUID", "name"}) : guids({"GUID"});
  }
  void operator()(const wire::Relationship& link, std::uint32_t at) {
    message(at, "relationship");
    numbers<std::uint32_t>({"type"});
    guids({"GUID", "head", "tail"});
    if (link.attribute != 0) guids({"attribute"});
  }
  void operator()(const wire::Event& event, std::uint32_t at) {
    message(at, "event");
    numbers<std::uint64_t>({"timestamp"});
    add(std::to_underlying(schema_.thread_id_size()), "thread", fmt::to_string(event.thread));
    guids({"GUID"});
  }
  void operator()(const wire::OtherMessageView&, std::uint32_t at) { message(at, "other message"); }

 private:
  void body(wire::PacketType type) {
    using enum wire::PacketType;
    if (const auto kind = capture_kind(type, body_.size())) {
      numbers<std::uint64_t>({"timestamp"});
      if (*kind != wire::CaptureKind::periodic) guids({"object id"});
      while (at_ < packet_.size()) {
        numbers<std::uint16_t>({"uid"});
        numbers<std::uint32_t>({"value"});
      }
    } else if (type == periodic_selection || type == job_selection) {
      type == periodic_selection ? numbers<std::uint32_t>({"period in us"}) : guids({"object id"});
      while (at_ < packet_.size()) numbers<std::uint16_t>({"uid"});
    } else if (type == metadata) {
      metadata_body();
    } else if (type == directory) {
      directory_body();
    } else if (type == timeline_directory) {
      numbers<std::uint8_t>({"stream version", "pointer size", "thread id size"});
      numbers<std::uint32_t>({"declarations"});
      if (const auto view = wire::TimelineDirectoryView::open(body_, packet_.order())) view->visit(*this);
    } else if (type == timeline_messages) {
      std::ignore = schema_.visit(body_, packet_.order(), *this);
    }
  }

  void metadata_body() {
    number<std::uint32_t>("magic", [](std::uint32_t magic) { return fmt::format("{:#x}", magic); });
    number<std::uint32_t>("version", wire::version_text);
    numbers<std::uint32_t>({"max data length", "pid", "offset of the info", "offset of the hardware version",
                            "offset of the software version", "offset of the process name",
                            "offset of the version table", "reserved"});
    const auto view = wire::decode_metadata(body_, packet_.order());
    if (!view) return;
    for (const auto& [name, string] : {std::pair{"info", view->info},
                                       {"hardware version", view->hardware_version},
                                       {"software version", view->software_version},
                                       {"process name", view->process_name}}) {
      at_ = wire::header_size + string.at;
      add(string.chars.size() + (string.terminated ? 1 : 0), name, base::quote(string.chars));
    }
    at_ = wire::header_size + view->version_table_at;
    owner_ = "version table: ";
    halves("entries", "reserved");
    for (const wire::PacketVersion entry : view->packets) {
      add(4, "packet", fmt::format("{} ({})", name_of(entry.type), family_and_id(entry.type)));
      add(4, "version", wire::version_text(entry.version));
    }
  }

  void directory_body() {
    for (const std::string_view table : {"device", "counter set", "category"}) {
      owner_ = fmt::format("{} table: ", table);
      halves("entries", "reserved");
      numbers<std::uint32_t>({"offset"});
    }
    const auto view = wire::DirectoryView::open(body_, packet_.order());
    four_word_category_ = view && view->layout().four_word_category;
    if (view) std::ignore = view->visit(*this);
  }

  void start(std::uint32_t in_body, std::string_view record, std::uint32_t index) {
    at_ = wire::header_size + in_body;
    owner_ = fmt::format("{} {}: ", record, index);
  }

  void message(std::uint32_t in_body, std::string_view kind) {
    at_ = wire::header_size + in_body;
    owner_ = fmt::format("{}: ", kind);
    numbers<std::uint32_t>({"message id"});
  }

  template <class View>
  void pair(std::string_view record, std::string_view low, const View& view) {
    start(view.at, record, view.index);
    halves("uid", low);
    numbers<std::uint32_t>({"offset of the name"});
    text("name", view.name);
  }

  void text(std::string_view name, const wire::Text& string) {
    at_ = wire::header_size + string.at;
    numbers<std::uint32_t>({fmt::format("length of the {}", name)});
    add(end_of(string) - string.at - 4, name, base::quote(string.chars));
  }

  void halves(std::string_view high, std::string_view low) {
    packet_.order() == ByteOrder::little ? numbers<std::uint16_t>({low, high}) : numbers<std::uint16_t>({high, low});
  }

  void guids(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names)
      number<std::uint64_t>(name, [](wire::Guid guid) { return fmt::format("{:#x}", guid); });
  }

  template <class T>
  void numbers(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names)
      number<T>(name, [](std::uint64_t value) { return fmt::to_string(value); });
  }

  template <class T, class Format>
  void number(std::string_view name, Format format) {
    const auto record = packet_.record<sizeof(T)>(at_);
    add(sizeof(T), name, record ? format(record->template get<T, 0>()) : "");
  }

  void add(std::size_t size, std::string_view name, std::string value) {
    if (size != 0 && packet_.bytes(at_, size))
      fields_.push_back({at_, size, owner_ + std::string(name), std::move(value)});
    at_ += size;
  }

  wire::Reader packet_;
  Bytes body_;
  const wire::TimelineSchema& schema_;
  std::vector<NamedField> fields_;
  std::size_t at_ = 0;
  std::string owner_;  // the record that the next fields belong to
  bool four_word_category_ = false;
};

}  // namespace

std::vector<NamedField> fields_of(Bytes packet, ByteOrder order, const wire::TimelineSchema& schema) {
  return FieldWalk(packet, order, schema).fields();
}

}  // namespace pipespec::print
