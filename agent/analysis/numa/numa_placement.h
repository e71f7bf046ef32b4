#pragma once

// What a single pass says about one target's placement.

#include <map>
#include <optional>
#include <vector>

#include "memscout/numa.h"

namespace memscout::analysis {

/// Fractions by NUMA node that add up to 1, or nothing.
using NodeShares = std::map<int, double>;

NodeShares to_shares(NodeShares amounts);
NodeShares memory_shares(const Placement& placement, Bytes NodeBytes::*type);
Bytes anon_bytes(const Placement& placement);

/// The nodes that the target may take memory from, by its cpuset and its policy.
std::vector<int> usable_memory_nodes(const NumaNodes& nodes, const Placement& placement);
/// The nodes that have a CPU in its cpuset.
std::vector<int> usable_cpu_nodes(const NumaNodes& nodes, const Placement& placement);
bool is_pinned(const NumaNodes& nodes, const Placement& placement);

/// The share of memory that is not matched by CPU time on the same node, weighted by how far away that CPU time is.
/// Memory and threads that are spread alike give 0 on any number of nodes.
double remote_share(const NumaNodes& nodes, NodeShares memory, NodeShares cpu);

/// The least remote share that threads confined to `cpu_nodes` can have, for when nothing shows where they ran.
double least_remote_share(const NumaNodes& nodes, const NodeShares& memory, const std::vector<int>& cpu_nodes);

/// About equal parts on each of several nodes: what interleaving a range with mbind() leaves, which no task's policy
/// shows.
bool is_spread_evenly(const NodeShares& memory, const std::vector<int>& over_nodes);

/// What is left on the nodes that a target is bound to. Nothing if it may use them all.
std::optional<Room> numa_room(const NumaSample& machine, const Placement& placement);

/// Set if the target is bound to nodes that are nearly full while another has room.
std::optional<NodePressure> find_node_pressure(const NumaSample& machine, const Placement& placement,
                                               const NumaSettings& settings);

}  // namespace memscout::analysis
