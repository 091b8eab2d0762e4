#include "subject/subject.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstring>
#include <stdexcept>

#include "subject/dirty_memory.h"
#include "subject/witness.h"

namespace pipespec::subject {
namespace {

constexpr pipespec_codec no_codec{};

template <class... Functions>
bool all_or_none(Functions... functions) {
  return ((functions != nullptr) && ...) || ((functions == nullptr) && ...);
}

struct CopyingSink : pipespec_sink {
  static void copy(pipespec_sink* sink, const pipespec_packet* value) {
    const Crossing back_to_us;
    auto& self = *static_cast<CopyingSink*>(sink);
    DecodeResult& result = self.result;
    if (value == nullptr || result.value || result.uncopied) {
      result.uncopied = {value == nullptr ? "the value is null" : "there is a second value"};
    } else if (auto copied = from_subject(*value, self.body_size, self.unread)) {
      result.value = std::move(*copied);
    } else {
      result.uncopied = std::move(copied.error());
    }
    if (witness != nullptr) witness->field = nullptr;
  }

  std::size_t body_size;
  const UnreadFields& unread;
  DecodeResult result;
};

template <class Encode>
EncodeResult encode_into_window(std::size_t room, Dirt dirt, Encode encode) {
  const MutableBytes out = output_window(room);
  std::memset(out.data(), dirt.byte, room);
  EncodeResult result;
  {
    const DirtyMemory dirty(dirt);
    result.status = encode(out.data(), &result.written);
  }
  append(result.bytes, out.first(std::min(result.written, room)));
  return result;
}

// Throws if its operations cannot be used as they are. True if it has one.
bool check_codec(const pipespec_codec& codec, bool has_prepared_encoder, bool has_buffer) {
  const bool uses_prepared = codec.send != nullptr || has_prepared_encoder;
  if ((codec.prepare != nullptr) != uses_prepared || (codec.discard != nullptr) != uses_prepared)
    throw std::runtime_error("the subject's prepare and discard need each other, and send or encode_prepared");
  if (codec.send != nullptr && !has_buffer)
    throw std::runtime_error("the subject's send needs a buffer; without one, offer encode_prepared");
  return codec.encode != nullptr || codec.decode != nullptr || uses_prepared;
}

}  // namespace

pipespec_input Input::to_guarded_c() const {
  const InputWindow window = input_window(body.size(), guard);
  std::ranges::copy(body, window.ours.begin());
  pipespec_input guarded = to_c();
  guarded.body = window.theirs.data();
  return guarded;
}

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
  if (table->interface_version == 1) {
    const auto extended = std::make_shared<pipespec_subject>();
    std::memcpy(extended.get(), table, offsetof(pipespec_subject, commands));
    table_ = (extended_ = extended).get();
  } else if (table->interface_version != PIPESPEC_INTERFACE_VERSION) {
    throw std::runtime_error(
        fmt::format("the subject has interface version {}, but this pipespec has version {}: build it with this "
                    "pipespec_subject.h, and set interface_version to PIPESPEC_INTERFACE_VERSION",
                    table->interface_version, PIPESPEC_INTERFACE_VERSION));
  }
  const pipespec_buffer& buffer = table_->buffer;
  if (!all_or_none(buffer.create, buffer.destroy, buffer.reserve, buffer.commit, buffer.read, buffer.release))
    throw std::runtime_error("the subject's buffer needs all of create, destroy, reserve, commit, read and release");
  if (!all_or_none(table_->framer.create, table_->framer.destroy, table_->framer.feed))
    throw std::runtime_error("the subject's framer needs all of create, destroy and feed");
  bool has_operation = has_buffer() || has_framer();
  for (const wire::PacketKind& kind : wire::packet_kinds)
    has_operation |= check_codec(codec(kind.type), prepared_encoder(kind.type) != nullptr, has_buffer());
  if (!has_operation) throw std::runtime_error("the subject has no encoder, decoder, framer or buffer");
  if (table_->unread_fields != nullptr) unread_ = UnreadFields(table_->unread_fields);
}

const pipespec_codec& Subject::codec(wire::PacketType type) const {
  const auto kind = kind_of(type);
  return kind ? table_->codecs[*kind] : is_bare_command(type) ? table_->commands : no_codec;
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
  const pipespec_input guarded = input.to_guarded_c();
  CopyingSink sink{{CopyingSink::copy}, input.body.size(), unread_, {}};
  const Crossing crossing;
  const DirtyMemory dirty({});
  sink.result.status = function(&guarded, &sink);
  return std::move(sink.result);
}

pipespec_status Subject::decode_without_sink(const Input& input) const {
  const auto function = codec(input.type).decode;
  const pipespec_input guarded = input.to_guarded_c();
  const Crossing crossing;
  return function != nullptr ? function(&guarded, nullptr) : PIPESPEC_BEYOND_LIMITS;
}

EncodeResult Subject::encode(const wire::Packet& packet, ByteOrder order, std::size_t room, Dirt dirt) const {
  const auto function = codec(type_of(packet)).encode;
  if (function == nullptr) return {};
  const pipespec_packet* value = constant_packet(packet).value;
  const Crossing crossing;
  return encode_into_window(room, dirt, [&](std::uint8_t* out, std::size_t* written) {
    return function(value, to_c(order), out, room, written);
  });
}

EncodeResult Subject::encode_prepared(const wire::Packet& packet, ByteOrder order, std::size_t room, Dirt dirt) const {
  const auto function = prepared_encoder(type_of(packet));
  if (function == nullptr) return {};
  const Crossing crossing;
  const DirtyMemory dirty(dirt);
  const auto prepared = prepare(packet, order);
  if (!prepared) return {prepared.error()};
  return encode_into_window(room, dirt, [&](std::uint8_t* out, std::size_t* written) {
    return function(prepared->get(), out, room, written);
  });
}

EncodeResult Subject::send(const wire::Packet& packet, ByteOrder order, std::size_t packet_size, Dirt dirt) const {
  const auto function = codec(type_of(packet)).send;
  if (function == nullptr) return {};
  const Crossing crossing;
  const DirtyMemory dirty(dirt);
  const auto prepared = prepare(packet, order);
  if (!prepared) return {prepared.error()};
  const Handle buffer = create_buffer(packet_size);
  if (!buffer) return {};
  // Enough to go round the usual ring or pool.
  for (int turn = 0; dirt.everywhere && turn < 8; ++turn) {
    pipespec_span grant{};
    if (!table_->buffer.reserve(buffer.get(), packet_size, &grant)) break;
    const std::size_t used = std::min(grant.size, packet_size);
    std::memset(grant.data, dirt.byte, used);
    table_->buffer.commit(buffer.get(), &grant, used);
    read_empty(buffer.get(), packet_size);
  }
  const DirtyMemory dirty_again(dirt);
  EncodeResult result{function(prepared->get(), buffer.get())};
  result.bytes = read_empty(buffer.get(), packet_size);
  result.written = result.bytes.size();
  return result;
}

ByteVector Subject::read_empty(void* buffer, std::size_t most) const {
  ByteVector bytes;
  for (pipespec_span span{}; bytes.size() <= most && table_->buffer.read(buffer, &span);) {
    const std::size_t size = span.size;
    append(bytes, {span.data, std::min(size, most + 1)});
    table_->buffer.release(buffer, &span, size);
    if (size == 0) break;
  }
  return bytes;
}

Handle Subject::create_buffer(std::size_t packet_size) const {
  return {has_buffer() ? table_->buffer.create(packet_size) : nullptr, table_->buffer.destroy};
}

std::expected<Handle, pipespec_status> Subject::prepare(const wire::Packet& packet, ByteOrder order) const {
  const pipespec_codec& functions = codec(type_of(packet));
  if (functions.prepare == nullptr) return std::unexpected(PIPESPEC_BEYOND_LIMITS);
  void* prepared = nullptr;
  const ConstantPacket constant = constant_packet(packet);
  const pipespec_status status = functions.prepare(constant.value, to_c(order), &prepared);
  std::ranges::fill(constant.memory, Dirt().byte);  // it was lent only for the call
  if (status != PIPESPEC_OK) return std::unexpected(status);
  return Handle(prepared, functions.discard);
}

}  // namespace pipespec::subject
