#pragma once

#include "print/output.h"
#include "wire/directory_view.h"

namespace pipespec::print {

// Indented tables of the devices, the counter sets and each category's counters, as far as they can be read.
void put_directory_tables(Output& output, const wire::DirectoryView& directory);

}  // namespace pipespec::print
