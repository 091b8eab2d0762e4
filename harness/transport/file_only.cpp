#include "transport/file_only.h"

#include <bitset>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "transport/thread.h"
#include "wire/directory_view.h"
#include "wire/packet.h"

namespace pipespec::transport {
namespace {

std::vector<std::uint16_t> every_uid_in(const wire::Frame& frame) {
  std::vector<std::uint16_t> uids;
  std::bitset<0x10000> seen;  // the layouts of 2019 repeat a counter's record for each core
  const auto directory = wire::DirectoryView::open(frame.body(), frame.order);
  if (!directory) return uids;
  const auto add = [&](const wire::CounterView& counter) {
    for (std::size_t uid = counter.uid; uid <= counter.max_uid; ++uid) {
      if (!seen[uid]) uids.push_back(static_cast<std::uint16_t>(uid));
      seen[uid] = true;
    }
  };
  if (!directory->visit(Overloaded{add, [](const auto&) {}})) uids.clear();
  return uids;
}

class FileOnlyConnection final : public Connection {
 public:
  explicit FileOnlyConnection(FileOnlyOptions options)
      : options_(std::move(options)), worker_(start_thread([this] { work(); })) {}
  ~FileOnlyConnection() override { std::ignore = close(); }

  Result<std::size_t> read(MutableBytes into, Duration timeout) override {
    std::unique_lock lock(mutex_);
    const Duration limit = std::min<Duration>(timeout, std::chrono::hours(1));
    if (!readable_.wait_for(lock, limit, [&] { return closed_ || !commands_.empty(); }))
      return base::failure(std::errc::timed_out);
    const auto count = std::min(std::ssize(into), std::ssize(commands_));
    std::copy_n(commands_.begin(), count, into.begin());
    commands_.erase(commands_.begin(), commands_.begin() + count);
    return count;
  }

  Result<std::size_t> write(Bytes bytes, Duration) override {
    std::unique_lock lock(mutex_);
    queue_changed_.wait(lock, [&] { return closed_ || queue_.size() < queue_limit; });
    if (closed_) return base::failure(std::errc::broken_pipe);
    append(queue_, bytes);
    queue_changed_.notify_all();
    return bytes.size();
  }

  Result<void> close() override {
    refuse_more();
    std::call_once(joined_, [&] { worker_.join(); });
    if (!framer_.partial().empty()) return base::failure(std::errc::bad_message);
    return {};
  }

  bool lossless() const override { return true; }

 private:
  static constexpr std::size_t queue_limit = 1 << 20;

  void refuse_more() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    readable_.notify_all();
    queue_changed_.notify_all();
  }

  // False once the connection is closed and the queue is empty.
  bool take_queue(ByteVector& bytes) {
    std::unique_lock lock(mutex_);
    queue_changed_.wait(lock, [&] { return closed_ || !queue_.empty(); });
    bytes.clear();
    bytes.swap(queue_);
    queue_changed_.notify_all();
    return !bytes.empty();
  }

  void work() {
    auto status = wire::Framer::Status::need_more;
    for (ByteVector bytes; status == wire::Framer::Status::need_more && take_queue(bytes);) {
      framer_.feed(bytes);
      while ((status = framer_.next()) == wire::Framer::Status::done) {
        answer(framer_.frame());
        options_.handlers.dispatch(framer_.frame(), metadata_ ? metadata_->packets : no_packets_);
      }
    }
    refuse_more();
  }

  void answer(const wire::Frame& frame) {
    using wire::PacketType;
    ByteVector commands;
    const auto send = [&](const wire::Packet& packet) { append(commands, wire::to_bytes(packet, frame.order)); };
    if (frame.header.type == PacketType::metadata && !metadata_) {
      const auto view = wire::decode_metadata(frame.body(), frame.order);
      if (!view) return;
      metadata_ = to_model(*view);
      send(wire::RawPacket{PacketType::ack, {}});
      if (options_.timeline && metadata_->lists(PacketType::activate_timeline))
        send(wire::RawPacket{PacketType::activate_timeline, {}});
    } else if (frame.header.type == PacketType::directory && metadata_ && !std::exchange(selected_, true)) {
      const std::uint32_t period = options_.period.count();
      send(period != 0 ? wire::PeriodicSelection{period, every_uid_in(frame)} : wire::PeriodicSelection{});
    }
    if (commands.empty()) return;
    const std::scoped_lock lock(mutex_);
    append(commands_, commands);
    readable_.notify_all();
  }

  const FileOnlyOptions options_;

  // The worker's own.
  wire::Framer framer_;
  std::optional<wire::Metadata> metadata_;
  const std::vector<wire::PacketVersion> no_packets_;
  bool selected_ = false;

  std::mutex mutex_;
  std::condition_variable readable_;
  std::condition_variable queue_changed_;
  ByteVector commands_;
  ByteVector queue_;
  bool closed_ = false;

  std::once_flag joined_;
  std::thread worker_;
};

}  // namespace

ConnectionFactory file_only_connections(FileOnlyOptions options) {
  return [options = std::move(options)]() -> Connected { return std::make_unique<FileOnlyConnection>(options); };
}

}  // namespace pipespec::transport
