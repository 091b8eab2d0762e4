#include "runner/host_recorder.h"

#include "conversation/transcript.h"

namespace pipespec::runner {

bool HostRecorder::File::create(std::string new_path) {
  path = std::move(new_path);
  stream.reset(std::fopen(path.c_str(), "wxe"));
  if (!stream && errno != EEXIST) fail();
  return stream != nullptr;
}

void HostRecorder::File::write(std::string_view bytes) const {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream.get()) != bytes.size()) fail();
}

void HostRecorder::File::fail() const {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

HostRecorder::HostRecorder(const std::filesystem::path& directory, std::size_t number, double timeout_scale)
    : number_(number) {
  for (;; ++number_) {
    stem_ = directory / ("client-" + std::to_string(number_));
    if (std::filesystem::exists(stem_ + ".client.bin") || std::filesystem::exists(stem_ + ".host.bin")) continue;
    if (transcript_.create(stem_ + ".transcript") && client_.create(stem_ + ".client.bin") &&
        host_.create(stem_ + ".host.bin")) {
      break;
    }
  }
  transcript_.write(transcript_text(conversation::TranscriptHeader{timeout_scale, ""}));
}

HostRecorder::~HostRecorder() {
  if (last_.kind == conversation::EventKind::finished || std::ferror(transcript_.stream.get()) != 0) return;
  const std::string line = transcript_text(conversation::Event{.kind = conversation::EventKind::finished,
                                                               .time = last_.time,
                                                               .text = "the host stopped on an error",
                                                               .verdict = conversation::Verdict::inconclusive});
  static_cast<void>(std::fputs(line.c_str(), transcript_.stream.get()));
}

void HostRecorder::on(const conversation::Event& event) {
  last_ = {event.kind, event.time};
  transcript_.write(transcript_text(event));
  if (event.kind == conversation::EventKind::bytes)
    (event.side == wire::Sender::client ? client_ : host_).write(as_text(event.bytes));
}

void HostRecorder::flush() {
  for (const File* file : {&transcript_, &client_, &host_}) {
    if (std::fflush(file->stream.get()) != 0) file->fail();
  }
}

}  // namespace pipespec::runner
