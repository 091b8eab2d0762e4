// What a client says about itself, and how it behaves.
#pragma once

#include "transport/handlers.h"
#include "wire/timeline_directory.h"

namespace pipespec::client {

enum class TimelineMode : std::uint8_t { unsupported, on_activation, from_ack };

struct Settings {
  // Sent in the metadata, with '?' for each byte that is not 7-bit text.
  std::string info = "pipespec";
  std::string hardware_version;
  std::string software_version;
  std::string process_name;  // the service fills in these two if they are left out
  std::uint32_t pid = 0;

  ByteOrder order = native_order;
  wire::ThreadIdSize thread_id_size = wire::ThreadIdSize::eight;
  TimelineMode timeline = TimelineMode::on_activation;
  // A shorter period is raised to this.
  std::chrono::microseconds min_period{5000};
  // The longest body either way. It is raised to what the directory and a capture of every counter need.
  std::uint32_t max_data_length = 256 << 10;
  // How much output may wait for the host. Captures are dropped from a quarter of this, the timeline's records from
  // three quarters, and commands wait from all of it.
  std::size_t backlog = 2 << 20;

  // For commands of your own, which the version table then lists. They run only after the ack.
  transport::Handlers handlers;
};

}  // namespace pipespec::client
