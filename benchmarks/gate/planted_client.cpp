// The reference client with a known cost or habit, for trying `pipespec bench cost`.
//
//   more PERCENT   its captures take that much more CPU time
//   spins US       each capture takes that many microseconds of CPU time more
//   idle           runs no job
//   flat-out       never rests between jobs
//   dies           aborts when it first sends captures
#include <cstdlib>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "client/reference_program.h"
#include "client/service.h"
#include "wire/framer.h"

namespace {

using namespace pipespec;

Duration thread_time() { return base::now(CLOCK_THREAD_CPUTIME_ID); }

void spin_until(Duration end) {
  while (thread_time() < end) {
  }
}

// One thread of the library makes the captures and writes them. So all that it has used since its last write is theirs.
class CostlyConnection final : public transport::Connection {
 public:
  CostlyConnection(std::unique_ptr<Connection> real, std::string habit, int amount)
      : real_(std::move(real)), habit_(std::move(habit)), amount_(amount) {}

  base::Result<std::size_t> read(MutableBytes into, Duration timeout) override { return real_->read(into, timeout); }
  base::Result<void> close() override { return real_->close(); }

  base::Result<std::size_t> write(Bytes bytes, Duration timeout) override {
    const auto written = real_->write(bytes, timeout);
    int captures = 0;
    framer_.feed(bytes.first(written.value_or(0)));
    while (framer_.next() == wire::Framer::Status::done)
      captures += framer_.frame().header.type == wire::PacketType::periodic_capture ? 1 : 0;
    if (captures != 0 && habit_ == "dies") std::abort();
    const Duration used = thread_time();
    if (captures != 0 && habit_ == "more") spin_until(used + ((used - paid_) * amount_ / 100));
    if (habit_ == "spins") spin_until(used + (captures * std::chrono::microseconds(amount_)));
    paid_ = thread_time();
    return written;
  }

 private:
  std::unique_ptr<Connection> real_;
  std::string habit_;
  int amount_;
  wire::Framer framer_;
  Duration paid_{};
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.empty()) return 2;
  const std::string& habit = words[0];
  const int amount = words.size() > 1 ? std::stoi(words[1]) : 0;
  client::ServiceOptions options;
  options.connections = [&, real = options.connections]() -> transport::Connected {
    auto connection = real();
    if (!connection) return connection;
    return std::make_unique<CostlyConnection>(std::move(*connection), habit, amount);
  };
  client::Service service(client::reference_registry(), options);
  client::ReferenceProgram program(service);
  service.start();
  while (true) {
    if (habit != "idle") program.run_job();
    if (habit == "flat-out") {
      spin_until(thread_time() + client::ReferenceProgram::job_interval);
    } else {
      std::this_thread::sleep_for(client::ReferenceProgram::job_interval);
    }
  }
}
