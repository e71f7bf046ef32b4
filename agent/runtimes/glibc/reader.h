#pragma once

#include <memory>

#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::glibc {

/// The blocks of glibc's malloc by C++ class or by size, and the free memory that it keeps.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

/// Never a reader. For a process with another malloc it is an error that names it, and says how to see inside it.
Result<std::unique_ptr<HeapReader>> refuse_other_malloc(Memory& memory);

}  // namespace memscout::runtimes::glibc
