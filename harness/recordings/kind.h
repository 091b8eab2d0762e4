// Tells from its first bytes what a file holds.
#pragma once

#include <expected>
#include <string>

#include "base/bytes.h"

namespace pipespec::recordings {

enum class FileKind : std::uint8_t { client_recording, host_recording, transcript };

// This much of a file always decides.
inline constexpr std::size_t file_head_size = 1 << 16;

// Whether `head` decides already, as that of a sound file does after a few bytes. A pipe may be slow to bring more.
bool shows_kind(Bytes head);

// A stream that starts wrongly is still a recording, for the rules to judge. The error says what else the file is.
std::expected<FileKind, std::string> kind_of_file(Bytes head);

}  // namespace pipespec::recordings
