#include "codec.h"

#include <string.h>

enum { VERSION = 1 << 22, ABSOLUTE = 1 };

static const char name[] = "tiny";

static uint8_t* put(uint8_t* at, uint64_t value, int size) {
  for (int byte = 0; byte < size; ++byte) *at++ = (uint8_t)(value >> (8 * byte));
  return at;
}

static uint8_t* put_word(uint8_t* at, size_t value) { return put(at, value, 4); }

/* Returns where the body goes, or null if there is no room for it. */
static uint8_t* start_packet(uint8_t* out, size_t room, uint32_t type, size_t length) {
  return room < TINY_HEADER_SIZE + length ? NULL : put_word(put_word(out, type), length);
}

static size_t string_size(const char* text) { return 4 + (strlen(text) + 4) / 4 * 4; }

static uint8_t* put_string(uint8_t* at, const char* text) {
  memset(at, 0, string_size(text));
  memcpy(put_word(at, strlen(text) + 1), text, strlen(text) + 1);
  return at + string_size(text);
}

uint32_t tiny_read_word(const uint8_t* at) { return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24; }

bool tiny_decode_selection(const uint8_t* body, size_t size, tiny_selection* selection) {
  selection->period = 0;
  selection->count = 0;
  if (size == 0) return true;
  if (size < 4 || size % 2 != 0 || size > TINY_MAX_BODY) return false;
  selection->period = tiny_read_word(body);
  for (size_t at = 4; at < size; at += 2) selection->uids[selection->count++] = body[at] | body[at + 1] << 8;
  return true;
}

size_t tiny_encode_metadata(uint8_t* out, size_t room, uint32_t pid) {
  static const uint32_t types[] = {TINY_METADATA, TINY_ACK, TINY_DIRECTORY, TINY_REQUEST, TINY_SELECTION, TINY_CAPTURE};
  const size_t count = sizeof types / sizeof *types;
  const size_t table = 40;
  const size_t text = table + 4 + 8 * count;
  const size_t words[] = {0x45495434, VERSION, TINY_MAX_BODY, pid, text, text, text, text, table, 0, count << 16};
  uint8_t* at = start_packet(out, room, TINY_METADATA, text + sizeof name);
  if (at == NULL) return 0;
  for (size_t index = 0; index < sizeof words / sizeof *words; ++index) at = put_word(at, words[index]);
  for (size_t index = 0; index < count; ++index) at = put_word(put_word(at, types[index]), VERSION);
  memcpy(at, name, sizeof name);
  return at + sizeof name - out;
}

/* One category, with no devices or counter sets. A counter's name is its description too. */
size_t tiny_encode_directory(uint8_t* out, size_t room, const char* const* names, size_t count) {
  enum { TABLES = 24, CATEGORY = 12, COUNTER = 32 };
  const size_t words[] = {0, 0, 0, 0, 1 << 16, TABLES, 4, count << 16, CATEGORY + string_size(name), CATEGORY};
  size_t length = TABLES + 4 + CATEGORY + string_size(name);
  for (size_t uid = 0; uid < count; ++uid) length += 4 + COUNTER + string_size(names[uid]);
  uint8_t* at = start_packet(out, room, TINY_DIRECTORY, length);
  if (at == NULL) return 0;
  for (size_t index = 0; index < sizeof words / sizeof *words; ++index) at = put_word(at, words[index]);

  uint8_t* table = put_string(at, name);
  at = table + 4 * count;
  for (size_t uid = 0; uid < count; ++uid) {
    put_word(table + 4 * uid, at - table);
    at = put_word(put_word(put_word(at, uid << 16 | uid), 0), ABSOLUTE << 16);
    at = put(at, 0x3FF0000000000000, 8); /* the multiplier, 1.0 */
    at = put_word(put_word(put_word(at, COUNTER), COUNTER), 0);
    at = put_string(at, names[uid]);
  }
  return at - out;
}

size_t tiny_encode_selection(uint8_t* out, size_t room, uint32_t period, const uint16_t* uids, size_t count) {
  uint8_t* at = start_packet(out, room, TINY_SELECTION, 4 + 2 * count);
  if (at == NULL) return 0;
  at = put_word(at, period);
  for (size_t index = 0; index < count; ++index) at = put(at, uids[index], 2);
  return at - out;
}

size_t tiny_encode_capture(uint8_t* out, size_t room, uint64_t time, const tiny_sample* samples, size_t count) {
  uint8_t* at = start_packet(out, room, TINY_CAPTURE, 8 + 6 * count);
  if (at == NULL) return 0;
  at = put(at, time, 8);
  for (size_t index = 0; index < count; ++index) at = put(put(at, samples[index].uid, 2), samples[index].value, 4);
  return at - out;
}
