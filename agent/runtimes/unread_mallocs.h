#pragma once

#include <memory>

#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes {

/// Never a reader. For a process with a malloc that cannot be read it is an error that names that, and says how to see
/// inside it.
Result<std::unique_ptr<HeapReader>> refuse_unread_malloc(Memory& memory);

}  // namespace memscout::runtimes
