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
/// NVIDIA's firmware gives this for a GPU's memory. CXL and persistent memory are at 14 to 50.
constexpr int kDeviceDistance = 80;

bool lists_node(const std::vector<int>& ids, int id) { return std::ranges::find(ids, id) != ids.end(); }

int node_distance(const NumaNodes& nodes, int from, int to) {
  if (const auto node = nodes.find(from); node != nodes.end()) {
    if (const auto known = node->second.distances.find(to); known != node->second.distances.end()) return known->second;
  }
  return from == to ? kLocalDistance : kSocketDistance;
}

/// The distance to the nearest memory. A node without any is at home on its neighbour.
int home_distance(const NumaNodes& nodes, int cpu_node) {
  const auto node = nodes.find(cpu_node);
  if (node == nodes.end() || node->second.total > 0) return kLocalDistance;
  int nearest = std::numeric_limits<int>::max();
  for (const auto& [id, other] : nodes) {
    if (other.total > 0) nearest = std::min(nearest, node_distance(nodes, cpu_node, id));
  }
  return nearest;
}

int extra_distance(const NumaNodes& nodes, int cpu_node, int memory_node) {
  return std::max(node_distance(nodes, cpu_node, memory_node) - home_distance(nodes, cpu_node), 0);
}

/// Adds up shares of memory, each with the node whose threads use it.
class ApartnessSum {
 public:
  explicit ApartnessSum(const NumaNodes& nodes) : nodes_(nodes) {}

  void add(double share, int cpu_node, int memory_node) {
    const double extra = extra_distance(nodes_, cpu_node, memory_node);
    if (extra == 0) return;
    ratio_ += share;
    distances_ += share * node_distance(nodes_, cpu_node, memory_node);
    weighted_ += share * std::min(extra / (kSocketDistance - kLocalDistance), 1.0);
  }

  [[nodiscard]] Apartness total() const {
    const int distance = ratio_ > 0 ? static_cast<int>(std::lround(distances_ / ratio_)) : kLocalDistance;
    return {std::min(ratio_, 1.0), distance, std::min(weighted_, 1.0)};
  }

 private:
  const NumaNodes& nodes_;
  double ratio_ = 0;
  double distances_ = 0;
  double weighted_ = 0;
};

/// A target that is kept off a tier or a device's memory is not bound by that.
bool is_memory_bound(const NumaNodes& nodes, const std::vector<int>& usable) {
  return !usable.empty() && std::ranges::any_of(nodes, [&](const auto& entry) {
    return entry.second.total > 0 && !entry.second.cpus.empty() && !lists_node(usable, entry.first);
  });
}

}  // namespace

NodeShares to_shares(NodeShares amounts) {
  std::erase_if(amounts, [](const auto& entry) { return entry.second <= 0; });
  double sum = 0;
  for (const auto& [node, amount] : amounts) sum += amount;
  for (auto& [node, amount] : amounts) amount /= sum;
  return amounts;
}

NodeShares memory_shares(const NumaNodes& nodes, const Placement& placement, Bytes (NodeBytes::*type)() const) {
  NodeShares amounts;
  for (const auto& [node, bytes] : placement.memory) {
    if (!is_device_memory(nodes, node)) amounts[node] = static_cast<double>((bytes.*type)());
  }
  return to_shares(std::move(amounts));
}

Bytes own_bytes(const Placement& placement) {
  Bytes sum = 0;
  for (const auto& [node, bytes] : placement.memory) sum += bytes.own();
  return sum;
}

Bytes sum_over(const NumaNodes& nodes, const std::vector<int>& ids, Bytes (NumaNode::*amount)() const) {
  Bytes sum = 0;
  for (const int id : ids) sum += nodes.contains(id) ? (nodes.at(id).*amount)() : 0;
  return sum;
}

int farthest(const NumaNodes& nodes, const std::vector<int>& from, const std::vector<int>& to) {
  int most = kLocalDistance;
  for (const int one : from) {
    for (const int other : to) most = std::max(most, node_distance(nodes, one, other));
  }
  return most;
}

std::vector<int> nodes_of_socket(const NumaNodes& nodes, int id) {
  std::vector<int> near;
  for (const auto& [other, node] : nodes) {
    if (node_distance(nodes, id, other) < kSocketDistance) near.push_back(other);
  }
  return near;
}

bool is_device_memory(const NumaNodes& nodes, int id) {
  if (!nodes.contains(id) || !nodes.at(id).cpus.empty()) return false;
  return std::ranges::all_of(nodes, [&](const auto& entry) {
    return entry.second.cpus.empty() || node_distance(nodes, entry.first, id) >= kDeviceDistance;
  });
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

bool has_pinned_cpus(const NumaNodes& nodes, const Placement& placement) {
  const auto with_cpus = std::ranges::count_if(nodes, [](const auto& node) { return !node.second.cpus.empty(); });
  const auto cpu_nodes = usable_cpu_nodes(nodes, placement);
  return !cpu_nodes.empty() && std::ssize(cpu_nodes) < with_cpus;
}

bool is_pinned(const NumaNodes& nodes, const Placement& placement) {
  return has_pinned_cpus(nodes, placement) || is_memory_bound(nodes, usable_memory_nodes(nodes, placement));
}

Apartness apartness(const NumaNodes& nodes, NodeShares memory, NodeShares cpu) {
  // Pair memory with CPU time, nearest first, and add up how far each part had to go.
  std::vector<std::tuple<int, int, int>> pairs;
  for (const auto& [cpu_node, time] : cpu) {
    for (const auto& [memory_node, bytes] : memory) {
      pairs.emplace_back(extra_distance(nodes, cpu_node, memory_node), cpu_node, memory_node);
    }
  }
  std::ranges::sort(pairs);
  ApartnessSum sum(nodes);
  for (const auto& [extra, cpu_node, memory_node] : pairs) {
    const double paired = std::min(cpu[cpu_node], memory[memory_node]);
    cpu[cpu_node] -= paired;
    memory[memory_node] -= paired;
    sum.add(paired, cpu_node, memory_node);
  }
  return sum.total();
}

Apartness least_apartness(const NumaNodes& nodes, const NodeShares& memory, const std::vector<int>& cpu_nodes) {
  ApartnessSum sum(nodes);
  for (const auto& entry : memory) {
    const int nearest =
        std::ranges::min(cpu_nodes, {}, [&](int cpu_node) { return extra_distance(nodes, cpu_node, entry.first); });
    sum.add(entry.second, nearest, entry.first);
  }
  return sum.total();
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
    if (is_device_memory(machine.nodes, id)) continue;
    room.left += machine.nodes.at(id).available();
    room.limit += machine.nodes.at(id).capacity();
  }
  return room;
}

}  // namespace memscout::analysis
