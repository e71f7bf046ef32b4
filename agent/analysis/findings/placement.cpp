#include "agent/analysis/findings/placement.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "agent/analysis/kubelet/promise.h"
#include "agent/analysis/numa/numa_placement.h"

namespace memscout::analysis {
namespace {

/// Rates of migration fade over this time. Balancing moves pages in bursts some seconds apart, at the kernel's pace
/// whatever `--speedup` says, so it is also at least the second, in real time.
constexpr Seconds kMigrationMemory{60};
constexpr Seconds kLeastRealMigrationMemory{10};

double share_on(const NodeShares& shares, int node) { return shares.contains(node) ? shares.at(node) : 0; }

bool is_large(const TargetReport& target, const Pass& now) {
  return anon_bytes(target.sample.placement) >= now.numa.min_size;
}

RemoteMemory describe_remote(double ratio, const NodeShares& memory, const NodeShares& cpu,
                             const std::vector<int>& cpu_nodes, const std::vector<int>& usable_nodes) {
  NodeShares runs = cpu;
  if (runs.empty()) {
    for (const int node : cpu_nodes) runs[node] = 1 / static_cast<double>(cpu_nodes.size());
  }
  RemoteMemory remote{.ratio = ratio};
  constexpr double kWorthNaming = 0.02;
  for (const auto& [node, share] : memory) {
    if (share > share_on(runs, node) + kWorthNaming) remote.memory_nodes.push_back(node);
  }
  for (const auto& [node, share] : runs) {
    if (share > share_on(memory, node) + kWorthNaming) remote.cpu_nodes.push_back(node);
  }
  remote.memory_confined = std::ranges::find_first_of(remote.cpu_nodes, usable_nodes) == remote.cpu_nodes.end();
  return remote;
}

}  // namespace

std::optional<FindingFigures> RemoteRule::look(const TargetReport& target, const Pass& now) {
  const auto& numa = target.numa;
  if (!is_large(target, now) || numa.interleaved || !(numa.remote_ratio >= now.numa.remote_ratio)) return {};
  const auto& placement = target.sample.placement;
  const auto cpu_nodes = usable_cpu_nodes(now.machine->nodes, placement);
  const auto memory_nodes = usable_memory_nodes(now.machine->nodes, placement);
  const auto anon = memory_shares(placement, &NodeBytes::anon);
  // Spread over all that it may use is harmless only if it runs there too.
  const bool runs_among_memory = std::ranges::any_of(memory_nodes, [&](int node) {
    return numa.cpu_share.empty() ? std::ranges::binary_search(cpu_nodes, node) : numa.cpu_share.contains(node);
  });
  if (runs_among_memory && is_spread_evenly(anon, memory_nodes)) return {};
  return describe_remote(*numa.remote_ratio, anon, numa.cpu_share, cpu_nodes, memory_nodes);
}

std::optional<FindingFigures> PromiseRule::look(const TargetReport& target, const Pass& now) {
  return find_broken_promise(*now.machine, target.sample, now.numa);
}

std::optional<FindingFigures> NodePressureRule::look(const TargetReport& target, const Pass& now) {
  if (!is_large(target, now)) return {};
  return find_node_pressure(*now.machine, target.sample.placement, now.numa);
}

void MigrationStormRule::Meter::update(std::optional<std::uint64_t> count, Seconds elapsed, double speedup,
                                       double storm_per_second) {
  const auto moved = count && count_ ? static_cast<double>(minus_or_zero(*count, *count_)) : 0.0;
  count_ = count;
  const Seconds real = elapsed / speedup;
  if (real <= Seconds{0}) return;
  const double weight = 1 - std::exp(-std::min(elapsed / kMigrationMemory, real / kLeastRealMigrationMemory));
  per_second_ += weight * (moved / real.count() - per_second_);
  moved_in_burst_ = per_second_ >= storm_per_second / 4 ? moved_in_burst_ + moved : 0;
}

std::optional<FindingFigures> MigrationStormRule::look(const TargetReport& target, const Pass& now) {
  const auto& sample = target.sample;
  const auto elapsed = now.time - std::exchange(last_look_, now.time).value_or(now.time);
  pages_.update(sample.traced.pages_migrated, elapsed, now.speedup, now.numa.storm_pages_per_second);
  tasks_.update(sample.traced.tasks_migrated, elapsed, now.speedup, now.numa.storm_tasks_per_second);
  const auto page_size = static_cast<double>(now.machine->page_size);
  const double pages = static_cast<double>(anon_bytes(sample.placement)) / page_size;
  const double threads = sample.tasks ? static_cast<double>(sample.tasks->threads) : 0;
  const bool storms = pages_.is_storm(now.numa.storm_pages_per_second, pages) ||
                      tasks_.is_storm(now.numa.storm_tasks_per_second, threads);
  if (!storms || !is_large(target, now)) return {};
  return MigrationRates{pages_.per_second() * page_size, tasks_.per_second()};
}

}  // namespace memscout::analysis
