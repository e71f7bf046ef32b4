#pragma once

// The collections of a live set, each with the path that a programmer would write to it.

#include <vector>

#include "agent/runtimes/core/census.h"
#include "agent/runtimes/hotspot/class_names.h"
#include "agent/runtimes/hotspot/live_set.h"

namespace memscout::runtimes::hotspot {

struct FoundHolder {
  Holder holder;
  double instances = 0;  ///< How many collections are at its path.
};

inline constexpr std::string_view kDirectMemoryType = "java.nio.DirectByteBuffer (direct memory)";

/// Those that hold most, largest first.
std::vector<FoundHolder> find_holders(Heap& heap, ClassNames& names, const LiveSet& live);

}  // namespace memscout::runtimes::hotspot
