// A capture decodes exactly if it is its fixed fields and whole samples, and then has one encoding.
#include "oracles.h"

namespace pipespec::fuzz {
namespace {

void check_capture(const subject::Input& packet, const wire::Packet* value) {
  const std::size_t size = packet.body.size();
  const std::size_t fixed = packet.type == wire::PacketType::periodic_capture ? 8 : 16;
  require_canonical(packet, value, size >= fixed && (size - fixed) % 6 == 0);
}

const Registration captures_target({"captures",
                                    Format::packets,
                                    [](Bytes input) { check_codec(input, check_capture); },
                                    {wire::PacketType::periodic_capture, wire::PacketType::pre_job_capture,
                                     wire::PacketType::post_job_capture},
                                    false,
                                    512});

}  // namespace
}  // namespace pipespec::fuzz
