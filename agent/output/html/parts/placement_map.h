#pragma once

#include <string>

#include "memscout/numa.h"

namespace memscout::output {

/// A box for each NUMA node, with the target's memory, threads and devices there. Empty with fewer than two nodes.
std::string placement_map(const TargetNuma& numa);

}  // namespace memscout::output
