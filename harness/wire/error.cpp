#include "wire/error.h"

#include <fmt/format.h>

#include <utility>

#include "wire/directory.h"

namespace pipespec::wire {

std::string describe(const DecodeError& error) {
  const std::string field = error.record.empty() ? fmt::format("the {}", error.field)
                                                 : fmt::format("{} {}'s {}", error.record, error.index, error.field);
  switch (error.problem) {
    case Problem::too_short: return fmt::format("the body of {} bytes ends inside {}", error.value, field);
    case Problem::ragged:
      return fmt::format("the body of {} bytes ends part of the way through a {}", error.value, error.field);
    case Problem::bad_magic: return fmt::format("the magic is {:#010x}, not 0x45495434", error.value);
    case Problem::offset_out_of_bounds:
      return fmt::format("{} offset {} leads outside the packet's data", field, error.value);
    case Problem::length_out_of_bounds:
      if (error.value == 0)
        return fmt::format("{} has a length of {}, which runs past the packet", field, error.detail);
      return fmt::format("{} offset {} leads to a length of {}, which runs past the packet", field, error.value,
                         error.detail);
    case Problem::table_out_of_bounds:
      return fmt::format("{} of {} entries at offset {} runs past the packet", field, error.detail, error.value);
    case Problem::too_many_counters: return "there are more counter records than the 65,536 uids that exist";
    case Problem::too_much_text:
      return fmt::format("the directory's strings add up to more than the limit of {} MiB", max_directory_text >> 20);
    case Problem::bad_size: return fmt::format("{} is {}", field, error.value);
    case Problem::undeclared_message:
      return fmt::format("message {} has id {}, which the timeline directory does not declare", error.index,
                         error.value);
    case Problem::unknown_argument:
      return fmt::format("message {} has an argument of type {:?}, whose size is not known", error.index,
                         static_cast<char>(error.value));
  }
  std::unreachable();
}

}  // namespace pipespec::wire
