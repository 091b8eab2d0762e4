#include "transport/faults.h"

namespace pipespec::transport {

class Faults::FaultyConnection final : public Connection {
 public:
  FaultyConnection(Faults& faults, std::unique_ptr<Connection> inner) : faults_(faults), inner_(std::move(inner)) {}

  Result<std::size_t> read(MutableBytes into, Duration timeout) override {
    return transfer(faults_.reads_, &Connection::read, into, timeout);
  }
  Result<std::size_t> write(Bytes bytes, Duration timeout) override {
    return transfer(faults_.writes_, &Connection::write, bytes, timeout);
  }
  bool lossless() const override { return inner_->lossless(); }
  Result<void> close() override { return inner_->close(); }

 private:
  template <class Call, class Span>
  Result<std::size_t> transfer(Cues& cues, Call call, Span bytes, Duration timeout) {
    const std::optional<Fault> fault = faults_.take(cues);
    if (fault == Fault::time_out) return base::failure(std::errc::timed_out);
    if (fault == Fault::fail) return base::failure(std::errc::io_error);
    if (fault == Fault::one_byte) bytes = bytes.first(std::min<std::size_t>(1, bytes.size()));
    if (fault == Fault::close) std::ignore = inner_->close();
    // A long wait would miss the cues that are given during it.
    return std::invoke(call, *inner_, bytes, std::min<Duration>(timeout, std::chrono::milliseconds(2)));
  }

  Faults& faults_;
  std::unique_ptr<Connection> inner_;
};

ConnectionFactory Faults::around(ConnectionFactory connections) {
  return [this, connections = std::move(connections)]() -> Connected {
    if (take(connects_)) return base::failure(std::errc::io_error);
    auto inner = connections();
    if (!inner) return inner;
    return std::make_unique<FaultyConnection>(*this, std::move(*inner));
  };
}

bool Faults::wait_until_spent(Duration timeout) {
  std::unique_lock lock(mutex_);
  return taken_.wait_for(lock, timeout, [&] { return connects_.empty() && reads_.empty() && writes_.empty(); });
}

void Faults::cue(Cues& cues, Fault fault, std::size_t count) {
  const std::scoped_lock lock(mutex_);
  cues.insert(cues.end(), count, fault);
}

std::optional<Fault> Faults::take(Cues& cues) {
  const std::scoped_lock lock(mutex_);
  if (cues.empty()) return std::nullopt;
  const Fault fault = cues.front();
  cues.pop_front();
  taken_.notify_all();
  return fault;
}

}  // namespace pipespec::transport
