#include "subject/sweeps.h"

#include <array>

#include "generate/placement.h"

namespace pipespec::subject {
namespace {

using generate::Choices;
using generate::Dimension;
using generate::Tape;
using Row = std::array<std::uint64_t, 3>;

// Little-endian first.
void add_in_both_orders(std::vector<Row>& rows, std::uint64_t first, std::uint64_t second) {
  rows.insert(rows.end(), {{first, second, 0}, {first, second, 1}});
}

Sweep sweep_of(std::vector<Row> rows, std::function<Trial(Choices&)> draw) {
  const auto shared = std::make_shared<const std::vector<Row>>(std::move(rows));
  const auto tape = [shared](std::size_t index) { return Tape((*shared)[index].begin(), (*shared)[index].end()); };
  return {shared->size(), shared->size(), tape, std::move(draw)};
}

// The words of a body that can be a count, a length or an offset. A specimen's other numbers are too large for that.
std::vector<std::size_t> structural_words(const Input& input) {
  std::vector<std::size_t> places;
  const wire::Reader reader(input.body, input.order);
  for (std::size_t at = input.type == wire::PacketType::timeline_directory ? 3 : 0; at + 4 <= input.body.size();
       at += 4) {
    const std::uint32_t word = reader.record<4>(at)->u32<0>();
    if (std::min(word, std::rotl(word, 16)) <= input.body.size()) places.push_back(at);
  }
  return places;
}

// Its strings take whole words, NUL and all.
Input damage_specimen(wire::PacketType type, ByteOrder order) {
  return input_for(generate::specimen(type, {.text = "abc", .count = type == wire::PacketType::directory ? 1U : 2U}),
                   order);
}

void set_word(Input& input, std::size_t at, std::uint64_t word) {
  wire::Writer(MutableBytes(input.body).subspan(at), input.order).u32(word);
}

}  // namespace

Sweep encoding_sweep(const std::vector<Dimension>& dimensions) {
  constexpr std::uint64_t longest_small_list = 1100;
  std::vector<Row> rows, long_lists;
  for (std::size_t index = 0; index < dimensions.size(); ++index) {
    for (const std::uint64_t value : generate::edges(dimensions[index])) {
      const bool is_long = dimensions[index].kind == Dimension::Kind::count && value > longest_small_list;
      is_long ? long_lists.push_back({index, value, 0}) : add_in_both_orders(rows, index, value);
    }
  }
  const std::size_t small = rows.size();
  const auto value_of = [](const Row& row) { return row[1]; };
  std::ranges::stable_sort(rows, {}, value_of);
  std::ranges::stable_sort(long_lists, {}, value_of);
  rows.insert(rows.end(), long_lists.begin(), long_lists.end());
  Sweep sweep = sweep_of(std::move(rows), [dimensions](Choices& c) {
    const Dimension& dimension = dimensions[c.up_to(dimensions.size() - 1)];
    const std::uint64_t value = std::max(c.up_to(dimension.most), dimension.least);
    return Encoding{.value = dimension.make(value),
                    .order = generate::byte_order(c),
                    .edge = Edge{dimension.name, dimension.kind, value}};
  });
  sweep.small = small;
  return sweep;
}

Sweep decoding_sweep(const std::vector<Dimension>& dimensions) {
  Sweep sweep = encoding_sweep(dimensions);
  sweep.draw = [draw = sweep.draw](Choices& c) {
    auto encoding = std::get<Encoding>(draw(c));
    return Decoding{input_for(encoding.value, encoding.order), std::move(encoding.value), false, encoding.edge};
  };
  return sweep;
}

Sweep offset_sweep(const wire::Packet& value) {
  constexpr std::uint64_t farthest = 1 << 24;
  const auto* directory = std::get_if<wire::Directory>(&value);
  // Its tables, records and strings.
  const std::size_t pieces = directory == nullptr ? 5 : directory->devices.empty() ? 10 : 14;
  std::vector<Row> rows;
  for (const std::uint64_t offset : generate::edges(100, (1 << 16) + 4)) {
    for (std::size_t piece = 1; piece <= pieces; ++piece) add_in_both_orders(rows, piece, offset);
  }
  const std::size_t small = rows.size();
  for (std::size_t piece = 1; piece <= pieces; ++piece) rows.push_back({piece, 1 << 20, 0});
  rows.push_back({pieces, farthest, 0});
  Sweep sweep = sweep_of(std::move(rows), [value, pieces](Choices& c) {
    const generate::Reach reach{c.up_to(pieces), c.up_to(farthest)};
    const ByteOrder order = generate::byte_order(c);
    Choices tight;
    const auto* metadata = std::get_if<wire::Metadata>(&value);
    ByteVector bytes = metadata != nullptr ? place(*metadata, order, tight, reach)
                                           : place(std::get<wire::Directory>(value), order, {}, tight, reach);
    bytes.erase(bytes.begin(), bytes.begin() + wire::header_size);
    return Decoding{{type_of(value), order, std::move(bytes)},
                    value,
                    false,
                    Edge{"an offset of", Dimension::Kind::number, reach.offset}};
  });
  sweep.small = small;
  return sweep;
}

Sweep cramped_sweep(wire::PacketType type, const Sweep& encodings) {
  const wire::Packet value = generate::specimen(type);
  const std::size_t size = encoded_size(value);
  std::vector<Row> rows;
  for (std::size_t shortfall = 0; shortfall <= size; ++shortfall) add_in_both_orders(rows, 0, shortfall);
  const Sweep every_room = sweep_of(std::move(rows), [value, size](Choices& c) {
    c.up_to(0);
    const std::size_t shortfall = c.up_to(size);
    return Cramped{value, generate::byte_order(c), shortfall};
  });
  // The orders alternate, and one of them is enough here.
  Sweep one_short = encodings;
  one_short.count = one_short.small = encodings.count / 2;
  one_short.tape = [tape = encodings.tape](std::size_t index) { return tape(2 * index); };
  one_short.draw = [draw = encodings.draw](Choices& c) {
    auto encoding = std::get<Encoding>(draw(c));
    return Cramped{std::move(encoding.value), encoding.order, 1};
  };
  return joined(every_room, one_short);
}

Sweep damage_sweep(wire::PacketType type) {
  const std::array specimens{damage_specimen(type, ByteOrder::little), damage_specimen(type, ByteOrder::big)};
  const std::size_t size = specimens[0].body.size();
  const std::vector<std::size_t> places = structural_words(specimens[0]);
  std::vector<std::uint64_t> words = generate::edges(size + 9, UINT32_MAX);
  // An offset may count from anywhere, so only all of these are sure to reach the body's very end.
  for (std::uint64_t word = 0; word <= size + 8; ++word) words.push_back(word);
  for (std::uint64_t back = 2; back < 48; ++back) words.push_back(UINT32_MAX - back);  // wraps when added to
  for (const std::uint64_t count : generate::edges(1, 0xffff)) words.push_back(count << 16);

  const auto tape = [=](std::size_t index) -> Tape {
    const std::uint64_t order = index % 2;
    if (index /= 2; index <= size) return {order, index};
    index -= size + 1;
    return {order, size, 1 + (index % places.size()), words[index / places.size()]};
  };
  const auto draw = [=](Choices& c) {
    Input input = specimens[c.up_to(1)];
    const std::size_t kept = c.up_to(size);
    if (const std::size_t place = c.up_to(places.size()); place != 0)
      set_word(input, places[place - 1], c.up_to(UINT32_MAX));
    input.body.resize(kept);
    return Damaged{std::move(input)};
  };
  const std::size_t count = 2 * (size + 1 + (places.size() * words.size()));
  return {count, count, tape, draw};
}

std::vector<Input> boastful_inputs(wire::PacketType type) {
  std::vector<Input> inputs;
  // Rising, so that memory which is really taken is found before it is dear.
  std::vector<std::uint32_t> words;
  for (int power = 20; power < 31; ++power) words.push_back(1U << power);
  words.insert(words.end(), {0x7fffffffU, 0xffff0000U, ~0U});
  for (const std::uint32_t word : words) {
    for (const ByteOrder order : {ByteOrder::little, ByteOrder::big}) {
      const Input specimen = damage_specimen(type, order);
      for (const std::size_t at : structural_words(specimen)) set_word(inputs.emplace_back(specimen), at, word);
    }
  }
  return inputs;
}

Sweep buffer_sweep() {
  constexpr std::uint64_t largest = (1 << 16) + 1;
  std::vector<Row> rows;
  for (const std::uint64_t size : generate::edges(wire::header_size, largest)) {
    for (const std::uint64_t wanted : {std::uint64_t{1}, size / 2, size - 1, size, size + 1})
      rows.push_back({size, wanted, 0});
  }
  for (const std::uint64_t wanted : generate::edges(1, 4096)) rows.push_back({4096, wanted, 1});
  // Sums and casts wrap here. None is 0 in its low 32 bits, which an adapter might pass on as no size at all.
  for (const std::uint64_t top : {std::uint64_t{INT32_MAX}, std::uint64_t{UINT32_MAX}, std::uint64_t{SIZE_MAX}}) {
    for (const std::uint64_t wanted : {top - 63, top - 15, top - 7, top - 3, top - 1, top, top + 9})
      rows.push_back({4096, wanted, 0});
  }
  // Fills it, and goes round it a few times.
  return sweep_of(std::move(rows), [](Choices& c) {
    using enum generate::BufferStep::Operation;
    generate::BufferPlan plan{std::max<std::size_t>(c.up_to(largest), wire::header_size), {}};
    const std::size_t wanted = std::max<std::size_t>(c.up_to(SIZE_MAX), 1);
    const std::size_t left_out = c.up_to(1);
    for (int turn = 0; turn < (wanted <= largest + 1 ? 20 : 1); ++turn) {
      plan.steps.insert(plan.steps.end(), {{reserve, wanted}, {commit, left_out}});
      if (turn >= 10) plan.steps.insert(plan.steps.end(), {{read}, {release, turn % 2 == 0 ? left_out : 0}});
    }
    return plan;
  });
}

Sweep framing_sweep() {
  constexpr std::uint64_t longest = 1 << 20;
  std::vector<Row> rows;
  for (std::uint64_t piece = 0; piece < 200; ++piece) add_in_both_orders(rows, 6, piece);
  for (const std::uint64_t body : generate::edges(0, (1 << 16) + 1)) {
    for (const std::uint64_t piece : {std::uint64_t{0}, 1 + (body / 64), body + 7, body + 9})
      add_in_both_orders(rows, body, piece);
  }
  const std::size_t small = rows.size();
  rows.insert(rows.end(), {{longest, 0, 0}, {longest, 1 << 16, 0}});
  Sweep sweep = sweep_of(std::move(rows), [](Choices& c) {
    const std::size_t body = c.up_to(longest);
    const std::size_t piece = c.up_to(longest);
    return even_framing(3, body, piece, generate::byte_order(c));
  });
  sweep.small = small;
  return sweep;
}

Sweep overlong_sweep() {
  std::vector<std::uint64_t> lengths = generate::edges(usual_max_length + 1, UINT32_MAX);
  for (std::uint64_t near = 2; near < 16; ++near)
    lengths.insert(lengths.end(), {usual_max_length + near, UINT32_MAX - near});
  std::vector<Row> rows;
  for (const std::uint64_t length : lengths) {
    for (const std::uint64_t piece : {0, 1, 5}) add_in_both_orders(rows, length, piece);
  }
  return sweep_of(std::move(rows), [](Choices& c) {
    const auto length = static_cast<std::uint32_t>(std::max<std::uint64_t>(c.up_to(UINT32_MAX), usual_max_length + 1));
    const std::size_t piece = c.up_to(5);
    return overlong_framing(length, piece, generate::byte_order(c));
  });
}

Sweep joined(const Sweep& first, const Sweep& second) {
  const auto tape = [=](std::size_t index) {
    const bool is_second = index >= first.count;
    Tape made = is_second ? second.tape(index - first.count) : first.tape(index);
    made.insert(made.begin(), is_second ? 1 : 0);
    return made;
  };
  return {first.count + second.count, first.small < first.count ? first.small : first.count + second.small, tape,
          [=](Choices& c) { return c.up_to(1) == 0 ? first.draw(c) : second.draw(c); }};
}

}  // namespace pipespec::subject
