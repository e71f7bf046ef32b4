#pragma once

// Names what holds the seeds of a graph.
//
// Each seed gets its shortest path from a global variable. Those paths run together at first, and fan out where the
// container is. The part that they share is the trunk:
//
//   orders ──> map ──> buckets ─┬─> node ──> SEED
//              '--- trunk ---'  └─> node ──> SEED
//
// In a large program nearly everything can be reached from nearly any variable, such as a logger's or a router's. So a
// variable is named only if its trunk is short. Seeds that are left over may instead be put to an object whose class
// has few instances, by the same rule. The rest get no name.

#include "agent/runtimes/core/backward/block_graph.h"
#include "agent/runtimes/core/backward/retention.h"
#include "agent/runtimes/core/backward/variables.h"

namespace memscout::runtimes::backward {

/// A variable may point to a struct, that to a hash map, and that to its table.
inline constexpr unsigned kLongestTrunk = 3;

std::map<std::string, Retainer> name_retainers(const BlockGraph& graph, BlockHeap& heap, const Variables& variables,
                                               Bytes stride);

}  // namespace memscout::runtimes::backward
