/* A client that offers its own use of resources as counters. A real program would run serve() on a thread. */
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "codec.h"

enum { COUNTERS = 2, MIN_PERIOD = 10000 };
static const char* const counter_names[COUNTERS] = {"Page faults", "Context switches"};

typedef struct {
  int link;
  bool acked;
  tiny_selection selection;
  uint64_t next_capture;
  uint8_t in[TINY_HEADER_SIZE + TINY_MAX_BODY];
  size_t received;
  uint8_t out[TINY_HEADER_SIZE + TINY_MAX_BODY];
} session;

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

/* Every function below that returns a bool returns false to end the session. */
static bool send_packet(session* s, size_t size) { return send(s->link, s->out, size, MSG_NOSIGNAL) == (ssize_t)size; }

static bool send_capture(session* s) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  const uint32_t values[COUNTERS] = {(uint32_t)usage.ru_minflt, (uint32_t)usage.ru_nvcsw};
  tiny_sample samples[COUNTERS];
  for (size_t index = 0; index < s->selection.count; ++index)
    samples[index] = (tiny_sample){s->selection.uids[index], values[s->selection.uids[index]]};
  s->next_capture = now() + s->selection.period * UINT64_C(1000);
  return send_packet(s, tiny_encode_capture(s->out, sizeof s->out, now(), samples, s->selection.count));
}

static bool select_counters(session* s, const uint8_t* body, size_t size) {
  tiny_selection wanted;
  if (!tiny_decode_selection(body, size, &wanted)) return false;
  bool selected[COUNTERS] = {false};
  for (size_t index = 0; index < wanted.count; ++index) {
    if (wanted.uids[index] < COUNTERS) selected[wanted.uids[index]] = true;
  }
  tiny_selection* used = &s->selection;
  used->count = 0;
  for (int uid = 0; uid < COUNTERS; ++uid) {
    if (selected[uid] && wanted.period != 0) used->uids[used->count++] = (uint16_t)uid;
  }
  used->period = used->count == 0 ? 0 : wanted.period < MIN_PERIOD ? MIN_PERIOD : wanted.period;
  s->next_capture = now();
  return send_packet(s, tiny_encode_selection(s->out, sizeof s->out, used->period, used->uids, used->count));
}

static bool obey(session* s, uint32_t type, const uint8_t* body, size_t size) {
  if (type == (s->acked ? TINY_REQUEST : TINY_ACK)) {
    s->acked = true;
    return send_packet(s, tiny_encode_directory(s->out, sizeof s->out, counter_names, COUNTERS));
  }
  return s->acked && type == TINY_SELECTION ? select_counters(s, body, size) : true;
}

/* A read can end inside a packet, or hold several. */
static bool receive(session* s) {
  const ssize_t got = recv(s->link, s->in + s->received, sizeof s->in - s->received, 0);
  if (got <= 0) return false;
  s->received += got;
  while (s->received >= TINY_HEADER_SIZE) {
    const size_t length = tiny_read_word(s->in + 4);
    if (length > TINY_MAX_BODY) return false;
    if (s->received < TINY_HEADER_SIZE + length) break;
    if (!obey(s, tiny_read_word(s->in), s->in + TINY_HEADER_SIZE, length)) return false;
    s->received -= TINY_HEADER_SIZE + length;
    memmove(s->in, s->in + TINY_HEADER_SIZE + length, s->received);
  }
  return true;
}

static void serve(int link) {
  session s = {.link = link};
  bool open = send_packet(&s, tiny_encode_metadata(s.out, sizeof s.out, getpid()));
  while (open) {
    const uint64_t time = now();
    struct pollfd commands = {.fd = link, .events = POLLIN};
    if (s.selection.period != 0 && time >= s.next_capture) {
      open = send_capture(&s);
    } else if (poll(&commands, 1, s.selection.period == 0 ? -1 : (int)((s.next_capture - time) / 1000000) + 1) > 0) {
      open = receive(&s);
    }
  }
}

int main(void) {
  /* The zeros that fill the address are part of the name. */
  const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "\0gatord_namespace"};
  for (;;) {
    const int link = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(link, (const struct sockaddr*)&address, sizeof address) == 0) serve(link);
    close(link);
    poll(NULL, 0, 100);
  }
}
