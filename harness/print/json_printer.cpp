// The one JSON mapping of packets. It is written as it goes: building a tree would cost many times the decoding.
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <tuple>

#include "base/text.h"
#include "base/text_lines.h"
#include "print/printer.h"

namespace pipespec::print {
namespace {

std::string_view json_kind(wire::PacketType type) {
  using enum wire::PacketType;
  switch (type) {
    case metadata: return "stream_metadata";
    case ack: return "connection_ack";
    case directory: return "counter_directory";
    case directory_request: return "directory_request";
    case periodic_selection: return "periodic_selection";
    case job_selection: return "per_job_selection";
    case activate_timeline: return "activate_timeline";
    case deactivate_timeline: return "deactivate_timeline";
    case timeline_directory: return "timeline_directory";
    case timeline_messages: return "timeline_message";
    case periodic_capture: return "periodic_capture";
    case pre_job_capture: return "pre_job_capture";
    case post_job_capture: return "post_job_capture";
  }
  return "unknown";
}

std::string json_string(std::string_view text) {
  if (base::is_plain(text)) return ('"' + std::string(text)) += '"';
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}
std::string json_string(const wire::Text& text) { return json_string(text.chars); }

// JSON has no number for "nan" or "inf".
std::string json_number(double number) {
  return std::isfinite(number) ? fmt::format("{}", number) : fmt::format("\"{}\"", number);
}

// Nothing the first time, and a comma from then on.
class Comma {
 public:
  std::string_view operator()() { return std::exchange(next_, ","); }

 private:
  std::string_view next_;
};

class JsonPrinter final : public Printer {
 public:
  explicit JsonPrinter(Output& output) : out_(output) {}

 private:
  void begin(const Origin& origin, const wire::Frame& frame) override {
    const wire::Header& header = frame.header;
    out_.put(R"({"format":1,"kind":")",
             is_zero_header(origin.sender, header) ? "zero_header" : json_kind(type_read_as(header)), R"(","sender":")",
             origin.sender == wire::Sender::client ? "client" : "host", R"(","number":)", origin.number, R"(,"byte":)",
             header.offset, R"(,"word":)", word_of(header.type), R"(,"length":)", header.length);
    if (origin.connection != 0) out_.put(R"(,"connection":)", origin.connection, R"(,"time":)", origin.time.count());
    order_ = frame.order;
  }

  void body(const wire::MetadataView& metadata) override {
    const wire::Text& hardware = metadata.hardware_version;
    out_.put(R"(,"byte_order":")", order_ == ByteOrder::little ? "little" : "big", R"(","metadata":{"magic":)",
             wire::magic, R"(,"version":)", metadata.version, R"(,"max_data_length":)", metadata.max_data_length,
             R"(,"pid":)", metadata.pid, R"(,"reserved":)", metadata.reserved);
    out_.put(R"(,"offsets":{"info":)", metadata.info.at, R"(,"hw_version":)", hardware.at, R"(,"sw_version":)",
             metadata.software_version.at, R"(,"process_name":)", metadata.process_name.at, R"(,"version_table":)",
             metadata.version_table_at);
    out_.put(R"(},"info":)", json_string(metadata.info), R"(,"hw_version":)",
             hardware.at == 0 ? "null" : json_string(hardware), R"(,"sw_version":)",
             json_string(metadata.software_version), R"(,"process_name":)", json_string(metadata.process_name),
             R"(,"version_table":[)");
    for (Comma comma; const auto [type, version] : metadata.packets) {
      out_.put(comma(), R"({"packet":")", family_and_id(type), R"(","word":)", word_of(type), R"(,"version":)", version,
               "}");
    }
    out_.put("]}");
  }

  void body(const wire::DirectoryView& directory) override {
    const auto list = [&](std::string_view opening, auto... handlers) {
      out_.put(opening);
      std::ignore = directory.visit(Overloaded{handlers..., [](const auto&) {}});
    };
    const auto opening_of = [](const auto& record) { return record.index == 0 ? "{" : ",{"; };
    list(R"(,"directory":{"devices":[)", [&](const wire::DeviceView& device) {
      out_.put(opening_of(device), R"("uid":)", device.uid, R"(,"cores":)", device.cores, R"(,"name":)",
               json_string(device.name), "}");
    });
    list(R"(],"counter_sets":[)", [&](const wire::CounterSetView& set) {
      out_.put(opening_of(set), R"("uid":)", set.uid, R"(,"count":)", set.count, R"(,"name":)", json_string(set.name),
               "}");
    });
    std::string_view closing;
    Comma comma;
    const auto on_category = [&](const wire::CategoryView& category) {
      out_.put(std::exchange(closing, "]}"), opening_of(category), R"("name":)", json_string(category.name));
      if (directory.layout().four_word_category)
        out_.put(R"(,"device":)", category.device, R"(,"counter_set":)", category.counter_set);
      out_.put(R"(,"counters":[)");
      comma = {};
    };
    list(R"(],"categories":[)", on_category, [&](const wire::CounterView& counter) {
      out_.put(comma(), R"({"uid":)", counter.uid, R"(,"max_uid":)", counter.max_uid, R"(,"device":)", counter.device,
               R"(,"counter_set":)", counter.counter_set, R"(,"class":)", std::to_underlying(counter.counter_class),
               R"(,"interpolation":)", std::to_underlying(counter.interpolation), R"(,"multiplier":)",
               json_number(counter.multiplier), R"(,"name":)", json_string(counter.name), R"(,"description":)",
               json_string(counter.description), R"(,"units":)", counter.units ? json_string(*counter.units) : "null",
               "}");
    });
    out_.put(closing, "]}");
  }

  void body(const wire::PeriodicSelectionView& selection) override {
    selection.key ? out_.put(R"(,"period":)", *selection.key) : out_.put(R"(,"period":null)");
    uids(selection.uids);
  }

  void body(const wire::JobSelectionView& selection) override {
    selection.key ? out_.put(R"(,"object_id":")", Hex{*selection.key}, "\"") : out_.put(R"(,"object_id":null)");
    uids(selection.uids);
  }

  void uids(const wire::List<std::uint16_t>& list) {
    out_.put(R"(,"uids":[)");
    for (Comma comma; const std::uint16_t uid : list) out_.put(comma(), uid);
    out_.put("]");
  }

  void body(const wire::CaptureView& capture) override {
    out_.put(R"(,"timestamp":)", capture.timestamp);
    if (capture.kind != wire::CaptureKind::periodic) out_.put(R"(,"object_id":")", Hex{capture.object_id}, "\"");
    out_.put(R"(,"samples":[)");
    for (Comma comma; const auto [uid, value] : capture.samples)
      out_.put(comma(), R"({"uid":)", uid, R"(,"value":)", value, "}");
    out_.put("]");
  }

  void body(const wire::TimelineDirectoryView& directory) override {
    const std::uint64_t length = directory.reader().size();
    const std::uint64_t needed = directory.bytes_needed();
    out_.put(R"(,"timeline_directory":{"data_length":)", length, R"(,"stream_version":)", directory.stream_version(),
             R"(,"pointer_bytes":)", directory.pointer_size(), R"(,"thread_id_bytes":)",
             std::to_underlying(directory.thread_id_size()), R"(,"declarations":[)");
    Comma comma;
    directory.visit([&](const wire::DeclarationView& declared) {
      out_.put(comma(), R"({"id":)", declared.id, R"(,"name":)", json_string(declared.name), R"(,"ui_name":)",
               json_string(declared.ui_name), R"(,"arg_types":)", json_string(declared.argument_types),
               R"(,"arg_names":)", json_string(declared.argument_names), "}");
    });
    out_.put(R"(],"bytes_needed":)", needed, R"(,"bytes_missing":)", needed - std::min(needed, length), "}");
  }

  wire::Decoded<void> messages(const wire::Frame& frame, const wire::TimelineSchema& schema) override {
    out_.put(R"(,"messages":[)");
    const auto read = schema.visit(frame.body(), frame.order, [&](const auto& one, std::uint32_t at) {
      if (at != 0) out_.put(",");
      message(one);
    });
    out_.put("]");
    return read;
  }

  // GUIDs are strings: they use all 64 bits, and many readers of JSON keep only 53 of a number's.
  void message(const wire::LabelView& label) {
    out_.put(R"({"kind":"label","guid":")", Hex{label.guid}, R"(","text":)", json_string(label.text), "}");
  }
  void message(const wire::Entity& entity) { out_.put(R"({"kind":"entity","guid":")", Hex{entity.guid}, "\"}"); }
  void message(const wire::EventClass& event_class) {
    out_.put(R"({"kind":"event_class","guid":")", Hex{event_class.guid}, R"(","name":)");
    event_class.name ? out_.put("\"", Hex{*event_class.name}, "\"}") : out_.put("null}");
  }
  void message(const wire::Relationship& link) {
    out_.put(R"({"kind":"relationship","type":)", std::to_underlying(link.type), R"(,"guid":")", Hex{link.guid},
             R"(","head":")", Hex{link.head}, R"(","tail":")", Hex{link.tail}, R"(","attribute":)");
    link.attribute != 0 ? out_.put("\"", Hex{link.attribute}, "\"}") : out_.put("null}");
  }
  void message(const wire::Event& event) {
    out_.put(R"({"kind":"event","guid":")", Hex{event.guid}, R"(","timestamp":)", event.timestamp, R"(,"thread":)",
             event.thread, "}");
  }
  void message(const wire::OtherMessageView& other) {
    out_.put(R"({"kind":"other","id":)", other.id, R"(,"arguments":")", base::to_hex(other.arguments), "\"}");
  }

  void undecoded(Bytes bytes) override { out_.put(R"(,"body":")", base::to_hex(bytes), "\""); }

  void end(const wire::Frame&, const std::optional<Damage>& damage) override {
    if (damage) out_.put(R"(,"error":)", json_string(damage->message), R"(,"error_byte":)", damage->byte);
    out_.put("}\n");
  }

  Output& out_;
  ByteOrder order_ = native_order;
};

}  // namespace

std::unique_ptr<Printer> json_printer(Output& output) { return std::make_unique<JsonPrinter>(output); }

}  // namespace pipespec::print
