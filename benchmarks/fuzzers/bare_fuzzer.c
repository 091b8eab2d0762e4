// The least that a libFuzzer target can do for a subject: give each packet of the input to its decoder.
// ci/slow/fuzz-speed times `subject-packets` beside it.
#include <string.h>

#include "pipespec_subject.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const uint32_t type_of_kind[] = {
      [PIPESPEC_METADATA] = 0x00000000,           [PIPESPEC_DIRECTORY] = 0x00020000,
      [PIPESPEC_PERIODIC_SELECTION] = 0x00040000, [PIPESPEC_JOB_SELECTION] = 0x00050000,
      [PIPESPEC_PERIODIC_CAPTURE] = 0x0c000000,   [PIPESPEC_JOB_CAPTURE] = 0x0c080000,
      [PIPESPEC_TIMELINE_DIRECTORY] = 0x04000000, [PIPESPEC_TIMELINE_MESSAGES] = 0x04010000};
  const pipespec_subject* subject = pipespec_get_subject();
  for (uint32_t header[2]; size >= sizeof header;) {
    memcpy(header, data, sizeof header);
    const size_t length = header[1] < size - sizeof header ? header[1] : size - sizeof header;
    const pipespec_input input = {header[0], PIPESPEC_LITTLE_ENDIAN, 8, data + sizeof header, length};
    for (size_t kind = 0; kind < sizeof type_of_kind / sizeof *type_of_kind; ++kind) {
      if (type_of_kind[kind] == header[0]) subject->codecs[kind].decode(&input, NULL);
    }
    data += sizeof header + length;
    size -= sizeof header + length;
  }
  return 0;
}
