#pragma once

#include <map>

#include "agent/process/handle.h"
#include "agent/process/regions.h"

namespace memscout {

/// How much of a region is resident on each NUMA node, estimated from a sample of its pages. It moves and faults
/// nothing. /proc/PID/numa_maps is exact, but holds the process's lock on its mappings for a second in a large one.
Result<std::map<int, Bytes>> resident_by_node(const ProcessHandle& process, const Region& region);

}  // namespace memscout
