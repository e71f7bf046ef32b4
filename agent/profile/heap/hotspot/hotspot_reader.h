#pragma once

#include "agent/profile/heap/reader.h"

namespace memscout::profile::hotspot {

/// Counts the live objects of a HotSpot JVM by class, and finds the collections that hold them.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

}  // namespace memscout::profile::hotspot
