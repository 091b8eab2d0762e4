// A recording or a transcript, read as a stream of the checker's events.
#pragma once

#include "base/descriptor.h"
#include "conversation/transcript.h"
#include "recordings/kind.h"
#include "transport/socket.h"

namespace pipespec::recordings {

// Every method throws std::runtime_error, naming the file and the cause.
class FileInput {
 public:
  struct Handlers {
    std::function<void(const conversation::TranscriptHeader&)> on_header = [](const conversation::TranscriptHeader&) {};
    std::function<void(const conversation::Event&)> on_event{};
    std::function<void()> on_block = [] {};  // before each read, which on a pipe may wait
  };

  // "-" is standard input. Reads just enough to tell the kind.
  explicit FileInput(const std::string& path);

  const std::string& name() const { return name_; }
  FileKind kind() const { return kind_; }

  // A recording is its sender's bytes and then `finished`.
  void read(const Handlers& handlers);

 private:
  std::size_t read_some(MutableBytes into);

  std::string name_;
  base::FileDescriptor file_;
  ByteVector block_ = ByteVector(2 * file_head_size);  // small enough to stay in the processor's cache
  std::size_t head_size_ = 0;
  bool ended_ = false;
  FileKind kind_{};
};

}  // namespace pipespec::recordings
