#include "client/profiler.h"

namespace pipespec::client {

Registered<wire::Guid> Profiler::label(std::string_view text) {
  if (!wire::is_seven_bit(text)) return std::unexpected("a label must be 7-bit text");
  const wire::Guid guid = new_guid();
  if (!declare(wire::Label{guid, std::string(text)})) return std::unexpected("a label must fit the max data length");
  return guid;
}

wire::Guid Profiler::entity() { return declared(wire::Entity{new_guid()}); }

wire::Guid Profiler::event_class(wire::Guid name) { return declared(wire::EventClass{new_guid(), name}); }

wire::Guid Profiler::link(wire::RelationshipType type, wire::Guid head, wire::Guid tail, wire::Guid attribute) {
  return declared(wire::Relationship{type, new_guid(), head, tail, attribute});
}

void Profiler::event(wire::Guid entity, wire::Guid event_class) {
  if (!timeline_on()) return;
  const wire::Event event = new_event();
  const wire::Message messages[] = {
      event, wire::Relationship{wire::RelationshipType::execution, new_guid(), entity, event.guid, event_class}};
  record(messages);
}

}  // namespace pipespec::client
