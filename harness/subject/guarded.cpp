#include "subject/guarded.h"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/descriptor.h"

namespace pipespec::subject {
namespace {

// Wide enough for any 32-bit offset, where addresses allow. It takes no memory.
constexpr std::size_t guard_size = std::size_t{1} << (sizeof(void*) == 8 ? 33 : 24);
constexpr std::size_t largest_page = 64 << 10;

std::uint8_t* map_or_throw(void* at, std::size_t size, int access, int flags, int file) {
  void* start = mmap(at, size, access, flags, file, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map guard pages");
  return static_cast<std::uint8_t*>(start);
}

struct GuardedPages {
  GuardedPages() = default;
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;
  ~GuardedPages() { unmap(); }

  void unmap() {
    if (!all.empty()) munmap(all.data(), all.size());
    if (!alias.empty()) munmap(alias.data(), alias.size());
    all = usable = window = alias = {};
  }

  void map(std::size_t size, bool read_only) {
    unmap();
    const std::size_t total = size + (2 * guard_size);
    all = {map_or_throw(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1), total};
    std::uint8_t* start = all.data() + guard_size;
    if (read_only) {
      base::FileDescriptor file(memfd_create("input", MFD_CLOEXEC));
      if (ftruncate(file.get(), static_cast<off_t>(size)) != 0) file.reset();  // and so mapping it fails
      alias = {map_or_throw(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get()), size};
      map_or_throw(start, size, PROT_READ, MAP_SHARED | MAP_FIXED, file.get());
    } else {
      map_or_throw(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
    }
    usable = {start, size};
  }

  MutableBytes open(std::size_t size, Guard guard, bool read_only) {
    if (size >= usable.size()) map(std::bit_ceil(size + largest_page), read_only);
    return window = guard == Guard::after ? usable.last(size) : usable.subspan(guard == Guard::odd ? 1 : 0, size);
  }

  MutableBytes all, usable, window, alias;
};

thread_local GuardedPages input_pages, output_pages;

}  // namespace

InputWindow input_window(std::size_t size, Guard guard) {
  // A child would otherwise share its inputs with its parent.
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { input_pages.unmap(); });
  GuardedPages& pages = input_pages;
  const MutableBytes theirs = pages.open(size, guard, true);
  return {pages.alias.subspan(static_cast<std::size_t>(theirs.data() - pages.usable.data()), size), theirs};
}

MutableBytes output_window(std::size_t size) { return output_pages.open(size, Guard::after, false); }

rules::RuleId Stray::rule() const {
  return kind == Kind::wrote_input ? rules::RuleId("survival.input-unchanged")
                                   : rules::RuleId("survival.subject-in-bounds");
}

std::string Stray::describe() const {
  if (kind == Kind::wrote_input) return "the subject wrote to its input, which is constant";
  return fmt::format("the subject touched offset {}, outside the {} bytes of {} that it was given", offset, window_size,
                     kind == Kind::outside_input ? "input" : "room");
}

std::optional<Stray> find_stray(const void* address) {
  const auto from = [at = reinterpret_cast<std::uintptr_t>(address)](MutableBytes bytes) {
    return at - reinterpret_cast<std::uintptr_t>(bytes.data());
  };
  const auto in = [&](MutableBytes bytes) { return from(bytes) < bytes.size(); };
  const auto stray = [&](Stray::Kind kind, MutableBytes window) {
    return Stray{kind, static_cast<std::ptrdiff_t>(from(window)), window.size()};
  };
  if (in(input_pages.usable)) return stray(Stray::Kind::wrote_input, input_pages.window);
  if (in(input_pages.all)) return stray(Stray::Kind::outside_input, input_pages.window);
  if (in(output_pages.all)) return stray(Stray::Kind::outside_output, output_pages.window);
  return std::nullopt;
}

}  // namespace pipespec::subject
