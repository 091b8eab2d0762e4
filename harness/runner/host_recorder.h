// Keeps one connection of the mock host or the relay as a transcript, and as a recording of each direction.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>

#include "conversation/event.h"

namespace pipespec::runner {

// Every method throws std::system_error, naming the file.
class HostRecorder {
 public:
  // Makes DIRECTORY/client-N.transcript, .client.bin and .host.bin, with the first N from `number` on that is free.
  HostRecorder(const std::filesystem::path& directory, std::size_t number, double timeout_scale);
  // Ends the transcript, if an error kept the conversation from doing so.
  ~HostRecorder();

  std::size_t number() const { return number_; }
  // The files' path without an extension.
  const std::string& stem() const { return stem_; }
  void on(const conversation::Event& event);
  void flush();

 private:
  struct File {
    std::string path;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream{nullptr, std::fclose};

    // False if it exists.
    bool create(std::string new_path);
    void write(std::string_view bytes) const;
    [[noreturn]] void fail() const;
  };

  std::size_t number_;
  std::string stem_;
  File transcript_;
  File client_;
  File host_;
  conversation::Event last_{conversation::EventKind::started};
};

}  // namespace pipespec::runner
