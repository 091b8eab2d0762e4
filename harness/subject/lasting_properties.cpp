// The properties that one call cannot show: sequences, long lives, threads and cost.
#include <fmt/format.h>

#include "generate/amplifiers.h"
#include "subject/properties.h"
#include "subject/sweeps.h"

namespace pipespec::subject {
namespace {

using namespace std::chrono_literals;

// Linear work on the largest input stays near or below this, and quadratic work is far above it.
constexpr Duration time_for_legal_input = 50ms;
// A decoder may read a shared string each time that it is used, which for the largest amplifier is 250 MB.
constexpr Duration time_for_amplifier = 2s;
// Past the wrap of a 32-bit position, by more than any buffer holds.
constexpr std::uint64_t past_32_bits = (std::uint64_t{1} << 32) + (64 << 20);

// Sorting by insertion is quick for one order of a list, and slow for the other.
wire::Packet reversed(wire::Packet packet) {
  std::visit(Overloaded{[](wire::Metadata& m) { std::ranges::reverse(m.packets); },
                        [](wire::Directory& d) {
                          std::ranges::reverse(d.devices);
                          std::ranges::reverse(d.counter_sets);
                          std::ranges::reverse(d.categories);
                          for (wire::Category& category : d.categories) std::ranges::reverse(category.counters);
                        },
                        [](wire::Capture& c) { std::ranges::reverse(c.samples); },
                        [](wire::TimelineDirectory& d) { std::ranges::reverse(d.declarations); },
                        [](auto& other) {
                          if constexpr (requires { other.uids; }) std::ranges::reverse(other.uids);
                        }},
             packet);
  return packet;
}

std::vector<Trial> growths_of(wire::PacketType type, Operation operation) {
  std::vector<Trial> growths;
  for (const generate::Dimension& dimension : generate::dimensions_of(type)) {
    const bool is_list = dimension.kind == generate::Dimension::Kind::count;
    for (const bool falls : {false, true}) {
      if (dimension.kind == generate::Dimension::Kind::number || (falls && !is_list)) continue;
      const auto make = [=](std::size_t n, ByteOrder order) -> Exercise {
        wire::Packet value = falls ? reversed(dimension.make(n)) : dimension.make(n);
        if (operation == Operation::decoder) return Damaged{input_for(value, order)};
        return Encoding{std::move(value), order};
      };
      // A string must be longer than the sweep's longest before a vectorised scan for each character shows.
      growths.emplace_back(Growth{fmt::format("the {} is n{}", dimension.name, falls ? ", in falling order" : ""),
                                  is_list ? dimension.most : 4 * dimension.most, time_for_legal_input, make});
    }
  }
  return growths;
}

class Lasting {
 public:
  std::vector<Property> all;

  void add_codec(wire::PacketType type) {
    using enum Property::Needs;
    const auto id = [&](std::string_view name) { return fmt::format("{}/{}", kind_name(type), name); };
    measure(id("decode-long-life"), decoder, type, {CodecLife{type, Operation::decoder}});
    measure(id("encode-long-life"), encoder, type, {CodecLife{type, Operation::encoder}});
    measure(id("send-long-life"), sender, type, {CodecLife{type, Operation::sender}});
    measure(id("decode-cost"), decoder, type, growths_of(type, Operation::decoder));
    measure(id("encode-cost"), encoder, type, growths_of(type, Operation::encoder));
    if (type == wire::PacketType::metadata || type == wire::PacketType::directory)
      measure(id("encode-too-many"), encoder, type, {TooMany{type, ByteOrder::little}, TooMany{type, ByteOrder::big}});
    add_long_lists(id("decode-long-lists"), decoder, type, decoding_sweep(generate::dimensions_of(type)));
    add_long_lists(id("encode-long-lists"), encoder, type, encoding_sweep(generate::dimensions_of(type)));
    std::vector<Trial> boasts;
    for (Input& input : boastful_inputs(type)) boasts.emplace_back(Boastful{std::move(input)});
    measure(id("decode-huge-counts"), decoder, type, std::move(boasts), true);
  }

  void add_amplifiers() {
    std::vector<Trial> growths;
    for (const generate::Amplifier& amplifier : generate::amplifiers()) {
      const auto make = [&amplifier](std::size_t n, ByteOrder order) {
        return Damaged{{wire::PacketType::directory, order, amplifier.body(n, order)}};
      };
      growths.emplace_back(Growth{fmt::format("n {}", amplifier.name), amplifier.most, time_for_amplifier, make});
    }
    measure("directory/decode-shared-offsets", Property::Needs::decoder, wire::PacketType::directory,
            std::move(growths), true);
  }

  void add_buffer() {
    // Small commits wrap counters, and large ones positions. A wrapped position goes wrong only in a size that is not a
    // power of two. The last is for a buffer that takes no large packets.
    measure("buffer/long-life", Property::Needs::buffer, {},
            {BufferLife{100, 100, 300, 8 << 20}, BufferLife{1 << 20, 8, 70'000, 1 << 20},
             BufferLife{1'000'000, 1'000'000, 64, past_32_bits}, BufferLife{1 << 16, 1 << 16, 64, past_32_bits},
             BufferLife{4000, 4000, 300, past_32_bits}});
    measure("buffer/threads", Property::Needs::threads, {},
            {BufferThreads{64, 1}, BufferThreads{64, 3}, BufferThreads{4096, 4}});
  }

  void add_framer() {
    measure("framer/long-life", Property::Needs::framer, {},
            {FramerLife{6, 1 << 20}, FramerLife{usual_max_length, past_32_bits}});
    const auto many = [](std::size_t n, ByteOrder order) { return even_framing(n, 6, 0, order); };
    const auto trickle = [](std::size_t n, ByteOrder order) { return even_framing(1, n, 1, order); };
    measure("framer/cost", Property::Needs::framer, {},
            {Growth{"n packets in one piece", 1 << 17, time_for_legal_input, many},
             Growth{"a body of n bytes, fed one at a time", 1 << 18, time_for_legal_input, trickle}});
  }

  // Two properties on the inputs that `sources` have for the default seed, in any order.
  void add_mixtures(std::string_view kind, std::vector<Property> sources) {
    Property mixed{.needs = Property::Needs::sources, .sends_nonsense = true};
    for (const Property& source : sources) mixed.sources.emplace_back(source.needs, source.type);
    const auto borrow = [shared =
                             std::make_shared<const std::vector<Property>>(std::move(sources))](generate::Choices& c) {
      const Property& source = (*shared)[c.up_to(shared->size() - 1)];
      const bool swept = source.sweep.small != 0 && !c.one_in(2);
      return source.trial_of(
          swept ? c.up_to(source.sweep.small - 1) : source.sweep.count + c.up_to(source.random_inputs - 1), 0);
    };
    if (kind != "buffer" && kind != "framer") {
      mixed.id = fmt::format("{}/sequences", kind);
      mixed.draw = borrow;
      mixed.role = Property::Role::sequence;
      mixed.random_inputs = 1500;
      all.push_back(mixed);
    }
    if (kind == "all") return;
    mixed.id = fmt::format("{}/memory", kind);
    mixed.draw = [borrow](generate::Choices& c) { return Repeated{exercise_of(borrow(c))}; };
    mixed.role = Property::Role::measure;
    mixed.random_inputs = 1000;
    all.push_back(mixed);
  }

 private:
  static Exercise exercise_of(Trial trial) {
    return std::visit(
        [&]<class One>(One& one) -> Exercise {
          if constexpr (std::is_constructible_v<Exercise, One>) {
            return std::move(one);
          } else {
            return exercise_of(*plainer(trial));
          }
        },
        trial);
  }

  // The end of a sweep, which the quick properties leave out.
  void add_long_lists(std::string id, Property::Needs needs, wire::PacketType type, const Sweep& sweep) {
    if (sweep.count == sweep.small) return;
    all.push_back({std::move(id), needs, type, sweep.draw, 0, false, Property::Role::measure, /*random_inputs=*/0});
    all.back().start_with({sweep.count - sweep.small, 0,
                           [sweep](std::size_t index) { return sweep.tape(sweep.small + index); }, sweep.draw});
  }

  void measure(std::string id, Property::Needs needs, wire::PacketType type, std::vector<Trial> trials,
               bool sends_nonsense = false) {
    if (trials.empty()) return;
    all.push_back({std::move(id), needs, type, {}, 0, sends_nonsense, Property::Role::measure});
    all.back().use_vectors(std::move(trials));
  }
};

}  // namespace

std::vector<Property> lasting_properties(const std::vector<Property>& generated) {
  Lasting lasting;
  const auto mix = [&](std::string_view kind) {
    std::vector<Property> sources;
    for (const Property& property : generated) {
      const bool is_of_kind = kind == "all" || property.id.starts_with(fmt::format("{}/", kind));
      if (!is_of_kind || property.id.ends_with("every-byte")) continue;
      // Most of a decoder's paths are its refusals.
      sources.insert(sources.end(), property.id.ends_with("damaged") ? 4 : 1, property);
    }
    lasting.add_mixtures(kind, std::move(sources));
  };
  for (const wire::PacketType type : codec_types) {
    lasting.add_codec(type);
    mix(kind_name(type));
  }
  lasting.add_amplifiers();
  lasting.add_buffer();
  lasting.add_framer();
  for (const std::string_view kind : {"buffer", "framer", "all"}) mix(kind);
  return std::move(lasting.all);
}

}  // namespace pipespec::subject
