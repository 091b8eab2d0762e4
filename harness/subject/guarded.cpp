#include "subject/guarded.h"

#include <sys/mman.h>

#include <cerrno>
#include <system_error>

namespace pipespec::subject {
namespace {

// Wide enough for any 32-bit offset, where addresses allow. It takes no memory.
constexpr std::size_t guard_size = std::size_t{1} << (sizeof(void*) == 8 ? 33 : 24);
constexpr std::size_t largest_page = 64 << 10;

struct GuardedPages {
  GuardedPages() = default;
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;
  ~GuardedPages() { unmap(); }

  void unmap() {
    if (!all.empty()) munmap(all.data(), all.size());
    all = usable = window = {};
  }

  void map(std::size_t size) {
    unmap();
    const std::size_t total = size + (2 * guard_size);
    void* start = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED) all = {static_cast<std::uint8_t*>(start), total};
    if (all.empty() || mprotect(all.data() + guard_size, size, PROT_READ | PROT_WRITE) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot reserve address space for guard pages");
    usable = all.subspan(guard_size, size);
  }

  MutableBytes all, usable, window;
};

thread_local GuardedPages guarded_pages;

}  // namespace

MutableBytes guarded_window(std::size_t size, Guard guard) {
  GuardedPages& pages = guarded_pages;
  if (size >= pages.usable.size()) pages.map(std::bit_ceil(size + largest_page));
  pages.window =
      guard == Guard::after ? pages.usable.last(size) : pages.usable.subspan(guard == Guard::odd ? 1 : 0, size);
  return pages.window;
}

std::optional<Stray> find_stray(const void* address) {
  const GuardedPages& pages = guarded_pages;
  const auto from = [at = reinterpret_cast<std::uintptr_t>(address)](MutableBytes bytes) {
    return at - reinterpret_cast<std::uintptr_t>(bytes.data());
  };
  if (from(pages.all) >= pages.all.size()) return std::nullopt;
  return Stray{static_cast<std::ptrdiff_t>(from(pages.window)), pages.window.size()};
}

}  // namespace pipespec::subject
