#include "recordings/input.h"

#include <fcntl.h>
#include <unistd.h>

namespace pipespec::recordings {

FileInput::FileInput(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_) throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
  while (!ended_ && !shows_kind(Bytes(block_).first(head_size_)))
    head_size_ += read_some(MutableBytes(block_).subspan(head_size_));
  const auto kind = kind_of_file(Bytes(block_).first(head_size_));
  if (!kind) throw std::runtime_error(name_ + ": " + kind.error());
  kind_ = *kind;
}

std::size_t FileInput::read_some(MutableBytes into) {
  while (!ended_) {
    const ssize_t size = ::read(file_.get(), into.data(), into.size());
    ended_ = size == 0;
    if (size > 0) return size;
    if (size < 0 && errno == EAGAIN) {
      base::wait_for(file_, POLLIN, std::chrono::hours(1));
    } else if (size < 0 && errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
    }
  }
  return 0;
}

void FileInput::read(const Handlers& handlers) {
  const auto require = [&](const std::expected<void, base::TextError>& read) {
    if (!read) throw std::runtime_error(read.error().in(name_));
  };
  conversation::TranscriptReader transcript(handlers.on_header, handlers.on_event);
  for (std::size_t size = head_size_; size != 0; size = read_some(block_)) {
    const Bytes bytes = Bytes(block_).first(size);
    if (kind_ == FileKind::transcript) {
      require(transcript.feed(as_text(bytes)));
    } else {
      handlers.on_event({conversation::EventKind::bytes,
                         {},
                         kind_ == FileKind::host_recording ? wire::Sender::host : wire::Sender::client,
                         bytes});
    }
    handlers.on_block();
  }
  kind_ == FileKind::transcript ? require(transcript.finish()) : handlers.on_event({conversation::EventKind::finished});
}

}  // namespace pipespec::recordings
