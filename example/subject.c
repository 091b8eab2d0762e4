/* The adapter that shows the codec to pipespec. The metadata and the directory are judged through the client. */
#include <pipespec_subject.h>

#include "codec.h"

enum { MAX_SAMPLES = (TINY_MAX_BODY - 8) / 6 };

static pipespec_status decode_selection(const pipespec_input* input, pipespec_sink* sink) {
  if (input->order != PIPESPEC_LITTLE_ENDIAN || input->size > TINY_MAX_BODY) return PIPESPEC_BEYOND_LIMITS;
  tiny_selection selection;
  if (!tiny_decode_selection(input->body, input->size, &selection)) return PIPESPEC_REFUSED;
  const pipespec_packet value = {
      .type = input->type,
      .as.selection = {.key = selection.period, .uids = selection.uids, .uid_count = selection.count},
  };
  if (sink != NULL) sink->deliver(sink, &value);
  return PIPESPEC_OK;
}

static pipespec_status encode_selection(const pipespec_packet* value, pipespec_order order, uint8_t* out, size_t room,
                                        size_t* written) {
  const pipespec_selection* selection = &value->as.selection;
  if (order != PIPESPEC_LITTLE_ENDIAN) return PIPESPEC_BEYOND_LIMITS;
  *written = tiny_encode_selection(out, room, (uint32_t)selection->key, selection->uids, selection->uid_count);
  return *written != 0 ? PIPESPEC_OK : PIPESPEC_NO_ROOM;
}

static pipespec_status encode_capture(const pipespec_packet* value, pipespec_order order, uint8_t* out, size_t room,
                                      size_t* written) {
  const pipespec_capture* capture = &value->as.capture;
  if (order != PIPESPEC_LITTLE_ENDIAN || capture->sample_count > MAX_SAMPLES) return PIPESPEC_BEYOND_LIMITS;
  tiny_sample samples[MAX_SAMPLES];
  for (size_t index = 0; index < capture->sample_count; ++index)
    samples[index] = (tiny_sample){capture->samples[index].uid, capture->samples[index].value};
  *written = tiny_encode_capture(out, room, capture->timestamp, samples, capture->sample_count);
  return *written != 0 ? PIPESPEC_OK : PIPESPEC_NO_ROOM;
}

const pipespec_subject* pipespec_get_subject(void) {
  static const pipespec_subject subject = {
      .interface_version = PIPESPEC_INTERFACE_VERSION,
      .name = "tiny",
      .codecs[PIPESPEC_PERIODIC_SELECTION] = {.encode = encode_selection, .decode = decode_selection},
      .codecs[PIPESPEC_PERIODIC_CAPTURE] = {.encode = encode_capture},
  };
  return &subject;
}
