#include "generate/placement.h"

#include <array>
#include <map>

#include "wire/packet.h"

namespace pipespec::generate {
namespace {

// A body as pieces that point at each other. Offsets are unsigned, so a piece goes after all that point at it.
class Pieces {
 public:
  using Id = std::size_t;

  // The offset at `field` of one piece leads to `to`, counted from byte `base` of that piece.
  struct Link {
    std::size_t field;
    Id to;
    std::size_t base = 0;
    bool may_be_zero = true;
  };

  Pieces(ByteOrder order, Choices& choices) : order_(order), choices_(choices) {}

  // The first piece starts the body. What `fill` leaves out is zeros.
  Id add(std::size_t size, std::invocable<wire::Writer&> auto fill) {
    wire::Writer writer(pieces_.emplace_back(Piece{ByteVector(size)}).bytes, order_);
    fill(writer);
    return pieces_.size() - 1;
  }
  Id add(std::size_t size) {
    return add(size, [](wire::Writer&) {});
  }

  Id add_text(std::string_view text, std::size_t size, std::invocable<wire::Writer&> auto fill) {
    const auto known = texts_.find(text);
    if (known != texts_.end() && choices_.one_in(2)) return known->second;
    return texts_[text] = add(size, fill);
  }

  void link(Id from, Link link) {
    pieces_[from].links.push_back(link);
    ++pieces_[link.to].waits_for;
  }

  ByteVector lay_out(wire::PacketType type, Reach reach) {
    ByteVector body;
    std::size_t laid = 0;
    for (std::vector<Id> ready{0}; !ready.empty();) {
      std::swap(ready.back(), ready[ready.size() - 1 - choices_.up_to(ready.size() - 1)]);
      Piece& piece = pieces_[ready.back()];
      ready.pop_back();
      if (!body.empty()) leave_gap(body, piece);
      if (laid++ == reach.piece) body.resize(std::max(body.size(), piece.counts_from + reach.offset));
      piece.at = body.size();
      append(body, piece.bytes);
      for (auto link = piece.links.rbegin(); link != piece.links.rend(); ++link) {
        Piece& target = pieces_[link->to];
        target.counts_from = piece.at + link->base;
        if (!link->may_be_zero) target.not_at = target.counts_from;
        if (--target.waits_for == 0) ready.push_back(link->to);
      }
    }
    for (const Piece& piece : pieces_) {
      for (const Link& link : piece.links) {
        wire::Writer(MutableBytes(body).subspan(piece.at + link.field), order_)
            .u32(pieces_[link.to].at - piece.at - link.base);
      }
    }
    return wire::to_bytes(wire::RawPacket{type, std::move(body)}, order_);
  }

 private:
  struct Piece {
    ByteVector bytes;
    std::vector<Link> links;
    std::size_t waits_for = 0;
    std::size_t at = 0;
    std::size_t counts_from = 0;  // where the last offset to it does
    std::size_t not_at = 0;
  };

  void leave_gap(ByteVector& body, const Piece& next) {
    if (choices_.one_in(4)) {
      const auto size = choices_.pick<std::size_t>({4, 8, 1, 2, 3, 7, 256});
      body.insert(body.end(), size, choices_.pick<std::uint8_t>({0, 0xff, 'x'}));
    }
    if (body.size() == next.not_at) body.resize(body.size() + 4);
  }

  ByteOrder order_;
  Choices& choices_;
  std::vector<Piece> pieces_;
  std::map<std::string_view, Id> texts_;
};

class DirectoryPlacer {
 public:
  DirectoryPlacer(ByteOrder order, wire::DirectoryLayout layout, Choices& choices)
      : pieces_(order, choices), layout_(layout), choices_(choices) {}

  ByteVector place(const wire::Directory& directory, Reach reach) {
    layout_.old_offsets ? add_old_tables(directory) : add_tables(directory);
    return pieces_.lay_out(wire::PacketType::directory, reach);
  }

 private:
  using Id = Pieces::Id;

  static std::array<std::size_t, 3> counts_of(const wire::Directory& directory) {
    return {directory.devices.size(), directory.counter_sets.size(), directory.categories.size()};
  }

  void add_tables(const wire::Directory& directory) {
    const Id header = pieces_.add(wire::directory_size::header, [&](wire::Writer& writer) {
      for (const std::size_t count : counts_of(directory)) {
        writer.halves(count, 0);
        writer.u32(0);
      }
    });
    add_table(header, 4, 0, directory.devices);
    add_table(header, 12, 0, directory.counter_sets);
    add_table(header, 20, 0, directory.categories);
  }

  // In 2019 the three tables had their fixed places after the header, and their entries counted from the end of all.
  void add_old_tables(const wire::Directory& directory) {
    const auto counts = counts_of(directory);
    const std::size_t end = wire::directory_size::header + (4 * (counts[0] + counts[1] + counts[2]));
    const Id header = pieces_.add(end, [&](wire::Writer& writer) {
      for (std::size_t entries = 0; const std::size_t count : counts) {
        writer.halves(count, 0);
        writer.u32(4 * std::exchange(entries, entries + count));
      }
    });
    std::size_t field = wire::directory_size::header;
    const auto add_entries = [&](const auto& items) {
      for (const auto& item : items) pieces_.link(header, {std::exchange(field, field + 4), add_record(item), end});
    };
    add_entries(directory.devices);
    add_entries(directory.counter_sets);
    add_entries(directory.categories);
  }

  template <class Item>
  void add_table(Id owner, std::size_t field, std::size_t base, const std::vector<Item>& items) {
    if (items.empty() && choices_.one_in(2)) return;  // an empty table's offset may be 0
    const Id table = pieces_.add(4 * items.size());
    pieces_.link(owner, {field, table, base});
    for (std::size_t index = 0; index < items.size(); ++index)
      pieces_.link(table, {4 * index, add_record(items[index])});
  }

  std::size_t base_of(std::size_t record_size) const { return layout_.old_offsets ? record_size : 0; }

  Id add_string(std::string_view text) {
    return pieces_.add_text(text, wire::string_size(text), [&](wire::Writer& writer) { writer.string(text); });
  }

  Id add_named_pair(std::uint16_t uid, std::uint16_t number, std::string_view name) {
    constexpr std::size_t size = wire::directory_size::device;
    const Id record = pieces_.add(size, [&](wire::Writer& writer) { writer.halves(uid, number); });
    pieces_.link(record, {4, add_string(name), base_of(size)});
    return record;
  }
  Id add_record(const wire::Device& device) { return add_named_pair(device.uid, device.cores, device.name); }
  Id add_record(const wire::CounterSet& set) { return add_named_pair(set.uid, set.count, set.name); }

  Id add_record(const wire::Category& category) {
    const std::size_t start = layout_.four_word_category ? 4 : 0;
    const std::size_t size = start + wire::directory_size::category;
    const Id record = pieces_.add(size, [&](wire::Writer& writer) {
      writer.split(start);
      writer.halves(category.counters.size(), 0);
    });
    add_table(record, start + 4, base_of(size), category.counters);
    pieces_.link(record, {start + 8, add_string(category.name), base_of(size)});
    return record;
  }

  Id add_record(const wire::Counter& counter) {
    constexpr std::size_t size = wire::directory_size::counter;
    const Id record = pieces_.add(size, [&](wire::Writer& writer) {
      writer.halves(counter.max_uid, counter.uid);
      writer.halves(counter.device, counter.counter_set);
      writer.halves(std::to_underlying(counter.counter_class), std::to_underlying(counter.interpolation));
      writer.u64(std::bit_cast<std::uint64_t>(counter.multiplier));
    });
    pieces_.link(record, {20, add_string(counter.name), base_of(size)});
    pieces_.link(record, {24, add_string(counter.description), base_of(size)});
    if (counter.units) pieces_.link(record, {28, add_string(*counter.units), base_of(size), /*may_be_zero=*/false});
    return record;
  }

  Pieces pieces_;
  wire::DirectoryLayout layout_;
  Choices& choices_;
};

}  // namespace

ByteVector place(const wire::Directory& directory, ByteOrder order, wire::DirectoryLayout layout, Choices& choices,
                 Reach reach) {
  return DirectoryPlacer(order, layout, choices).place(directory, reach);
}

ByteVector place(const wire::Metadata& metadata, ByteOrder order, Choices& choices, Reach reach) {
  namespace at = wire::metadata_at;
  Pieces pieces(order, choices);
  const Pieces::Id fixed = pieces.add(at::pool, [&](wire::Writer& writer) {
    for (const std::uint32_t word : {wire::magic, metadata.version, metadata.max_data_length, metadata.pid})
      writer.u32(word);
  });
  const auto add_string = [&](std::size_t field, std::string_view text) {
    const auto fill = [&](wire::Writer& writer) { writer.bytes(as_bytes(text)); };
    pieces.link(fixed, {field, pieces.add_text(text, text.size() + 1, fill)});
  };
  add_string(at::info, metadata.info);
  add_string(at::hardware_version, metadata.hardware_version);
  add_string(at::software_version, metadata.software_version);
  add_string(at::process_name, metadata.process_name);
  const Pieces::Id table = pieces.add(4 + (8 * metadata.packets.size()), [&](wire::Writer& writer) {
    writer.halves(metadata.packets.size(), 0);
    for (const wire::PacketVersion& entry : metadata.packets) {
      writer.u32(wire::word_of(entry.type));
      writer.u32(entry.version);
    }
  });
  pieces.link(fixed, {at::version_table, table});
  return pieces.lay_out(wire::PacketType::metadata, reach);
}

wire::DirectoryLayout old_layout(Choices& choices) {
  return choices.pick<wire::DirectoryLayout>({{true, true}, {true, false}, {false, true}});
}

}  // namespace pipespec::generate
