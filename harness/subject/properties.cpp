#include "subject/properties.h"

#include <fmt/format.h>

#include "generate/packets.h"
#include "generate/placement.h"
#include "generate/streams.h"
#include "subject/compare.h"

namespace pipespec::subject {
namespace {

using generate::Choices;
using generate::Features;
using wire::PacketType;

constexpr Features plain{
    .devices = false, .counter_sets = false, .per_core = false, .odd_strings = false, .last_uid = false};

// Empty names are beyond many subjects' limits, so half of the inputs go without. Empty categories have a case.
wire::Packet any_value(Choices& choices, PacketType type) {
  if (type == PacketType::pre_job_capture && choices.one_in(2)) type = PacketType::post_job_capture;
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

// One feature at a time, so that a parser's report says which it gets wrong and which right.
void add_directory_decodings(std::vector<Property>& all) {
  const auto add = [&](std::string_view name, std::function<Trial(Choices&)> draw) {
    all.push_back(
        {fmt::format("directory/decode-{}", name), Property::Needs::decoder, PacketType::directory, std::move(draw)});
  };
  const auto add_with = [&](std::string_view name, bool Features::* feature) {
    Features features = plain;
    features.*feature = true;
    add(name, [features](Choices& c) { return encoded_by_us(c, generate::directory(c, features)); });
  };
  add("plain", [](Choices& c) { return encoded_by_us(c, generate::directory(c, plain)); });
  add_with("devices", &Features::devices);
  add_with("counter-sets", &Features::counter_sets);
  add_with("per-core", &Features::per_core);
  add_with("odd-strings", &Features::odd_strings);
  add_with("last-uid", &Features::last_uid);
  add("scattered", [](Choices& c) { return scattered(c, generate::directory(c, plain)); });
  add("everything", [](Choices& c) { return scattered(c, generate::directory(c, {.shared_names = true})); });
  add("2019-layouts", [](Choices& c) {
    const wire::DirectoryLayout layout = generate::old_layout(c);
    return scattered(c, generate::directory(c), layout);
  });
  all.back().sends_nonsense = true;  // no conforming client has sent these since
}

Choices choices_for(std::size_t input, std::uint64_t seed) {
  return input == 0 ? Choices() : Choices::from_seed(std::rotl(seed, 32) + input);
}

std::string_view name_of(ByteOrder order) { return order == ByteOrder::big ? "big-endian" : "little-endian"; }

std::string describe_body(const Input& input) {
  return fmt::format("body ({} bytes, {}): {}", input.body.size(), name_of(input.order), hex(input.body));
}

std::string describe_plan(const generate::BufferPlan& plan) {
  std::string text = fmt::format("input: a buffer for packets of {} bytes", plan.packet_size);
  for (const generate::BufferStep& step : plan.steps) {
    using enum generate::BufferStep::Operation;
    if (step.operation == reserve) {
      text += fmt::format("; reserve {}", step.size);
    } else {
      text += step.operation == commit ? "; commit" : step.operation == read ? "; read" : "; release";
      if (step.size != 0) text += fmt::format(" all but {}", step.size);
    }
  }
  return text;
}

}  // namespace

Outcome check(const Subject& subject, const Trial& trial) {
  return std::visit([&](const auto& one) { return check(subject, one); }, trial);
}

std::string describe(const Trial& trial) {
  return std::visit(
      Overloaded{
          [](const Decoding& t) { return fmt::format("input: {}\n{}", summary(t.value), describe_body(t.input)); },
          [](const Damaged& t) { return "damaged " + describe_body(t.input); },
          [](const Encoding& t) { return fmt::format("input ({}): {}", name_of(t.order), summary(t.value)); },
          [](const Cramped& t) {
            return fmt::format("input ({}, room {} short): {}", name_of(t.order), t.shortfall, summary(t.value));
          },
          [](const generate::BufferPlan& plan) { return describe_plan(plan); },
      },
      trial);
}

bool Property::applies_to(const Subject& subject) const {
  switch (needs) {
    case Needs::encoder: return subject.codec(type).encode != nullptr;
    case Needs::decoder: return subject.codec(type).decode != nullptr;
    case Needs::sender: return subject.codec(type).send != nullptr;
    case Needs::buffer: return subject.has_buffer();
  }
  std::unreachable();
}

generate::Tape Property::tape_of(std::size_t input, std::uint64_t seed) const {
  if (vectors != 0) return {input};
  Choices choices = choices_for(input, seed);
  draw(choices);
  return choices.made();
}

Trial Property::trial_of(std::size_t input, std::uint64_t seed) const {
  const std::uint64_t index[] = {input};
  Choices choices = vectors != 0 ? Choices::from_tape(index) : choices_for(input, seed);
  return draw(choices);
}

std::string_view kind_name(PacketType type) {
  constexpr std::string_view names[PIPESPEC_KIND_COUNT] = {
      "metadata",         "directory",   "periodic-selection", "job-selection",
      "periodic-capture", "job-capture", "timeline-directory", "timeline-messages"};
  return names[kind_of(type).value()];
}

std::vector<Property> generated_properties() {
  using enum Property::Needs;
  std::vector<Property> all;
  for (const wire::PacketKind& kind : wire::packet_kinds) {
    const PacketType type = kind.type;
    if (!kind_of(type) || type == PacketType::post_job_capture) continue;
    const auto add = [&](std::string_view name, Property::Needs needs, std::function<Trial(Choices&)> draw) {
      all.push_back({fmt::format("{}/{}", kind_name(type), name), needs, type, std::move(draw)});
    };
    add("encode", encoder, [type](Choices& c) { return Encoding{any_value(c, type), generate::byte_order(c)}; });
    add("encode-without-room", encoder, [type](Choices& c) {
      Cramped trial{any_value(c, type), generate::byte_order(c)};
      trial.shortfall = c.edgy(wire::encoded_size(trial.value));
      return trial;
    });
    add("send", sender, [type](Choices& c) { return Encoding{any_value(c, type), generate::byte_order(c), true}; });
    if (type == PacketType::directory) {
      add("encode-empty-categories", encoder,
          [](Choices& c) { return Encoding{generate::directory(c, plain), generate::byte_order(c)}; });
      add_directory_decodings(all);
    } else {
      add("decode", decoder, [type](Choices& c) { return scattered(c, any_value(c, type)); });
    }
    add("decode-damaged", decoder, [type](Choices& c) { return damaged(c, type); });
    all.back().sends_nonsense = true;
  }
  all.push_back({"buffer/model", buffer, {}, generate::buffer_plan});
  return all;
}

}  // namespace pipespec::subject
