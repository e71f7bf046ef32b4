// Memory is remote where its amounts by node do not match the CPU time by node. That says where pages lie, not which
// are used, so where automatic balancing samples the accesses, those have a say: they can show threads that use each
// other's nodes while the amounts match, and that the far pages are cold. The cause is then read from what confines the
// target, and from what is left on the nodes where it runs.

#include "agent/analysis/findings/remote.h"

#include <algorithm>
#include <iterator>

#include "agent/analysis/findings/full_nodes.h"
#include "agent/analysis/kubelet/promise.h"
#include "agent/analysis/numa/numa_placement.h"

namespace memscout::analysis {
namespace {

/// With fewer of its accesses going to another socket, what lies there is cold.
constexpr double kMostAccessesToColdPages = 0.2;
/// Memory and CPU time that are no further apart than this are spread alike.
constexpr double kMostApartIfAlike = 0.2;
/// A node is named if its shares of the memory and of the CPU time differ by this much.
constexpr double kWorthNaming = 0.02;
/// A command for each of more processes than this is no remedy.
constexpr std::size_t kMostPidsInAdvice = 4;

double share_on(const NodeShares& shares, int node) { return shares.contains(node) ? shares.at(node) : 0; }

std::vector<int> nodes_with_more(const NodeShares& shares, const NodeShares& than) {
  std::vector<int> nodes;
  for (const auto& [node, share] : shares) {
    if (share > share_on(than, node) + kWorthNaming) nodes.push_back(node);
  }
  return nodes;
}

bool overlap(const std::vector<int>& some, const std::vector<int>& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

/// Memory that is interleaved, by a policy or by mbind(), is harmless only if the threads run among it.
bool is_spread_on_purpose(const NumaNodes& nodes, const TargetReport& target, const NodeShares& memory,
                          const NodeShares& runs) {
  const bool runs_among_memory = std::ranges::any_of(runs, [&](const auto& entry) {
    return entry.second > kWorthNaming && share_on(memory, entry.first) > kWorthNaming;
  });
  std::vector<int> usable;
  std::ranges::set_intersection(usable_cpu_nodes(nodes, target.sample.placement),
                                usable_memory_nodes(nodes, target.sample.placement), std::back_inserter(usable));
  return runs_among_memory && (target.numa.interleaved || is_spread_evenly(memory, usable));
}

double share_on_tiers(const NumaNodes& nodes, const NodeShares& memory) {
  double sum = 0;
  for (const auto& [id, share] : memory) sum += nodes.contains(id) && nodes.at(id).cpus.empty() ? share : 0;
  return sum;
}

/// Threads that all use all of the data cross between sockets too, and no placement helps them. So the accesses have to
/// be at least halfway from that to all.
std::optional<RemoteMemory> find_crossing(const NumaNodes& nodes, const TargetNuma& numa, const NodeShares& memory) {
  double by_chance = 1;
  for (const auto& [node, cpu_share] : numa.cpu_share) {
    for (const int near : nodes_of_socket(nodes, node)) by_chance -= cpu_share * share_on(memory, near);
  }
  const double far = *numa.access_remote_ratio;
  if (far < (by_chance + 1) / 2) return {};
  const auto used = numa.runs_on();
  return RemoteMemory{.apart = {far, farthest(nodes, used, used), far},
                      .memory_nodes = used,
                      .cpu_nodes = used,
                      .cause = RemoteCause::crossed};
}

RemoteCause cause_of(const NumaNodes& nodes, const TargetReport& target, const RemoteMemory& remote) {
  const auto& placement = target.sample.placement;
  if (!overlap(remote.cpu_nodes, usable_memory_nodes(nodes, placement))) return RemoteCause::confined;
  if (target.numa.interleaved) return RemoteCause::interleaved;
  if (!target.numa.pinned && !remote.on_tier) return RemoteCause::unpinned;
  const auto away = target.numa.memory_on(remote.memory_nodes);
  const auto at_home = [&](auto amount) { return sum_over(nodes, remote.cpu_nodes, amount); };
  if (away.huge_pages > at_home(&NumaNode::free_huge_pages) && away.huge_pages > away.own() / 2)
    return RemoteCause::no_huge_pages;
  const Bytes small_pages = away.own() - away.huge_pages;
  if (small_pages > at_home(&NumaNode::available)) return RemoteCause::home_full;
  return small_pages > at_home(&NumaNode::spare) ? RemoteCause::home_cached : RemoteCause::left_behind;
}

/// The processes whose pages `migratepages` would have to move. None if that would not do: it moves only what they map.
std::vector<int> pids_to_move(const TargetSample& sample, const NodeBytes& away) {
  if (!sample.processes) return {};
  if (sample.processes->count == 1) return {sample.processes->main.id.pid};
  const auto& large = sample.processes->large;
  if (away.anon < away.own() / 2 || large.size() > kMostPidsInAdvice) return {};
  std::vector<int> pids;
  pids.reserve(large.size());
  for (const auto& process : large) pids.push_back(process.id.pid);
  return pids;
}

}  // namespace

std::optional<RemoteMemory> find_remote_memory(const TargetReport& target, const Pass& now) {
  const auto& numa = target.numa;
  const auto& nodes = now.machine->nodes;
  const auto& placement = target.sample.placement;
  if (own_bytes(placement) < now.numa.min_size || !numa.apart) return {};
  const auto memory = memory_shares(nodes, placement, &NodeBytes::own);
  const auto cpu_nodes = usable_cpu_nodes(nodes, placement);
  NodeShares runs = numa.cpu_share;
  if (runs.empty()) {
    for (const int node : cpu_nodes) runs[node] = 1 / static_cast<double>(cpu_nodes.size());
  }
  const bool uses_far = !numa.interleaved && numa.access_remote_ratio >= now.numa.remote_ratio;
  if (uses_far && numa.apart->weighted < kMostApartIfAlike) return find_crossing(nodes, numa, memory);

  // Who pins a workload's CPUs means its memory to be there too.
  const double least = has_pinned_cpus(nodes, placement) ? now.numa.remote_ratio / 2 : now.numa.remote_ratio;
  const bool lies_far = numa.apart->weighted >= least || share_on_tiers(nodes, memory) >= now.numa.remote_ratio;
  if (!(lies_far || uses_far) || is_spread_on_purpose(nodes, target, memory, runs)) return {};

  RemoteMemory remote{
      .apart = *numa.apart, .memory_nodes = nodes_with_more(memory, runs), .cpu_nodes = nodes_with_more(runs, memory)};
  const auto away = numa.memory_on(remote.memory_nodes);
  // Balancing samples neither huge pages of the pools, nor what a policy binds.
  const bool is_cold = numa.access_remote_ratio && *numa.access_remote_ratio < kMostAccessesToColdPages &&
                       !numa.pinned && away.huge_pages == 0;
  remote.on_tier =
      std::ranges::all_of(remote.memory_nodes, [&](int id) { return nodes.contains(id) && nodes.at(id).cpus.empty(); });
  if (is_cold && !remote.on_tier) return {};
  remote.cause = cause_of(nodes, target, remote);
  if (remote.cause == RemoteCause::home_full || remote.cause == RemoteCause::home_cached)
    remote.filler = filler_of(remote.cpu_nodes, now);
  remote.pids = pids_to_move(target.sample, away);
  return remote;
}

std::optional<BrokenPromise> find_promise_broken(const TargetReport& target, const Pass& now) {
  return find_broken_promise(*now.machine, target.sample, now.numa);
}

std::optional<FarDevices> find_far_devices(const TargetReport& target, const Pass& now) {
  const auto& nodes = now.machine->nodes;
  const auto& placement = target.sample.placement;
  if (!target.numa.pinned || placement.devices.empty()) return {};
  FarDevices far{.pinned_to = has_pinned_cpus(nodes, placement) ? usable_cpu_nodes(nodes, placement)
                                                                : usable_memory_nodes(nodes, placement)};
  for (const auto& device : placement.devices) {
    if (!nodes.contains(device.node) || overlap(nodes_of_socket(nodes, device.node), far.pinned_to)) continue;
    far.devices.push_back(device);
    far.distance = std::max(far.distance, farthest(nodes, far.pinned_to, {device.node}));
  }
  if (far.devices.empty()) return {};
  return far;
}

}  // namespace memscout::analysis
