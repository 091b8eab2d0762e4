/* The interface between pipespec and a codec or buffer under test, for C99 and C++14. docs/subjects.md explains it.
 * Define pipespec_get_subject(), fill in the operations that you have, and leave the rest null.
 *
 * Every operation keeps this contract, whatever its input:
 * - It returns, writes to nothing that is const, and touches nothing outside what it was given.
 * - Its answer does not depend on earlier calls, or on what memory held before.
 * - Its time and memory grow no faster than its input, and the memory that it keeps does not grow from call to call.
 * Calls come from one thread at a time, except on a buffer that is `thread_safe`. */
#ifndef PIPESPEC_SUBJECT_H
#define PIPESPEC_SUBJECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PIPESPEC_INTERFACE_VERSION 2

typedef int pipespec_status;
enum {
  PIPESPEC_OK,
  PIPESPEC_NO_ROOM,       /* the output or the buffer is too small */
  PIPESPEC_REFUSED,       /* any other error, such as a malformed packet */
  PIPESPEC_BEYOND_LIMITS, /* the subject does not claim to handle this input, so it is not judged on it */
  PIPESPEC_OWN_VALUE      /* it wrote its own metadata or timeline directory in place of the given one */
};

typedef int pipespec_order;
enum { PIPESPEC_LITTLE_ENDIAN, PIPESPEC_BIG_ENDIAN };

/* ---- Values. Whoever makes one owns its memory, which need only last for the call. ---- */

/* `size` does not count a NUL. Strings from pipespec are followed by one; yours need not be. */
typedef struct {
  const char* chars;
  size_t size;
} pipespec_string;

typedef struct {
  uint32_t type, version;
} pipespec_packet_version;

typedef struct {
  uint32_t version, max_data_length, pid;
  pipespec_string info, hardware_version, software_version, process_name;
  const pipespec_packet_version* packets;
  size_t packet_count;
} pipespec_metadata;

typedef struct {
  uint16_t uid, cores;
  pipespec_string name;
} pipespec_device;

typedef struct {
  uint16_t uid, count;
  pipespec_string name;
} pipespec_counter_set;

typedef struct {
  uint16_t uid, max_uid, device, counter_set, counter_class, interpolation;
  double multiplier;
  pipespec_string name, description;
  pipespec_string units; /* null `chars`: none */
} pipespec_counter;

typedef struct {
  pipespec_string name;
  const pipespec_counter* counters;
  size_t counter_count;
} pipespec_category;

/* The order of the entries in a directory's lists is not judged. */
typedef struct {
  const pipespec_device* devices;
  size_t device_count;
  const pipespec_counter_set* counter_sets;
  size_t counter_set_count;
  const pipespec_category* categories;
  size_t category_count;
} pipespec_directory;

typedef struct {
  bool empty;   /* the body is empty */
  uint64_t key; /* the period in microseconds, or the object id */
  const uint16_t* uids;
  size_t uid_count;
} pipespec_selection;

typedef struct {
  uint16_t uid;
  uint32_t value;
} pipespec_sample;

typedef struct {
  uint64_t timestamp;
  uint64_t object_id; /* not in a periodic capture */
  const pipespec_sample* samples;
  size_t sample_count;
} pipespec_capture;

typedef struct {
  uint32_t id;
  pipespec_string name, ui_name, argument_types, argument_names;
} pipespec_declaration;

typedef struct {
  uint8_t stream_version, pointer_size, thread_id_size;
  const pipespec_declaration* declarations;
  size_t declaration_count;
} pipespec_timeline_directory;

enum { PIPESPEC_LABEL, PIPESPEC_ENTITY, PIPESPEC_EVENT_CLASS, PIPESPEC_RELATIONSHIP, PIPESPEC_EVENT };

/* One of the five messages that Arm NN 20.08 and later declare. */
typedef struct {
  uint32_t id;
  uint64_t guid;
  pipespec_string text;           /* PIPESPEC_LABEL */
  uint64_t name_guid;             /* PIPESPEC_EVENT_CLASS */
  uint32_t relationship_type;     /* PIPESPEC_RELATIONSHIP, with the next three */
  uint64_t head, tail, attribute; /* GUIDs */
  uint64_t timestamp, thread;     /* PIPESPEC_EVENT */
} pipespec_message;

typedef struct {
  uint8_t thread_id_size;
  const pipespec_message* messages;
  size_t message_count;
} pipespec_timeline_messages;

typedef struct {
  uint32_t type; /* the type word, which says which member of `as` holds the value; a bare command has none */
  union {
    pipespec_metadata metadata;
    pipespec_directory directory;
    pipespec_selection selection;
    pipespec_capture capture;
    pipespec_timeline_directory timeline_directory;
    pipespec_timeline_messages timeline_messages;
  } as;
} pipespec_packet;

/* ---- Codecs ---- */

/* A packet to decode. `body` may lie at any address, and the bytes around it cannot be read. */
typedef struct {
  uint32_t type;
  pipespec_order order;
  uint8_t thread_id_size; /* for timeline messages: what the stream's timeline directory declared */
  const uint8_t* body;
  size_t size;
} pipespec_input;

typedef struct pipespec_sink {
  void (*deliver)(struct pipespec_sink* sink, const pipespec_packet* value);
} pipespec_sink;

typedef struct {
  /* Writes every byte of the packet, header included, and sets `written`. Timeline messages and the samples of a
   * periodic capture may be spread over several packets. */
  pipespec_status (*encode)(const pipespec_packet* value, pipespec_order order, uint8_t* out, size_t room,
                            size_t* written);
  /* Calls sink->deliver() once, with the value. A benchmark passes a null `sink`: then read every field and make every
   * check as usual, and leave out only the conversion to a pipespec_packet. */
  pipespec_status (*decode)(const pipespec_input* input, pipespec_sink* sink);

  /* prepare() copies a value into the subject's own types, and is not timed. It comes with discard(), and with send()
   * or the subject's encode_prepared(). send() encodes the value into one of the subject's buffers, reserve and commit
   * included, and may be called many times. Whatever it returns, it leaves no grant open and no part of a packet. */
  pipespec_status (*prepare)(const pipespec_packet* value, pipespec_order order, void** prepared);
  pipespec_status (*send)(void* prepared, void* buffer);
  void (*discard)(void* prepared);
} pipespec_codec;

typedef enum {
  PIPESPEC_METADATA,
  PIPESPEC_DIRECTORY,
  PIPESPEC_PERIODIC_SELECTION,
  PIPESPEC_JOB_SELECTION,
  PIPESPEC_PERIODIC_CAPTURE,
  PIPESPEC_JOB_CAPTURE, /* pre-job and post-job */
  PIPESPEC_TIMELINE_DIRECTORY,
  PIPESPEC_TIMELINE_MESSAGES,
  PIPESPEC_KIND_COUNT
} pipespec_kind;

/* ---- The buffer ---- */

typedef struct {
  uint8_t* data;
  size_t size;
  union {
    void* pointer;
    uint64_t words[6];
  } own; /* for the subject to use; the span comes back unchanged and at the same address */
} pipespec_span;

/* All six functions or none. Each span goes back exactly once, and one read is open at a time. */
typedef struct {
  /* A buffer for packets of up to `packet_size` bytes: a ring, or a pool of fixed buffers. Null if beyond its limits.
   */
  void* (*create)(size_t packet_size);
  void (*destroy)(void* buffer);
  /* False if there is no room. The grant may be smaller than `wanted`, but not empty. */
  bool (*reserve)(void* buffer, size_t wanted, pipespec_span* grant);
  /* Makes the first `used` bytes readable. 0 gives the grant up. */
  void (*commit)(void* buffer, pipespec_span* grant, size_t used);
  /* The oldest committed bytes, as many of them as the subject likes. False if there are none. */
  bool (*read)(void* buffer, pipespec_span* readable);
  /* Frees the first `used` bytes. The rest are read again. */
  void (*release)(void* buffer, pipespec_span* readable, size_t used);

  bool partial_release; /* otherwise `used` is always all that was read */
  bool several_grants;  /* reserve() may be called while a grant is open */
  bool thread_safe;     /* several threads may write while one reads */
} pipespec_buffer;

/* ---- The framer, which cuts a stream into packets ---- */

typedef struct pipespec_frame_sink {
  void (*deliver)(struct pipespec_frame_sink* sink, uint32_t type, const uint8_t* body, size_t size);
} pipespec_frame_sink;

/* All three functions or none. */
typedef struct {
  /* A framer for one stream, whose bodies may have up to `max_length` bytes. Null if beyond its limits. The stream
   * starts with metadata, so a host's framer may take the order from the magic. */
  void* (*create)(pipespec_order order, size_t max_length);
  void (*destroy)(void* framer);
  /* Takes all of the stream's next bytes, which last only for the call, and delivers each packet that they complete,
   * of whatever type. PIPESPEC_REFUSED for a body longer than `max_length`; it is then fed no more. */
  pipespec_status (*feed)(void* framer, const uint8_t* bytes, size_t size, pipespec_frame_sink* sink);
} pipespec_framer;

/* ---- The subject. It only ever grows at its end. ---- */

typedef struct {
  uint32_t interface_version; /* PIPESPEC_INTERFACE_VERSION; the first field in every version */
  const char* name;
  pipespec_codec codecs[PIPESPEC_KIND_COUNT];
  pipespec_buffer buffer;
  /* Why this thread's last call gave PIPESPEC_REFUSED, for reports. */
  const char* (*last_error)(void);

  /* Since version 2. */
  pipespec_codec commands; /* the four with an empty body: ack, directory request, activate and deactivate */
  pipespec_framer framer;
  /* As encode(), for a value from that codec's prepare(). Benchmarks time this if the codec has no send(). */
  pipespec_status (*encode_prepared[PIPESPEC_KIND_COUNT])(void* prepared, uint8_t* out, size_t room, size_t* written);
  /* The members that the decoders do not fill in, which are then neither read nor judged. Each is named after its
   * struct above, with spaces between: "metadata.max_data_length counter.description directory.devices". */
  const char* unread_fields;
} pipespec_subject;

#ifdef __GNUC__
__attribute__((visibility("default")))
#endif
const pipespec_subject*
pipespec_get_subject(void);

#ifdef __cplusplus
}
#endif

#endif
