// The properties whose inputs come from generators: first a sweep of the edges, then at random.
#include <fmt/format.h>

#include "generate/packets.h"
#include "generate/placement.h"
#include "generate/streams.h"
#include "subject/properties.h"
#include "subject/sweeps.h"

namespace pipespec::subject {
namespace {

using generate::Choices;
using generate::Features;
using wire::PacketType;
using Needs = Property::Needs;
using Role = Property::Role;

constexpr Features plain = generate::plain_features;

// Empty names are beyond many subjects' limits, so half of the inputs go without. Empty categories have a case.
wire::Packet any_value(Choices& choices, PacketType type) {
  if (type == PacketType::pre_job_capture && choices.one_in(2)) type = PacketType::post_job_capture;
  if (type == PacketType::ack) {
    type = choices.pick(
        {type, PacketType::directory_request, PacketType::activate_timeline, PacketType::deactivate_timeline});
  }
  return generate::packet(choices, type, {.odd_strings = choices.one_in(2), .empty_categories = false});
}

Decoding encoded_by_us(Choices& choices, wire::Packet value) {
  Input input = input_for(value, generate::byte_order(choices));
  input.guard = choices.one_in(4) ? Guard::before : choices.one_in(8) ? Guard::odd : Guard::after;
  return {std::move(input), std::move(value)};
}

// Only metadata and directories have offsets.
Decoding scattered(Choices& choices, wire::Packet value, wire::DirectoryLayout layout = {}) {
  Decoding trial = encoded_by_us(choices, std::move(value));
  const auto take = [&](const ByteVector& packet) {
    trial.input.body.assign(packet.begin() + wire::header_size, packet.end());
  };
  if (const auto* metadata = std::get_if<wire::Metadata>(&trial.value))
    take(generate::place(*metadata, trial.input.order, choices));
  if (const auto* directory = std::get_if<wire::Directory>(&trial.value)) {
    Choices tight;
    if (layout.four_word_category) take(generate::place(*directory, trial.input.order, layout, tight));
    // Any other four-word categories could be ambiguous.
    if (layout.four_word_category && trial.input.body.size() > 0xffff) layout = {.old_offsets = true};
    if (!layout.four_word_category) take(generate::place(*directory, trial.input.order, layout, choices));
  }
  trial.old_layout = layout != wire::DirectoryLayout{};
  return trial;
}

Damaged damaged(Choices& choices, PacketType type) {
  const std::size_t longest = choices.cap(1 << 24);  // lets shrinking cut the body, whatever damage it began with
  const bool old = type == PacketType::directory && choices.one_in(8);
  const wire::DirectoryLayout layout = old ? generate::old_layout(choices) : wire::DirectoryLayout{};
  // Plain directories too, so that a parser which gives up on some feature is still followed to its end.
  wire::Packet value = type == PacketType::directory && choices.one_in(2) ? generate::directory(choices, plain)
                                                                          : any_value(choices, type);
  Input input = old || choices.one_in(2) ? scattered(choices, std::move(value), layout).input
                                         : encoded_by_us(choices, std::move(value)).input;
  generate::damage(choices, input.body, input.order);
  input.body.resize(std::min(input.body.size(), longest));
  return {std::move(input)};
}

Encoding any_encoding(Choices& choices, PacketType type) {
  return {any_value(choices, type), generate::byte_order(choices)};
}

Cramped any_cramped(Choices& choices, PacketType type) {
  Cramped trial{any_value(choices, type), generate::byte_order(choices)};
  trial.shortfall = choices.edgy(wire::encoded_size(trial.value));
  return trial;
}

// The buffer is made for the packet's own size, for a little or much more, or for less.
Crowded any_crowded(Choices& choices, PacketType type) {
  const std::size_t count = 1 + choices.up_to(7);
  wire::Packet value =
      generate::specimen(type, {.text = std::string(1 + choices.up_to(20), 'a'), .count = count}, plain);
  const std::size_t size = encoded_size(value);
  const std::size_t packet_size = choices.pick({size, size + 1, size + 37, 3 * size, std::bit_ceil(size), size - 1,
                                                size / 2, size / 5, std::max<std::size_t>(size, 4096)});
  return {std::move(value), generate::byte_order(choices), std::max(packet_size, wire::header_size)};
}

// The long lists have properties of their own.
Sweep only_small(Sweep sweep) {
  sweep.count = sweep.small;
  return sweep;
}

// The properties of one codec.
class Adder {
 public:
  Adder(std::vector<Property>& all, PacketType type) : all_(all), type_(type) {}

  void add_encoders() {
    const auto encoding = [type = type_](Choices& c) { return any_encoding(c, type); };
    const auto sent = [](Encoding trial) {
      trial.through_buffer = true;
      return trial;
    };
    const auto every_byte = [](Encoding trial) { return EveryByte{std::move(trial)}; };
    const auto prepared = [](auto trial) {
      trial.prepared = true;
      return trial;
    };
    const Sweep small = only_small(encoding_sweep(generate::dimensions_of(type_)));
    Sweep small_sent = small;
    small_sent.draw = [=, draw = small.draw](Choices& c) { return sent(std::get<Encoding>(draw(c))); };

    add("encode", Needs::encoder, encoding, small).role = Role::basic;
    add(
        "encode-without-room", Needs::encoder, [type = type_](Choices& c) { return any_cramped(c, type); },
        cramped_sweep(type_, small));
    add("send", Needs::sender, [=](Choices& c) { return sent(encoding(c)); }, small_sent).role = Role::basic;
    add("send-without-room", Needs::sender, [type = type_](Choices& c) { return any_crowded(c, type); }).random_inputs =
        60;
    // Strings of every length modulo 4 come early, and each input is encoded several times.
    constexpr std::size_t few = 150;
    add("encode-every-byte", Needs::encoder, [=](Choices& c) { return every_byte(encoding(c)); }).random_inputs = few;
    add("send-every-byte", Needs::sender, [=](Choices& c) { return every_byte(sent(encoding(c))); }).random_inputs =
        few;
    if (type_ == PacketType::directory) {
      add("encode-empty-categories", Needs::encoder,
          [](Choices& c) { return Encoding{generate::directory(c, plain), generate::byte_order(c)}; });
    }
    if (type_ == PacketType::ack) return;
    add("encode-prepared", Needs::prepared_encoder, [=, type = type_](Choices& c) -> Trial {
      if (c.one_in(8)) return every_byte(prepared(encoding(c)));
      return c.one_in(2) ? Trial(prepared(any_cramped(c, type))) : prepared(encoding(c));
    });
  }

  void add_decoders() {
    if (type_ == PacketType::directory) {
      add_directory_decoders();
    } else {
      const Sweep values = only_small(decoding_sweep(generate::dimensions_of(type_)));
      add(
          "decode", Needs::decoder, [type = type_](Choices& c) { return scattered(c, any_value(c, type)); },
          type_ == PacketType::metadata ? joined(values, offset_sweep(generate::specimen(type_))) : values)
          .role = Role::basic;
    }
    Property& nonsense = add(
        "decode-damaged", Needs::decoder, [type = type_](Choices& c) { return damaged(c, type); }, damage_sweep(type_));
    nonsense.sends_nonsense = true;
    nonsense.random_inputs = 5000;
  }

 private:
  Property& add(std::string_view name, Needs needs, std::function<Trial(Choices&)> draw, Sweep sweep = {}) {
    Property& added = all_.emplace_back(fmt::format("{}/{}", kind_name(type_), name), needs, type_, std::move(draw));
    added.start_with(std::move(sweep));
    return added;
  }

  // One feature at a time, so that a parser's report says which it gets wrong and which right.
  void add_directory_decoders() {
    const auto add_with = [&](std::string_view name, bool Features::* feature) -> Property& {
      Features features = plain;
      if (feature != nullptr) features.*feature = true;
      std::vector<generate::Dimension> dimensions = generate::dimensions_of(type_);
      std::erase_if(dimensions, [&](const generate::Dimension& one) { return one.feature != feature; });
      return add(
          name, Needs::decoder, [features](Choices& c) { return encoded_by_us(c, generate::directory(c, features)); },
          only_small(decoding_sweep(dimensions)));
    };
    add_with("decode-plain", nullptr).role = Role::basic;
    add_with("decode-devices", &Features::devices);
    add_with("decode-counter-sets", &Features::counter_sets);
    add_with("decode-per-core", &Features::per_core);
    add_with("decode-odd-strings", &Features::odd_strings);
    add_with("decode-last-uid", &Features::last_uid);
    add(
        "decode-scattered", Needs::decoder, [](Choices& c) { return scattered(c, generate::directory(c, plain)); },
        offset_sweep(generate::specimen(type_, {.count = 1}, plain)));
    add(
        "decode-everything", Needs::decoder,
        [](Choices& c) { return scattered(c, generate::directory(c, {.shared_names = true})); },
        offset_sweep(generate::specimen(type_, {.count = 1})))
        .role = Role::mixture;
    Property& old = add("decode-2019-layouts", Needs::decoder, [](Choices& c) {
      const wire::DirectoryLayout layout = generate::old_layout(c);
      return scattered(c, generate::directory(c), layout);
    });
    old.role = Role::mixture;
    old.sends_nonsense = true;  // no conforming client has sent these since
  }

  std::vector<Property>& all_;
  PacketType type_;
};

}  // namespace

std::vector<Property> generated_properties() {
  std::vector<Property> all;
  for (const PacketType type : codec_types) {
    Adder adder(all, type);
    adder.add_encoders();
    adder.add_decoders();
  }
  all.push_back({.id = "buffer/model", .needs = Needs::buffer, .draw = generate::buffer_plan, .role = Role::basic});
  all.back().start_with(buffer_sweep());
  all.push_back({.id = "framer/pieces", .needs = Needs::framer, .draw = any_framing, .role = Role::basic});
  all.back().start_with(framing_sweep());
  all.push_back({.id = "framer/too-long", .needs = Needs::framer, .sends_nonsense = true, .random_inputs = 100});
  all.back().draw = [](Choices& c) {
    const auto length = static_cast<std::uint32_t>(usual_max_length + 1 + c.edgy(UINT32_MAX - usual_max_length - 1));
    const std::size_t piece_size = c.up_to(20);
    return overlong_framing(length, piece_size, generate::byte_order(c));
  };
  all.back().start_with(overlong_sweep());
  return all;
}

}  // namespace pipespec::subject
