#include "transport/recorder.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <mutex>
#include <set>

namespace pipespec::transport {
namespace {

constexpr const char* client_suffix = ".client.bin";
constexpr const char* host_suffix = ".host.bin";

// A pipe or a device that stands in a recording's place has nothing to lose.
bool is_stream(const std::filesystem::path& path) {
  std::error_code ignored;
  return is_other(path, ignored);
}

// Not buffered, so the recording is complete however the program ends. The service writes in batches anyway.
class RecordingFile {
 public:
  Result<void> create(const std::string& path) {
    file_.reset(::open(path.c_str(), O_WRONLY | O_CLOEXEC | (is_stream(path) ? 0 : O_CREAT | O_EXCL), 0666));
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

  // Makes both files or neither.
  Result<void> create(const std::string& name) {
    const std::string first = name + client_suffix;
    if (const auto created = from_client_.create(first); !created) return created;
    const auto created = from_host_.create(name + host_suffix);
    if (!created && !is_stream(first)) ::unlink(first.c_str());
    return created;
  }

  bool lossless() const override { return inner_->lossless(); }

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

// The runs in `folder` of which a file is left. "a-2" may be a run, or the second connection of the run "a".
std::set<std::string> runs_in(const std::filesystem::path& folder) {
  std::set<std::string> runs;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string file = entry->path().filename();
    if ((!file.ends_with(client_suffix) && !file.ends_with(host_suffix)) || is_stream(entry->path())) continue;
    const std::string name = entry->path().stem().stem();
    runs.insert(name);
    const std::size_t dash = name.find_last_not_of("0123456789");
    if (dash != std::string::npos && name[dash] == '-') runs.insert(name.substr(0, dash));
  }
  return runs;
}

// Names the recordings of one factory and its copies.
class RecordedRun {
 public:
  explicit RecordedRun(std::string prefix) : prefix_(std::move(prefix)) {}

  Result<std::string> create_next(Recorder& recorder) {
    const std::scoped_lock lock(mutex_);
    const bool first = connections_ == 0;
    const std::set<std::string> taken =
        first ? runs_in(std::filesystem::path(prefix_).replace_filename(".")) : std::set<std::string>();
    // Creation is exclusive, so of two programs that pick one name at once, one goes on to the next.
    for (int number = connections_ + 1;; ++number) {
      std::string name = number == 1 ? prefix_ : prefix_ + (first ? "." : "-") + std::to_string(number);
      if (taken.contains(std::filesystem::path(name).filename())) continue;
      const auto created = recorder.create(name);
      if (!created && created.error() == std::errc::file_exists) continue;
      if (!created) return std::unexpected(created.error());
      if (first) prefix_ = name;
      connections_ = first ? 1 : number;
      return name;
    }
  }

 private:
  std::mutex mutex_;
  std::string prefix_;
  int connections_ = 0;
};

}  // namespace

ConnectionFactory recorded(ConnectionFactory connections, std::string prefix, RecordingHandler on_recording) {
  return [connections = std::move(connections), run = std::make_shared<RecordedRun>(std::move(prefix)),
          on_recording = std::move(on_recording)]() -> Connected {
    auto inner = connections();
    if (!inner) return inner;
    auto recorder = std::make_unique<Recorder>(std::move(*inner));
    const auto name = run->create_next(*recorder);
    if (!name) return std::unexpected(name.error());
    if (on_recording) on_recording(*name);
    return recorder;
  };
}

}  // namespace pipespec::transport
