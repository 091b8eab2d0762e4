// Fixed vectors: every packet of the embedded recordings, to decode and to encode again.
#include <fmt/format.h>

#include <map>

#include "base/embedded.h"
#include "subject/properties.h"
#include "wire/directory_view.h"

namespace pipespec {
std::span<const EmbeddedFile> subject_recordings();
}

namespace pipespec::subject {
namespace {

class Vectors {
 public:
  void add_recording(const EmbeddedFile& file) {
    wire::Framer framer;
    wire::PacketDecoder decoder;
    bool has_standard_messages = false;
    framer.feed(as_bytes(file.content));
    while (framer.next() == wire::Framer::Status::done) {
      const wire::Frame& frame = framer.frame();
      const wire::PacketType type = frame.header.type;
      const auto value = decoder.decode(frame);
      if (value && type_of(*value) == wire::PacketType::timeline_directory)
        has_standard_messages = is_standard(std::get<wire::TimelineDirectory>(*value));
      if (!kind_of(type) || (type == wire::PacketType::timeline_messages && !has_standard_messages)) continue;
      const Input input{
          type, frame.order, {frame.body().begin(), frame.body().end()}, decoder.schema().thread_id_size()};
      if (!value) {
        add("decode-recorded-defects", Property::Needs::decoder, type, Damaged{input}, true);
      } else if (file.name.starts_with("armnn-19") || file.name.starts_with("armnn-20.02")) {
        // These do not conform, and only their directories have a rule that asks for them to be read.
        if (type == wire::PacketType::directory)
          add("decode-recorded-2019", Property::Needs::decoder, type, Decoding{input, *value, true}, true);
      } else if (!file.name.starts_with("defect")) {
        // Each release's directories have other features.
        const bool by_release = type == wire::PacketType::directory;
        add(fmt::format("decode-recorded{}", by_release ? file.name.substr(5, 6) : ""), Property::Needs::decoder, type,
            Decoding{input, *value});
        if (type != wire::PacketType::timeline_directory || has_standard_messages)
          add("encode-recorded", Property::Needs::encoder, type, Encoding{*value, frame.order});
      }
    }
  }

  std::vector<Property> properties() && {
    std::vector<Property> all;
    for (auto& [id, entry] : by_id_) {
      Property& property = all.emplace_back(std::move(entry.property));
      property.use_vectors(std::move(entry.trials));
    }
    return all;
  }

 private:
  struct Entry {
    Property property;
    std::vector<Trial> trials;
  };

  static bool is_standard(const wire::TimelineDirectory& directory) {
    return std::ranges::equal(directory.declarations,
                              wire::standard_timeline_directory(directory.thread_id_size).declarations, {},
                              &wire::Declaration::argument_types, &wire::Declaration::argument_types);
  }

  void add(std::string_view name, Property::Needs needs, wire::PacketType type, Trial trial, bool nonsense = false) {
    const std::string id = fmt::format("{}/{}", kind_name(type), name);
    Entry& entry = by_id_[id];
    entry.property = {
        .id = id, .needs = needs, .type = type, .sends_nonsense = nonsense, .role = Property::Role::mixture};
    entry.trials.push_back(std::move(trial));
  }

  std::map<std::string, Entry> by_id_;
};

}  // namespace

std::vector<Property> recorded_properties() {
  Vectors vectors;
  for (const EmbeddedFile& file : subject_recordings()) vectors.add_recording(file);
  return std::move(vectors).properties();
}

}  // namespace pipespec::subject
