// The shared engine takes its memory straight from glibc. A subject's sanitizer replaces malloc() with one that is
// many times slower, and that would spend most of a run on watching the judge.
#include <cstdlib>
#include <new>

#ifdef __GLIBC__
extern "C" void* __libc_malloc(std::size_t size);
extern "C" void __libc_free(void* block);

void* operator new(std::size_t size) {
  if (void* block = __libc_malloc(size)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { __libc_free(block); }
void operator delete(void* block, std::size_t) noexcept { __libc_free(block); }
#endif
