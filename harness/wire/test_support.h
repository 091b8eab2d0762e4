// For tests: the recordings in corpus/, and a stream cut into its packets.
#pragma once

#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

#include "wire/framer.h"

namespace pipespec::test_support {

inline std::string read_text_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline std::string recording_path(const std::string& name) { return PIPESPEC_SOURCE_DIR "/corpus/recordings/" + name; }

inline ByteVector read_recording(const std::string& name) {
  const std::string text = read_text_file(recording_path(name));
  return {text.begin(), text.end()};
}

// The frames borrow from `stream`.
inline std::vector<wire::Frame> frames_of(Bytes stream) {
  wire::Framer framer(wire::detect_order(stream));
  framer.feed(stream);
  std::vector<wire::Frame> frames;
  while (framer.next() == wire::Framer::Status::done) frames.push_back(framer.frame());
  return frames;
}

}  // namespace pipespec::test_support
