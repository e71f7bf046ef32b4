#include "agent/analysis/findings/full_nodes.h"

#include <algorithm>

#include "agent/analysis/numa/numa_placement.h"

namespace memscout::analysis {
namespace {

/// To move a smaller part of the nodes would not help.
constexpr double kLeastFillingShare = 0.1;

/// A program that reads its files once also makes the kernel reclaim, but little of that ever comes back.
constexpr double kLeastShareRereadOnNode = 0.25;
constexpr double kLeastRereadBytesPerSecond = kMiB;
/// With more of the nodes to spare than this, reclaim is not due to them.
constexpr double kMostSpareOnFullNodes = 0.05;

/// The nodes that it does not use and could. A device's memory is no room for a program's pages.
std::vector<int> other_nodes(const NumaNodes& nodes, const std::vector<int>& used) {
  std::vector<int> others;
  for (const auto& [id, node] : nodes) {
    if (std::ranges::count(used, id) == 0 && !is_device_memory(nodes, id)) others.push_back(id);
  }
  return others;
}

bool rereads_at_no_limit(const Rates& rates) {
  const bool is_at_a_limit =
      rates.limit_events > 0 || rates.high_events > 0 || (rates.stalls && rates.stalls->limit > 0);
  return !is_at_a_limit && rates.refault_bytes >= std::max(kLeastRereadBytesPerSecond,
                                                           kLeastShareRereadOnNode * rates.reclaim_bytes.value_or(0));
}

}  // namespace

std::optional<NodeFiller> filler_of(const std::vector<int>& nodes, const Pass& now) {
  NodeFiller largest;
  for (const auto& target : now.targets) {
    const auto there = target.numa.memory_on(nodes);
    const Bytes own = there.own() - there.huge_pages;  // their pool was set aside before
    if (own + there.cache() > largest.own + largest.cache) largest = {target.sample.identity.name, own, there.cache()};
  }
  const auto capacity = static_cast<double>(sum_over(now.machine->nodes, nodes, &NumaNode::capacity));
  if (static_cast<double>(largest.own + largest.cache) <= kLeastFillingShare * capacity) return {};
  return largest;
}

std::optional<NodePressure> find_node_pressure(const TargetReport& target, const Pass& now) {
  const auto& nodes = now.machine->nodes;
  const auto& placement = target.sample.placement;
  const double low_share = 1 - now.numa.full_ratio;
  const auto room = numa_room(*now.machine, placement);
  if (own_bytes(placement) < now.numa.min_size || !room ||
      static_cast<double>(room->left) > low_share * static_cast<double>(room->limit))
    return {};

  NodePressure pressure{.nodes = usable_memory_nodes(nodes, placement), .room = *room};
  // Twice as much, so that a machine that is filling evenly does not count as having room.
  const double roomy_share = std::min(2 * low_share, (1 + low_share) / 2);
  for (const int id : other_nodes(nodes, pressure.nodes)) {
    const auto& node = nodes.at(id);
    if (static_cast<double>(node.available()) >= roomy_share * static_cast<double>(node.capacity()))
      pressure.available_elsewhere += node.available();
  }
  if (pressure.available_elsewhere < std::max<Bytes>(now.numa.min_size, 1)) return {};
  pressure.filler = filler_of(pressure.nodes, now);
  return pressure;
}

std::optional<NodeThrashing> find_node_thrashing(const TargetReport& target, const Pass& now) {
  const auto& rates = now.meter->rates();
  if (now.machine == nullptr || !rereads_at_no_limit(rates)) return {};
  const auto& nodes = now.machine->nodes;
  const auto& placement = target.sample.placement;
  const bool is_bound = numa_room(*now.machine, placement).has_value();
  const bool reclaims_at_home = now.machine->zone_reclaim && (!rates.stalls || rates.stalls->node_reclaim > 0);
  if (!is_bound && !reclaims_at_home) return {};

  NodeThrashing thrashing{.nodes = is_bound ? usable_memory_nodes(nodes, placement) : target.numa.runs_on(),
                          .by_zone_reclaim = !is_bound,
                          .refault_bytes_per_second = *rates.refault_bytes};
  const auto total = [&](auto amount) { return static_cast<double>(sum_over(nodes, thrashing.nodes, amount)); };
  thrashing.spare_elsewhere = sum_over(nodes, other_nodes(nodes, thrashing.nodes), &NumaNode::spare);
  if (thrashing.nodes.empty() || total(&NumaNode::spare) > kMostSpareOnFullNodes * total(&NumaNode::capacity) ||
      thrashing.spare_elsewhere < now.numa.min_size)
    return {};
  if (rates.stalls) thrashing.reclaim_ratio = rates.stalls->direct_reclaim + rates.stalls->node_reclaim;
  thrashing.filler = filler_of(thrashing.nodes, now);
  return thrashing;
}

}  // namespace memscout::analysis
