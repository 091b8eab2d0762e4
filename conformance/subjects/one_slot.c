/* A buffer of one slot, for the check that builds it with a sanitizer. -DORDER=memory_order_relaxed plants a data race
 * that no x86 shows by itself, and -DSPARE=-1 a slot that is a byte short. */
#include <stdatomic.h>
#include <stdlib.h>

#include "pipespec_subject.h"

#ifndef ORDER
#define ORDER memory_order_seq_cst
#endif
#ifndef SPARE
#define SPARE 0
#endif

enum { EMPTY, GRANTED, FULL };

typedef struct {
  atomic_int state;
  size_t size, used;
  uint8_t bytes[];
} slot;

static void* create(size_t packet_size) {
  slot* made = calloc(1, sizeof(slot) + packet_size + SPARE);
  if (made != NULL) made->size = packet_size;
  return made;
}

static bool reserve(void* buffer, size_t wanted, pipespec_span* grant) {
  slot* self = buffer;
  int expected = EMPTY;
  if (wanted > self->size || !atomic_compare_exchange_strong(&self->state, &expected, GRANTED)) return false;
  *grant = (pipespec_span){.data = self->bytes, .size = wanted};
  return true;
}

static void commit(void* buffer, pipespec_span* grant, size_t used) {
  slot* self = buffer;
  if (used < grant->size) grant->data[grant->size - 1] = 0;
  self->used = used;
  atomic_store_explicit(&self->state, used != 0 ? FULL : EMPTY, ORDER);
}

static bool read_slot(void* buffer, pipespec_span* readable) {
  slot* self = buffer;
  if (atomic_load(&self->state) != FULL) return false;
  *readable = (pipespec_span){.data = self->bytes, .size = self->used};
  return true;
}

static void release(void* buffer, pipespec_span* readable, size_t used) {
  (void)readable, (void)used;
  atomic_store(&((slot*)buffer)->state, EMPTY);
}

const pipespec_subject* pipespec_get_subject(void) {
  static const pipespec_subject subject = {
      .interface_version = PIPESPEC_INTERFACE_VERSION,
      .name = "one slot",
      .buffer = {create, free, reserve, commit, read_slot, release, .thread_safe = true},
  };
  return &subject;
}
