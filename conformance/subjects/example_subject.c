/* A whole subject: a little-endian encoder and decoder of periodic captures. docs/subjects.md walks through it. */
#include <stdlib.h>

#include "pipespec_subject.h"

enum { HEADER_SIZE = 8, TIMESTAMP_SIZE = 8, SAMPLE_SIZE = 6 };

static uint8_t* put(uint8_t* at, uint64_t value, int size) {
  for (int byte = 0; byte < size; ++byte) *at++ = (uint8_t)(value >> (8 * byte));
  return at;
}

static uint64_t get(const uint8_t* at, int size) {
  uint64_t value = 0;
  for (int byte = 0; byte < size; ++byte) value |= (uint64_t)at[byte] << (8 * byte);
  return value;
}

static pipespec_status encode(const pipespec_packet* value, pipespec_order order, uint8_t* out, size_t room,
                              size_t* written) {
  const pipespec_capture* capture = &value->as.capture;
  const size_t length = TIMESTAMP_SIZE + SAMPLE_SIZE * capture->sample_count;
  if (order != PIPESPEC_LITTLE_ENDIAN) return PIPESPEC_BEYOND_LIMITS;
  if (room < HEADER_SIZE + length) return PIPESPEC_NO_ROOM;

  out = put(out, value->type, 4);
  out = put(out, length, 4);
  out = put(out, capture->timestamp, 8);
  for (size_t index = 0; index < capture->sample_count; ++index) {
    out = put(out, capture->samples[index].uid, 2);
    out = put(out, capture->samples[index].value, 4);
  }
  *written = HEADER_SIZE + length;
  return PIPESPEC_OK;
}

static pipespec_status decode(const pipespec_input* input, pipespec_sink* sink) {
  if (input->order != PIPESPEC_LITTLE_ENDIAN) return PIPESPEC_BEYOND_LIMITS;
  if (input->size < TIMESTAMP_SIZE || (input->size - TIMESTAMP_SIZE) % SAMPLE_SIZE != 0) return PIPESPEC_REFUSED;

  const size_t count = (input->size - TIMESTAMP_SIZE) / SAMPLE_SIZE;
  pipespec_sample* samples = calloc(count + 1, sizeof *samples);
  if (samples == NULL) return PIPESPEC_BEYOND_LIMITS;
  for (size_t index = 0; index < count; ++index) {
    const uint8_t* pair = input->body + TIMESTAMP_SIZE + SAMPLE_SIZE * index;
    samples[index].uid = (uint16_t)get(pair, 2);
    samples[index].value = (uint32_t)get(pair + 2, 4);
  }
  const pipespec_packet value = {
      .type = input->type,
      .as.capture = {.timestamp = get(input->body, 8), .samples = samples, .sample_count = count},
  };
  if (sink != NULL) sink->deliver(sink, &value);
  free(samples);
  return PIPESPEC_OK;
}

const pipespec_subject* pipespec_get_subject(void) {
  static const pipespec_subject subject = {
      .interface_version = PIPESPEC_INTERFACE_VERSION,
      .name = "example",
      .codecs[PIPESPEC_PERIODIC_CAPTURE] = {.encode = encode, .decode = decode},
  };
  return &subject;
}
