#include "agent/analysis/numa/numa_target.h"

#include <algorithm>
#include <cmath>

namespace memscout::analysis {
namespace {

constexpr Seconds kPlacementMemory{60};
/// Code and libraries come to less.
constexpr Bytes kLeastMappedFiles = 128 * kMiB;

std::optional<Apartness> apartness_of(const NumaNodes& nodes, const NodeShares& memory, const NodeShares& cpu,
                                      const std::vector<int>& cpu_nodes) {
  if (memory.empty()) return std::nullopt;
  if (!cpu.empty()) return apartness(nodes, memory, cpu);
  // Without CPU times, only a cpuset that leaves out some node says where the threads are.
  const auto with_cpus = std::ranges::count_if(nodes, [](const auto& node) { return !node.second.cpus.empty(); });
  if (cpu_nodes.empty() || (with_cpus > 1 && std::ssize(cpu_nodes) == with_cpus)) return std::nullopt;
  return least_apartness(nodes, memory, cpu_nodes);
}

}  // namespace

void PlacementMeter::follow_threads(const Placement& placement, const std::vector<int>& cpu_nodes, Seconds elapsed) {
  if (!cpu_nodes.empty()) {
    std::erase_if(cpu_weights_, [&](const auto& entry) { return !std::ranges::binary_search(cpu_nodes, entry.first); });
  }
  const double added = placement.total_cpu_time().count();
  if (added <= 0) return;  // a target that sleeps is still where it last ran

  double kept = 0;
  for (auto& [node, weight] : cpu_weights_) {
    weight *= std::exp(-std::min(elapsed / kPlacementMemory, 10.0));
    kept += weight;
  }
  // A busy pass weighs more than a quiet one, but not in proportion: else one burst elsewhere, such as a backup, would
  // outweigh a quiet target's own threads for long enough to be raised.
  const double pass_weight = std::sqrt(added);
  for (const auto& [node, time] : placement.cpu_time) cpu_weights_[node] += pass_weight * time.count() / added;
  std::erase_if(cpu_weights_, [&](const auto& entry) { return entry.second < (kept + pass_weight) * 1e-4; });
  const double interleaving = placement.interleaving_cpu_time.value_or(Seconds{0}).count() / added;
  interleaving_share_ = (interleaving_share_ * kept + interleaving * pass_weight) / (kept + pass_weight);
}

std::optional<double> PlacementMeter::follow_accesses(const Placement& placement, Seconds elapsed) {
  constexpr double kLeastSampledShare = 0.5;  // of its CPU time; the threads that do less do not speak for it
  const double kept = std::exp(-elapsed / kPlacementMemory);
  cpu_time_ = cpu_time_ * kept + placement.total_cpu_time();
  accesses_ = {accesses_.cpu_time * kept + placement.accesses.cpu_time, accesses_.far * kept + placement.accesses.far};
  if (accesses_.cpu_time <= kLeastSampledShare * cpu_time_) return std::nullopt;
  return accesses_.far / accesses_.cpu_time;
}

TargetNuma PlacementMeter::measure(const NumaSample& machine, const TargetSample& target, Seconds elapsed) {
  const auto& placement = target.placement;
  TargetNuma result{.name = target.identity.name, .memory = placement.memory};
  if (machine.nodes.size() < 2) {
    if (!machine.nodes.empty() && !placement.memory.empty()) result.remote_ratio = 0;
    return result;
  }

  const auto cpu_nodes = usable_cpu_nodes(machine.nodes, placement);
  follow_threads(placement, cpu_nodes, elapsed);
  result.cpu_share = to_shares(cpu_weights_);
  const auto apartness_by = [&](auto type) {
    return apartness_of(machine.nodes, memory_shares(machine.nodes, placement, type), result.cpu_share, cpu_nodes);
  };
  result.apart = apartness_by(&NodeBytes::own);
  result.access_remote_ratio = follow_accesses(placement, elapsed);
  if (result.apart) result.remote_ratio = std::max(result.apart->weighted, result.access_remote_ratio.value_or(0));
  if (const auto cache = apartness_by(&NodeBytes::cache)) result.file_remote_ratio = cache->weighted;
  result.devices = placement.devices;
  if (target.processes && target.processes->mapped_files >= kLeastMappedFiles)
    result.mapped_files = target.processes->mapped_files;
  result.pinned = is_pinned(machine.nodes, placement);
  result.interleaved = interleaving_share_ > 0.5;

  return result;
}

}  // namespace memscout::analysis
