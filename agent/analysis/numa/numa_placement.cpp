#include "agent/analysis/numa/numa_placement.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

namespace memscout::analysis {
namespace {

// ACPI's distances to a node itself and to another socket. Parts of one socket are 11 or 12 apart.
constexpr int kLocalDistance = 10;
constexpr int kSocketDistance = 20;

bool lists_node(const std::vector<int>& ids, int id) { return std::ranges::find(ids, id) != ids.end(); }

int node_distance(const NumaNodes& nodes, int from, int to) {
  if (const auto node = nodes.find(from); node != nodes.end()) {
    if (const auto known = node->second.distances.find(to); known != node->second.distances.end()) return known->second;
  }
  return from == to ? kLocalDistance : kSocketDistance;
}

/// From 0 for the nearest memory to 1 for another socket's. A node without memory is at home on its neighbour.
double remoteness(const NumaNodes& nodes, int cpu_node, int memory_node) {
  int nearest = kLocalDistance;
  if (const auto node = nodes.find(cpu_node); node != nodes.end() && node->second.total == 0) {
    nearest = std::numeric_limits<int>::max();
    for (const auto& [id, other] : nodes) {
      if (other.total > 0) nearest = std::min(nearest, node_distance(nodes, cpu_node, id));
    }
  }
  const double extra = node_distance(nodes, cpu_node, memory_node) - static_cast<double>(nearest);
  return std::clamp(extra / (kSocketDistance - kLocalDistance), 0.0, 1.0);
}

bool is_memory_bound(const NumaNodes& nodes, const std::vector<int>& usable) {
  const auto with_memory = std::ranges::count_if(nodes, [](const auto& node) { return node.second.total > 0; });
  return !usable.empty() && std::ssize(usable) < with_memory;
}

}  // namespace

NodeShares to_shares(NodeShares amounts) {
  std::erase_if(amounts, [](const auto& entry) { return entry.second <= 0; });
  double sum = 0;
  for (const auto& [node, amount] : amounts) sum += amount;
  for (auto& [node, amount] : amounts) amount /= sum;
  return amounts;
}

NodeShares memory_shares(const Placement& placement, Bytes NodeBytes::*type) {
  NodeShares amounts;
  for (const auto& [node, bytes] : placement.memory) amounts[node] = static_cast<double>(bytes.*type);
  return to_shares(std::move(amounts));
}

Bytes anon_bytes(const Placement& placement) {
  Bytes sum = 0;
  for (const auto& [node, bytes] : placement.memory) sum += bytes.anon;
  return sum;
}

std::vector<int> usable_memory_nodes(const NumaNodes& nodes, const Placement& placement) {
  std::vector<int> allowed;
  std::vector<int> bound;
  for (const auto& [id, node] : nodes) {
    if (node.total == 0 || (placement.allowed_nodes && !lists_node(*placement.allowed_nodes, id))) continue;
    allowed.push_back(id);
    if (lists_node(placement.bound_nodes, id)) bound.push_back(id);
  }
  return bound.empty() ? allowed : bound;  // the kernel ignores a policy that lies wholly outside the cpuset
}

std::vector<int> usable_cpu_nodes(const NumaNodes& nodes, const Placement& placement) {
  const auto allowed = [&](int cpu) {
    return !placement.allowed_cpus || std::ranges::binary_search(*placement.allowed_cpus, cpu);
  };
  std::vector<int> result;
  for (const auto& [id, node] : nodes) {
    if (std::ranges::any_of(node.cpus, allowed)) result.push_back(id);
  }
  return result;
}

bool is_pinned(const NumaNodes& nodes, const Placement& placement) {
  const auto with_cpus = std::ranges::count_if(nodes, [](const auto& node) { return !node.second.cpus.empty(); });
  const auto cpu_nodes = usable_cpu_nodes(nodes, placement);
  return (!cpu_nodes.empty() && std::ssize(cpu_nodes) < with_cpus) ||
         is_memory_bound(nodes, usable_memory_nodes(nodes, placement));
}

double remote_share(const NumaNodes& nodes, NodeShares memory, NodeShares cpu) {
  // Pair memory with CPU time, nearest first, and add up how far each part had to go.
  std::vector<std::tuple<double, int, int>> pairs;
  for (const auto& [cpu_node, time] : cpu) {
    for (const auto& [memory_node, bytes] : memory) {
      pairs.emplace_back(remoteness(nodes, cpu_node, memory_node), cpu_node, memory_node);
    }
  }
  std::ranges::sort(pairs);
  double remote = 0;
  for (const auto& [weight, cpu_node, memory_node] : pairs) {
    const double paired = std::min(cpu[cpu_node], memory[memory_node]);
    cpu[cpu_node] -= paired;
    memory[memory_node] -= paired;
    remote += paired * weight;
  }
  return std::min(remote, 1.0);
}

double least_remote_share(const NumaNodes& nodes, const NodeShares& memory, const std::vector<int>& cpu_nodes) {
  double remote = 0;
  for (const auto& [memory_node, share] : memory) {
    double least = 1;
    for (const int cpu_node : cpu_nodes) least = std::min(least, remoteness(nodes, cpu_node, memory_node));
    remote += share * least;
  }
  return std::min(remote, 1.0);
}

bool is_spread_evenly(const NodeShares& memory, const std::vector<int>& over_nodes) {
  if (over_nodes.size() < 2) return false;
  const double equal_part = 1 / static_cast<double>(over_nodes.size());
  double even = 0;
  for (const auto& [node, share] : memory) {
    if (lists_node(over_nodes, node)) even += std::min(share, equal_part);
  }
  return even >= 0.9;
}

std::optional<Room> numa_room(const NumaSample& machine, const Placement& placement) {
  const auto usable = usable_memory_nodes(machine.nodes, placement);
  if (!is_memory_bound(machine.nodes, usable)) return std::nullopt;
  Room room{.bound = Bound::numa_node};
  for (const int id : usable) {
    room.left += machine.nodes.at(id).available();
    room.limit += machine.nodes.at(id).capacity();
  }
  return room;
}

std::optional<NodePressure> find_node_pressure(const NumaSample& machine, const Placement& placement,
                                               const NumaSettings& settings) {
  const double low_share = 1 - settings.full_ratio;
  const auto room = numa_room(machine, placement);
  if (!room || static_cast<double>(room->left) > low_share * static_cast<double>(room->limit)) return std::nullopt;

  NodePressure pressure{.nodes = usable_memory_nodes(machine.nodes, placement), .room = *room};
  for (const auto& [id, node] : machine.nodes) {
    // Twice as much, so that a machine that is filling evenly does not count as having room.
    const bool has_room = static_cast<double>(node.available()) >=
                          std::min(2 * low_share, (1 + low_share) / 2) * static_cast<double>(node.capacity());
    if (has_room && !lists_node(pressure.nodes, id)) pressure.available_elsewhere += node.available();
  }
  if (pressure.available_elsewhere < std::max<Bytes>(settings.min_size, 1)) return std::nullopt;
  return pressure;
}

}  // namespace memscout::analysis
