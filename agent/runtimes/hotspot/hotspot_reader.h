#pragma once

#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::hotspot {

/// Counts the live objects of a HotSpot JVM by class, and finds the collections that hold them.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

}  // namespace memscout::runtimes::hotspot
