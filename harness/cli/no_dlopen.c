/* Stands in for dlopen() in a static pipespec. glibc's own would load a second C library, and crash unless the board
 * has the very version that was linked in. */
#include <stddef.h>

void* __wrap_dlopen(const char* path, int flags) {
  (void)path;
  (void)flags;
  return NULL;
}

const char* __wrap_dlerror(void) {
  return "this pipespec is linked statically, so it cannot load libraries; use one built with -DPIPESPEC_STATIC=OFF";
}
