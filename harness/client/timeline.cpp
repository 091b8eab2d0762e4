#include "client/timeline.h"

#include "wire/packet.h"

namespace pipespec::client {

Timeline::Timeline(const Settings& settings, ByteVector& output)
    : settings_(settings),
      output_(output),
      directory_(wire::to_bytes(wire::standard_timeline_directory(settings.thread_id_size), settings.order)),
      declarations_(settings.order) {}

// An activation sends the whole structure at once, which is no sign of a host that is behind.
bool Timeline::has_room() const {
  return (on() ? output_ : held_).size() <= (settings_.backlog / 4 * 3) + declarations_.size();
}

void Timeline::hold() {
  if (mode_ != Mode::off) return;
  mode_ = Mode::holding;
  declarations_.rewind();
}

void Timeline::activate() {
  if (on()) return;
  hold();
  mode_ = Mode::on;
  append(output_, directory_);
  append(output_, std::exchange(held_, {}));
  append(output_, declarations_.take_new());
  holds_records_ = false;
  dropped_ += untold_records_;  // what found no room while it held is a loss only now that a host wants it
}

void Timeline::turn_off() {
  mode_ = Mode::off;
  held_ = ByteVector();
  holds_records_ = false;
  untold_records_ = untold_captures_ = 0;
}

void Timeline::declare(Bytes packet) {
  declarations_.add(packet);
  if (takes_records() && (lossless_ || has_room())) append(sink(), declarations_.take_new());
}

bool Timeline::record(Bytes packets) {
  if (!takes_records()) return false;
  if (!lossless_ && !has_room()) {
    drop_records(1);
    return false;
  }
  append(sink(), declarations_.take_new());
  append(sink(), packets);
  holds_records_ = !on();
  return true;
}

void Timeline::drop_records(std::uint64_t count) {
  if (takes_records()) untold_records_ += count;
  if (on()) dropped_ += count;
}

void Timeline::catch_up(Time now) {
  if (!on()) return;
  append(output_, declarations_.take_new());
  if (untold_records_ == 0 && untold_captures_ == 0) return;

  const wire::Label name{own_guid_++, std::string(drop_event_name)};
  const wire::EventClass event_class{own_guid_++, name.guid};
  const wire::Entity entity{own_guid_++};
  const wire::Label counts{own_guid_++, "dropped " + std::to_string(std::exchange(untold_records_, 0)) +
                                            " records and " + std::to_string(std::exchange(untold_captures_, 0)) +
                                            " captures"};
  const wire::Event event{static_cast<std::uint64_t>(now.count()), settings_.pid, own_guid_++};
  using enum wire::RelationshipType;
  const wire::TimelineMessages notice{
      settings_.thread_id_size,
      {name, event_class, entity, counts, wire::Relationship{label, own_guid_++, entity.guid, counts.guid, name.guid},
       event, wire::Relationship{execution, own_guid_++, entity.guid, event.guid, event_class.guid}}};
  append(output_, wire::to_bytes(notice, settings_.order));
}

}  // namespace pipespec::client
