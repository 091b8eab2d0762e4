#include "transport/recorder.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>

namespace pipespec::transport {
namespace {

// Not buffered, so the recording is complete however the program ends. The service writes in batches anyway.
class RecordingFile {
 public:
  Result<void> create(const std::string& path) {
    file_.reset(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file_) return base::last_error();
    return {};
  }

  // After an error nothing more is written: a recording with a gap would be worse than a short one.
  void write(Bytes bytes) {
    while (!bytes.empty() && error_ == 0) {
      const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
      if (count >= 0) {
        bytes = bytes.subspan(count);
      } else if (errno != EINTR) {
        error_ = errno;
      }
    }
  }

  int error() const { return error_; }

 private:
  base::FileDescriptor file_;
  std::atomic<int> error_ = 0;
};

class Recorder final : public Connection {
 public:
  explicit Recorder(std::unique_ptr<Connection> inner) : inner_(std::move(inner)) {}

  Result<void> create(const std::string& prefix) {
    const auto created = from_client_.create(prefix + ".client.bin");
    return created ? from_host_.create(prefix + ".host.bin") : created;
  }

  Result<std::size_t> read(MutableBytes into, Duration timeout) override {
    const auto count = inner_->read(into, timeout);
    from_host_.write(into.first(count.value_or(0)));
    return count;
  }

  Result<std::size_t> write(Bytes bytes, Duration timeout) override {
    const auto count = inner_->write(bytes, timeout);
    from_client_.write(bytes.first(count.value_or(0)));
    return count;
  }

  Result<void> close() override {
    const auto closed = inner_->close();
    const int error = from_client_.error() != 0 ? from_client_.error() : from_host_.error();
    return error != 0 ? base::failure(std::errc{error}) : closed;
  }

 private:
  std::unique_ptr<Connection> inner_;
  RecordingFile from_client_;
  RecordingFile from_host_;
};

}  // namespace

ConnectionFactory recorded(ConnectionFactory connections, std::string prefix) {
  // Copies of the factory share the count, so that none overwrites another's files.
  return [connections = std::move(connections), prefix = std::move(prefix),
          made = std::make_shared<std::atomic<int>>(0)]() -> Connected {
    auto inner = connections();
    if (!inner) return inner;
    auto recorder = std::make_unique<Recorder>(std::move(*inner));
    const int number = ++*made;
    if (const auto created = recorder->create(number == 1 ? prefix : prefix + "-" + std::to_string(number)); !created) {
      --*made;
      return std::unexpected(created.error());
    }
    return recorder;
  };
}

}  // namespace pipespec::transport
