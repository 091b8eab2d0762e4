#include "subject/subject.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <stdexcept>

namespace pipespec::subject {
namespace {

constexpr pipespec_codec no_codec{};

template <class... Functions>
bool all_or_none(Functions... functions) {
  return ((functions != nullptr) && ...) || ((functions == nullptr) && ...);
}

struct CopyingSink : pipespec_sink {
  std::optional<wire::Packet> value;
};

}  // namespace

Input input_for(const wire::Packet& packet, ByteOrder order) {
  Input input{type_of(packet), order, wire::to_bytes(packet, order)};
  input.body.erase(input.body.begin(), input.body.begin() + wire::header_size);
  if (const auto* timeline = std::get_if<wire::TimelineMessages>(&packet))
    input.thread_id_size = timeline->thread_id_size;
  return input;
}

Subject Subject::load(const std::string& path) {
  // Without a slash, dlopen() would search the system's folders and not this one.
  void* library = dlopen((path.contains('/') ? path : "./" + path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(fmt::format("cannot load the subject: {}", dlerror()));
  void* entry = dlsym(library, "pipespec_get_subject");
  if (entry == nullptr) {
    throw std::runtime_error(fmt::format(
        "{} does not export pipespec_get_subject(): define it in a file that includes pipespec_subject.h", path));
  }
  return Subject(reinterpret_cast<decltype(&pipespec_get_subject)>(entry)());
}

Subject::Subject(const pipespec_subject* table) : table_(table) {
  if (table == nullptr) throw std::runtime_error("the subject's pipespec_get_subject() returned null");
  if (table->interface_version != PIPESPEC_INTERFACE_VERSION) {
    throw std::runtime_error(
        fmt::format("the subject has interface version {}, but this pipespec has version {}: build it with this "
                    "pipespec_subject.h, and set interface_version to PIPESPEC_INTERFACE_VERSION",
                    table->interface_version, PIPESPEC_INTERFACE_VERSION));
  }
  const pipespec_buffer& buffer = table->buffer;
  if (!all_or_none(buffer.create, buffer.destroy, buffer.reserve, buffer.commit, buffer.read, buffer.release))
    throw std::runtime_error("the subject's buffer needs all of create, destroy, reserve, commit, read and release");
  bool has_operation = has_buffer();
  for (const pipespec_codec& one : table->codecs) {
    if (!all_or_none(one.prepare, one.send, one.discard) || (one.send != nullptr && !has_buffer()))
      throw std::runtime_error("the subject's prepare, send and discard need each other, and a buffer");
    has_operation |= one.encode != nullptr || one.decode != nullptr;
  }
  if (!has_operation) throw std::runtime_error("the subject has no encoder, decoder or buffer");
}

const pipespec_codec& Subject::codec(wire::PacketType type) const {
  const auto kind = kind_of(type);
  return kind ? table_->codecs[*kind] : no_codec;
}

std::string Subject::describe(pipespec_status status) const {
  switch (status) {
    case PIPESPEC_OK: return "PIPESPEC_OK";
    case PIPESPEC_NO_ROOM: return "PIPESPEC_NO_ROOM";
    case PIPESPEC_BEYOND_LIMITS: return "PIPESPEC_BEYOND_LIMITS";
    case PIPESPEC_OWN_VALUE: return "PIPESPEC_OWN_VALUE";
    case PIPESPEC_REFUSED: {
      const char* why = table_->last_error != nullptr ? table_->last_error() : nullptr;
      return why != nullptr ? fmt::format("PIPESPEC_REFUSED ({:?})", std::string_view(why)) : "PIPESPEC_REFUSED";
    }
    default: return fmt::format("the unknown status {}", status);
  }
}

DecodeResult Subject::decode(const Input& input) const {
  const auto function = codec(input.type).decode;
  if (function == nullptr) return {};
  const MutableBytes body = guarded_window(input.body.size(), input.guard);
  std::ranges::copy(input.body, body.begin());
  pipespec_input guarded = input.to_c();
  guarded.body = body.data();
  CopyingSink sink{{[](pipespec_sink* self, const pipespec_packet* value) {
    static_cast<CopyingSink*>(self)->value = from_c(*value);
  }}};
  const pipespec_status status = function(&guarded, &sink);
  return {status, std::move(sink.value)};
}

EncodeResult Subject::encode(const wire::Packet& packet, ByteOrder order, std::size_t room) const {
  const auto function = codec(type_of(packet)).encode;
  if (function == nullptr) return {};
  const MutableBytes out = guarded_window(room, Guard::after);
  std::memset(out.data(), 0xa5, room);  // shows the padding that an encoder forgets to write
  EncodeResult result;
  result.status = function(CPacket(packet).get(), to_c(order), out.data(), room, &result.written);
  append(result.bytes, out.first(std::min(result.written, room)));
  return result;
}

EncodeResult Subject::send(const wire::Packet& packet, ByteOrder order, std::size_t packet_size) const {
  const auto prepared = prepare(packet, order);
  if (!prepared) return {prepared.error()};
  const Handle buffer = create_buffer(packet_size);
  if (!buffer) return {};
  EncodeResult result{codec(type_of(packet)).send(prepared->get(), buffer.get())};
  // The bound ends the reading of a buffer that never runs empty.
  pipespec_span span{};
  while (result.bytes.size() <= packet_size && table_->buffer.read(buffer.get(), &span)) {
    append(result.bytes, {span.data, span.size});
    table_->buffer.release(buffer.get(), &span, span.size);
  }
  result.written = result.bytes.size();
  return result;
}

Handle Subject::create_buffer(std::size_t packet_size) const {
  return {has_buffer() ? table_->buffer.create(packet_size) : nullptr, table_->buffer.destroy};
}

std::expected<Handle, pipespec_status> Subject::prepare(const wire::Packet& packet, ByteOrder order) const {
  const pipespec_codec& functions = codec(type_of(packet));
  if (functions.prepare == nullptr) return std::unexpected(PIPESPEC_BEYOND_LIMITS);
  void* prepared = nullptr;
  const pipespec_status status = functions.prepare(CPacket(packet).get(), to_c(order), &prepared);
  if (status != PIPESPEC_OK) return std::unexpected(status);
  return Handle(prepared, functions.discard);
}

}  // namespace pipespec::subject
