#pragma once

#include <memory>
#include <string>

#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::go {

/// The objects that Go's last collection found reachable, by size. It needs no heap profile.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

/// What the census calls objects of this size.
std::string object_name(Bytes object_bytes);

}  // namespace memscout::runtimes::go
