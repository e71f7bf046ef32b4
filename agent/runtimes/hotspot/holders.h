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

/// What a census calls the memory of the direct buffers at a path. They go by the program's class that has them in a
/// field, if there is one: "io.netty.buffer.PoolChunk (direct memory)".
std::string direct_memory_type(const LiveSet& live, const Path& buffers, ClassNames& names);

/// Those that hold most, largest first.
std::vector<FoundHolder> find_holders(Heap& heap, ClassNames& names, const LiveSet& live);

}  // namespace memscout::runtimes::hotspot
