#include "mutator.h"

namespace pipespec::fuzz {
namespace {

class FieldMutator {
 public:
  explicit FieldMutator(const Mutation& mutation) : mutation_(mutation), choices_(mutation.choices) {}

  template <class Number>
    requires std::is_scalar_v<Number>
  void operator()(Number& number) {
    auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof(Number)>>(number);
    if (choices_.one_in(2)) {
      mutation_.bytes(bytes.data(), bytes.size(), bytes.size());
    } else {
      const std::uint64_t edge = choices_.edgy(~std::uint64_t{0} >> (64 - (8 * sizeof(Number))));
      std::memcpy(bytes.data(), &edge, bytes.size());
    }
    number = std::bit_cast<Number>(bytes);
  }
  void operator()(wire::ThreadIdSize& size) {
    size = choices_.pick({wire::ThreadIdSize::four, wire::ThreadIdSize::eight});
  }

  // Random bytes would seldom leave a name legal.
  void operator()(std::string& text) {
    choices_.one_in(2) ? mutation_.of_bytes(text)
                       : text.resize(choices_.one_in(2) ? choices_.up_to(300) : choices_.edgy(1024), 'x');
  }
  void operator()(ByteVector& bytes) { mutation_.of_bytes(bytes); }

  template <class Value>
  void operator()(std::optional<Value>& optional) {
    choices_.one_in(4) ? optional.reset() : (*this)(optional ? *optional : optional.emplace());
  }
  template <class Element>
  void operator()(std::vector<Element>& list) {
    if (!list.empty() && choices_.one_in(4)) return mutation_.of_list(list);
    if (!list.empty() && choices_.one_in(32))
      return list.resize(choices_.edgy(512) + choices_.up_to(1), Element(list.back()));
    (*this)(list.empty() || choices_.one_in(8) ? list.emplace_back() : list[choices_.up_to(list.size() - 1)]);
  }
  template <class... Kinds>
  void operator()(std::variant<Kinds...>& variant) {
    std::visit(*this, variant);
  }

  void operator()(wire::RawPacket& p) { one_of(p.body); }
  void operator()(wire::PacketVersion& p) { one_of(p.type, p.version); }
  void operator()(wire::Metadata& m) {
    one_of(m.version, m.max_data_length, m.pid, m.info, m.hardware_version, m.software_version, m.process_name,
           m.packets, m.packets);
  }
  void operator()(wire::Device& d) { one_of(d.uid, d.cores, d.name); }
  void operator()(wire::CounterSet& s) { one_of(s.uid, s.count, s.name); }
  void operator()(wire::Counter& c) {
    one_of(c.uid, c.max_uid, c.device, c.counter_set, c.counter_class, c.interpolation, c.multiplier, c.name,
           c.description, c.units);
  }
  void operator()(wire::Category& c) { one_of(c.name, c.counters, c.counters, c.counters); }
  void operator()(wire::Directory& d) { one_of(d.devices, d.counter_sets, d.categories, d.categories); }
  template <class Key>
  void operator()(wire::BasicSelection<Key, std::vector<std::uint16_t>>& s) {
    one_of(s.key, s.uids, s.uids);
    if (!s.key && !s.uids.empty()) s.key = 1;
  }
  void operator()(wire::Sample& s) { one_of(s.uid, s.value); }
  void operator()(wire::Capture& c) { one_of(c.timestamp, c.object_id, c.samples, c.samples); }
  void operator()(wire::Declaration& d) { one_of(d.id, d.name, d.ui_name, d.argument_types, d.argument_names); }
  void operator()(wire::TimelineDirectory& d) {
    one_of(d.stream_version, d.pointer_size, d.thread_id_size, d.declarations, d.declarations, d.declarations);
  }
  void operator()(wire::Label& l) { one_of(l.guid, l.text); }
  void operator()(wire::Entity& e) { one_of(e.guid); }
  void operator()(wire::EventClass& c) { one_of(c.guid, c.name); }
  void operator()(wire::Relationship& r) { one_of(r.type, r.guid, r.head, r.tail, r.attribute); }
  void operator()(wire::Event& e) { one_of(e.timestamp, e.thread, e.guid); }
  void operator()(wire::OtherMessage& o) { one_of(o.id, o.arguments); }
  void operator()(wire::TimelineMessages& t) { one_of(t.messages); }

 private:
  // A field that is named twice is picked twice as often.
  void one_of(auto&... fields) {
    std::uint64_t left = choices_.up_to(sizeof...(fields) - 1);
    ((left-- == 0 ? (*this)(fields) : void()), ...);
  }

  const Mutation& mutation_;
  generate::Choices& choices_;
};

}  // namespace

void mutate_value(wire::Packet& value, const Mutation& mutation) { FieldMutator{mutation}(value); }

}  // namespace pipespec::fuzz
