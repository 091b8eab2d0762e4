/* A little-endian codec for the least that a client needs: metadata, a directory, periodic selections and captures. */
#ifndef TINY_CODEC_H
#define TINY_CODEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  TINY_METADATA = 0x00000000,
  TINY_ACK = 0x00010000,
  TINY_DIRECTORY = 0x00020000,
  TINY_REQUEST = 0x00030000,
  TINY_SELECTION = 0x00040000,
  TINY_CAPTURE = 0x0C000000,
};
enum { TINY_HEADER_SIZE = 8, TINY_MAX_BODY = 4096, TINY_MAX_UIDS = (TINY_MAX_BODY - 4) / 2 };

typedef struct {
  uint32_t period; /* in microseconds; 0 stops the captures */
  size_t count;
  uint16_t uids[TINY_MAX_UIDS];
} tiny_selection;

typedef struct {
  uint16_t uid;
  uint32_t value;
} tiny_sample;

uint32_t tiny_read_word(const uint8_t* at);
bool tiny_decode_selection(const uint8_t* body, size_t size, tiny_selection* selection);

/* Each writes a whole packet and returns its size, or 0 if there is no room. */
size_t tiny_encode_metadata(uint8_t* out, size_t room, uint32_t pid);
/* A counter's uid is its index in `names`. */
size_t tiny_encode_directory(uint8_t* out, size_t room, const char* const* names, size_t count);
size_t tiny_encode_selection(uint8_t* out, size_t room, uint32_t period, const uint16_t* uids, size_t count);
size_t tiny_encode_capture(uint8_t* out, size_t room, uint64_t time, const tiny_sample* samples, size_t count);

#endif
