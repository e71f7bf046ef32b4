#include "agent/analysis/numa/numa_target.h"

#include <algorithm>
#include <cmath>

#include "agent/analysis/kubelet/promise.h"

namespace memscout::analysis {
namespace {

constexpr Seconds kPlacementMemory{60};
/// Balancing moves pages in bursts some seconds apart, at the kernel's pace whatever `--speedup` says.
constexpr Seconds kLeastRealMigrationMemory{10};

double share_on(const NodeShares& shares, int node) { return shares.contains(node) ? shares.at(node) : 0; }

std::optional<double> remote_ratio_of(const NumaNodes& nodes, const NodeShares& memory, const NodeShares& cpu,
                                      const std::vector<int>& cpu_nodes) {
  if (memory.empty()) return std::nullopt;
  if (!cpu.empty()) return remote_share(nodes, memory, cpu);
  // Without CPU times, only a cpuset that leaves out some node says where the threads are.
  const auto with_cpus = std::ranges::count_if(nodes, [](const auto& node) { return !node.second.cpus.empty(); });
  if (cpu_nodes.empty() || (with_cpus > 1 && std::ssize(cpu_nodes) == with_cpus)) return std::nullopt;
  return least_remote_share(nodes, memory, cpu_nodes);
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

void MigrationMeter::update(std::optional<std::uint64_t> count, NumaStep step, double storm_per_second) {
  const auto moved = count && count_ ? static_cast<double>(minus_or_zero(*count, *count_)) : 0.0;
  count_ = count;
  if (step.real <= Seconds{0}) return;
  const double weight = 1 - std::exp(-std::min(step.elapsed / kPlacementMemory, step.real / kLeastRealMigrationMemory));
  per_second_ += weight * (moved / step.real.count() - per_second_);
  moved_in_burst_ = per_second_ >= storm_per_second / 4 ? moved_in_burst_ + moved : 0;
}

void TargetNumaJudge::follow_threads(const Placement& placement, const std::vector<int>& cpu_nodes, Seconds elapsed) {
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

std::optional<MigrationRates> TargetNumaJudge::find_storm(const NumaSample& machine, const TargetSample& target,
                                                          NumaStep step, const NumaSettings& settings) {
  pages_.update(target.traced.pages_migrated, step, settings.storm_pages_per_second);
  tasks_.update(target.traced.tasks_migrated, step, settings.storm_tasks_per_second);
  const auto page_size = static_cast<double>(machine.page_size);
  const double pages = static_cast<double>(anon_bytes(target.placement)) / page_size;
  const double threads = target.tasks ? static_cast<double>(target.tasks->threads) : 0;
  if (!pages_.is_storm(settings.storm_pages_per_second, pages) &&
      !tasks_.is_storm(settings.storm_tasks_per_second, threads)) {
    return std::nullopt;
  }
  return MigrationRates{pages_.per_second() * page_size, tasks_.per_second()};
}

TargetNuma TargetNumaJudge::judge(const NumaSample& machine, const TargetSample& target, NumaStep step,
                                  const NumaSettings& settings) {
  const auto& placement = target.placement;
  TargetNuma result{.name = target.identity.name, .memory = placement.memory};
  if (machine.nodes.size() < 2) {
    if (!machine.nodes.empty() && !placement.memory.empty()) result.remote_ratio = 0;
    return result;
  }

  const auto cpu_nodes = usable_cpu_nodes(machine.nodes, placement);
  const auto memory_nodes = usable_memory_nodes(machine.nodes, placement);
  const auto anon = memory_shares(placement, &NodeBytes::anon);
  follow_threads(placement, cpu_nodes, step.elapsed);
  result.cpu_share = to_shares(cpu_weights_);
  result.remote_ratio = remote_ratio_of(machine.nodes, anon, result.cpu_share, cpu_nodes);
  result.file_remote_ratio =
      remote_ratio_of(machine.nodes, memory_shares(placement, &NodeBytes::file), result.cpu_share, cpu_nodes);
  result.pinned = is_pinned(machine.nodes, placement);
  result.interleaved = interleaving_share_ > 0.5;

  const bool large = anon_bytes(placement) >= settings.min_size;
  // Spread over all that it may use is harmless only if it runs there too.
  const auto& runs = result.cpu_share;
  const bool runs_among_memory = std::ranges::any_of(memory_nodes, [&](int node) {
    return runs.empty() ? std::ranges::binary_search(cpu_nodes, node) : runs.contains(node);
  });
  const bool spread = result.interleaved || (runs_among_memory && is_spread_evenly(anon, memory_nodes));
  std::optional<RemoteMemory> remote;
  if (large && !spread && result.remote_ratio >= settings.remote_ratio) {
    remote = describe_remote(*result.remote_ratio, anon, result.cpu_share, cpu_nodes, memory_nodes);
  }
  const auto storm = find_storm(machine, target, step, settings);
  const auto pressure = large ? find_node_pressure(machine, placement, settings) : std::nullopt;

  result.remote = remote_.update(std::move(remote), step.elapsed, settings.lasts);
  result.outside_promise =
      outside_promise_.update(find_broken_promise(machine, target, settings), step.elapsed, settings.lasts);
  result.node_pressure = node_pressure_.update(pressure, step.elapsed, settings.lasts);
  result.migration_storm = migration_storm_.update(large ? storm : std::nullopt, step.elapsed, settings.lasts);
  return result;
}

}  // namespace memscout::analysis
