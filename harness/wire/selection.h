// Periodic (0/4) and per-job (0/5) selections. The host's command and the client's echo have one layout.
#pragma once

#include "wire/error.h"
#include "wire/reader.h"
#include "wire/writer.h"

namespace pipespec::wire {

// `Key` is the period in microseconds, or the object id. An empty body has no key and no uids.
template <std::unsigned_integral Key, class Uids>
struct BasicSelection {
  static constexpr PacketType type = sizeof(Key) == 4 ? PacketType::periodic_selection : PacketType::job_selection;
  std::optional<Key> key;
  Uids uids;
  bool operator==(const BasicSelection&) const = default;
};

using PeriodicSelection = BasicSelection<std::uint32_t, std::vector<std::uint16_t>>;
using JobSelection = BasicSelection<std::uint64_t, std::vector<std::uint16_t>>;
using PeriodicSelectionView = BasicSelection<std::uint32_t, List<std::uint16_t>>;
using JobSelectionView = BasicSelection<std::uint64_t, List<std::uint16_t>>;

template <class Key>
Decoded<BasicSelection<Key, List<std::uint16_t>>> decode_selection(Bytes body, ByteOrder order) {
  using View = BasicSelection<Key, List<std::uint16_t>>;
  if (body.empty()) return View{};
  const Reader reader(body, order);
  const auto key = reader.record<sizeof(Key)>(0);
  if (!key)
    return std::unexpected(DecodeError{Problem::too_short, 0, sizeof(Key) == 4 ? "period" : "object id", body.size()});
  const auto uids = reader.list_to_end<std::uint16_t>(sizeof(Key));
  if (!uids)
    return std::unexpected(
        DecodeError{Problem::ragged, static_cast<std::uint32_t>(body.size() - 1), "uid", body.size()});
  return Decoded<View>(std::in_place, key->template get<Key, 0>(), *uids);
}

inline Decoded<PeriodicSelectionView> decode_periodic_selection(Bytes body, ByteOrder order) {
  return decode_selection<std::uint32_t>(body, order);
}
inline Decoded<JobSelectionView> decode_job_selection(Bytes body, ByteOrder order) {
  return decode_selection<std::uint64_t>(body, order);
}

template <class Key>
BasicSelection<Key, std::vector<std::uint16_t>> to_model(const BasicSelection<Key, List<std::uint16_t>>& view) {
  return {view.key, view.uids.to_vector()};
}

template <class Key, class Uids>
std::size_t encoded_size(const BasicSelection<Key, Uids>& selection) {
  return header_size + (selection.key ? sizeof(Key) + (2 * selection.uids.size()) : 0);
}

// `Uids` is any sized range of uids: a vector, a span or a List.
template <class Key, class Uids>
Encoded encode(const BasicSelection<Key, Uids>& selection, ByteOrder order, MutableBytes out) {
  if (!selection.key && !selection.uids.empty()) return std::unexpected(EncodeError::beyond_format);
  return write_packet(selection.type, encoded_size(selection), order, out, [&](Writer& writer) {
    if (selection.key) writer.put(*selection.key);
    writer.list<std::uint16_t>(selection.uids, sizeof(std::uint16_t), [&](std::uint16_t uid) { writer.put(uid); });
  });
}

}  // namespace pipespec::wire
