// A subject's buffer: one reserve, commit, read and release an iteration.
#include <fmt/format.h>

#include <thread>

#include "suite.h"

namespace pipespec::benchmarks {
namespace {

class BufferUnderTest {
 public:
  explicit BufferUnderTest(const subject::Subject& subject)
      : functions_(subject.table().buffer), buffer_(subject.create_buffer(usual_packet_size)) {
    if (!buffer_) throw std::runtime_error("skipped: beyond the subject's limits");
  }

  // These give the bytes that they moved, which may be fewer than `size`, or none.
  std::size_t write(std::size_t size) const {
    pipespec_span grant;
    if (!functions_.reserve(buffer_.get(), size, &grant)) return 0;
    const std::size_t used = std::min(size, grant.size);
    functions_.commit(buffer_.get(), &grant, used);
    return used;
  }
  std::size_t read() const {
    pipespec_span readable;
    if (!functions_.read(buffer_.get(), &readable)) return 0;
    const std::size_t size = readable.size;
    functions_.release(buffer_.get(), &readable, size);
    return size;
  }

 private:
  pipespec_buffer functions_;
  std::shared_ptr<void> buffer_;
};

Loop one_thread_loop(const subject::Subject& subject, std::size_t size) {
  return [buffer = BufferUnderTest(subject), size](benchmark::State& state) {
    for (auto _ : state) {
      for (std::size_t left = size; left != 0;) {
        buffer.write(left);
        const std::size_t moved = buffer.read();
        if (moved == 0 || moved > left) return state.SkipWithError("the buffer did not give back what was committed");
        left -= moved;
      }
    }
  };
}

// The first thread reads what all the others write.
Loop contended_loop(const subject::Subject& subject, std::size_t size) {
  return [buffer = BufferUnderTest(subject), size](benchmark::State& state) {
    const bool reads = state.thread_index() == 0;
    std::size_t due = 0;
    std::size_t done = 0;
    for (auto _ : state) {
      due += size * (reads ? state.threads() - 1 : 1);
      while (done < due) {
        const std::size_t moved = reads ? buffer.read() : buffer.write(due - done);
        if (moved == 0) std::this_thread::yield();
        done += moved;
      }
    }
  };
}

}  // namespace

void add_buffer_benchmarks(Suite& suite, const subject::Subject& subject) {
  if (!subject.has_buffer()) return;
  for (const std::size_t size : {64, 400, 4000})
    suite.push_back(
        {fmt::format("buffer/one-thread/{}", size), [size, &subject] { return one_thread_loop(subject, size); }});
  if (!subject.table().buffer.thread_safe) return;
  for (const int threads : {2, 4})
    suite.push_back({"buffer/contended/64", [&subject] { return contended_loop(subject, 64); }, threads});
}

}  // namespace pipespec::benchmarks
