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
/// What lies in a device's memory was put there for that device, and is left out.
NodeShares memory_shares(const NumaNodes& nodes, const Placement& placement, Bytes (NodeBytes::*type)() const);
/// Anonymous and shared memory, and huge pages.
Bytes own_bytes(const Placement& placement);

Bytes sum_over(const NumaNodes& nodes, const std::vector<int>& ids, Bytes (NumaNode::*amount)() const);
/// The greatest distance from one of some nodes to one of some others.
int farthest(const NumaNodes& nodes, const std::vector<int>& from, const std::vector<int>& to);
/// The node itself, and those that are nearer to it than another socket is.
std::vector<int> nodes_of_socket(const NumaNodes& nodes, int id);
/// A GPU's memory shows as nodes without CPUs, much farther away than a slower tier of the machine's own.
bool is_device_memory(const NumaNodes& nodes, int id);

/// The nodes that the target may take memory from, by its cpuset and its policy.
std::vector<int> usable_memory_nodes(const NumaNodes& nodes, const Placement& placement);
/// The nodes that have a CPU in its cpuset.
std::vector<int> usable_cpu_nodes(const NumaNodes& nodes, const Placement& placement);
bool has_pinned_cpus(const NumaNodes& nodes, const Placement& placement);
/// Its CPUs or its memory are kept off some node.
bool is_pinned(const NumaNodes& nodes, const Placement& placement);

/// The memory that is not matched by CPU time on the same node. Memory and threads that are spread alike give 0 on any
/// number of nodes.
Apartness apartness(const NumaNodes& nodes, NodeShares memory, NodeShares cpu);

/// The least that threads confined to `cpu_nodes` can have, for when nothing shows where they ran.
Apartness least_apartness(const NumaNodes& nodes, const NodeShares& memory, const std::vector<int>& cpu_nodes);

/// About equal parts on each of several nodes: what interleaving a range with mbind() leaves, which no task's policy
/// shows.
bool is_spread_evenly(const NodeShares& memory, const std::vector<int>& over_nodes);

/// What is left on the nodes that a target is bound to. Nothing if it may use them all.
std::optional<Room> numa_room(const NumaSample& machine, const Placement& placement);

}  // namespace memscout::analysis
