#pragma once

#include <memory>

#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::cpython {

/// As `Runtime::open_reader`.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

}  // namespace memscout::runtimes::cpython
