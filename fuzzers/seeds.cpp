// Makes each target's first inputs from real streams, transcripts, scripts (*.pipe) and known failures (*.txt).
// Usage: pipespec-fuzz-seeds DIR FILE...     writes to DIR/TARGET
#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "conversation/transcript.h"
#include "oracles.h"

namespace pipespec::fuzz {
namespace {

using Seeds = std::vector<ByteVector>;

// Real streams repeat themselves, so a few packets of each type stand for the rest.
void add_packets(Seeds& seeds, const Target& target, Bytes recording) {
  const Stream stream = split(recording);
  std::map<wire::PacketType, int> taken;
  for (const wire::RawPacket& packet : stream.packets) {
    const bool wanted = std::ranges::count(target.types, packet.type) != 0 || find_kind(packet.type) == nullptr;
    if (!wanted || ++taken[packet.type] > 3) continue;
    const ByteVector bytes = wire::to_bytes(packet, stream.order);
    const bool goes_on = target.whole_stream && taken.size() + taken[packet.type] > 2 &&
                         seeds.back().size() + bytes.size() <= target.max_size;
    append(goes_on ? seeds.back() : seeds.emplace_back(), bytes);
  }
}

void add_transcript(Seeds& seeds, const Target& target, std::string_view text) {
  ByteVector client;
  ByteVector host;
  std::string start;
  std::string end;
  bool full = false;
  conversation::TranscriptReader reader(
      [&](const conversation::TranscriptHeader& header) { start = transcript_text(header); },
      [&](const conversation::Event& event) {
        append(event.side == wire::Sender::host ? host : client, event.bytes);
        end = transcript_text(event);
        full |= start.size() + end.size() + 64 > target.max_size || event.kind == conversation::EventKind::finished;
        if (!full) start += end;
      });
  if (const auto read = reader.feed(text); !read) throw std::runtime_error(read.error().in("a transcript"));
  start += end;
  if (target.format == Format::transcript) seeds.emplace_back(start.begin(), start.end());
  if (target.format != Format::packets) return;
  add_packets(seeds, target, client);
  add_packets(seeds, target, host);
}

// The watch on the program takes many seconds, which fit only without the bytes and with few of the samples.
void add_samples(Seeds& seeds, const Target& target, std::string_view text) {
  using enum conversation::EventKind;
  constexpr Duration spacing = std::chrono::milliseconds(700);
  constexpr std::size_t room_for_the_end = 1024;
  std::string thinned;
  std::map<conversation::EventKind, Time> due;
  conversation::TranscriptReader reader(
      [&](const conversation::TranscriptHeader& header) { thinned = transcript_text(header); },
      [&](const conversation::Event& event) {
        const bool fits = thinned.size() + room_for_the_end < target.max_size || event.kind == finished;
        if (!fits || event.kind == bytes || event.kind == clock || event.time < due[event.kind]) return;
        due[event.kind] = event.time + spacing;
        thinned += transcript_text(event);
      });
  if (reader.feed(text) && due.contains(sample)) seeds.emplace_back(thinned.begin(), thinned.end());
}

// As it is, and under the name of each legal variant and each planted fault that it catches.
void add_script(Seeds& seeds, std::string_view path, std::string_view text) {
  seeds.emplace_back(text.begin(), text.end());
  if (text.contains("play client")) return;
  for (const mutants::Mutant& mutant : all_mutants()) {
    if (!mutant.is_legal() && !path.ends_with(std::string(mutant.caught_by) + ".pipe")) continue;
    append(seeds.emplace_back(), as_bytes("# " + std::string(mutant.name) + '\n' + std::string(text)));
  }
}

// No seed is longer than the target takes.
Seeds seeds_from(const Target& target, std::string_view name, std::string_view content) {
  Seeds seeds;
  if (content.starts_with(conversation::transcript_signature)) {
    add_transcript(seeds, target, content);
    if (target.format == Format::transcript) add_samples(seeds, target, content);
  } else if (name.ends_with(".pipe")) {
    if (target.format == Format::script) add_script(seeds, name, content);
  } else if (name.ends_with(".txt")) {
    if (target.format == Format::known_failures) seeds.emplace_back(content.begin(), content.end());
  } else if (target.format == Format::packets) {
    add_packets(seeds, target, as_bytes(content));
  }
  for (ByteVector& seed : seeds) seed.resize(std::min(seed.size(), target.max_size));
  return seeds;
}

void make_seeds(const std::filesystem::path& corpus, const std::string& file) {
  const std::string content = base::read_text(file);
  for (const Target& target : targets()) {
    create_directories(corpus / target.name);
    for (const ByteVector& seed : seeds_from(target, file, content)) {
      const auto path = corpus / target.name / fmt::format("{:x}", std::hash<std::string_view>()(as_text(seed)));
      if (!(std::ofstream(path, std::ios::binary) << as_text(seed) << std::flush))
        throw std::runtime_error("cannot write " + path.string());
    }
  }
}

}  // namespace
}  // namespace pipespec::fuzz

int main(int count, char** arguments) try {
  for (int index = 2; index < count; ++index) pipespec::fuzz::make_seeds(arguments[1], arguments[index]);
  return 0;
} catch (const std::runtime_error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
