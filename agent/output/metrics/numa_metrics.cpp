#include "agent/output/metrics/numa_metrics.h"

#include "agent/base/text.h"

namespace memscout::output {
namespace {

constexpr Metric kNumaRemoteRatio{
    "numa_remote_ratio",
    "Share of its own memory away from its threads, weighted by distance; or of its accesses, if that is more."};
constexpr Metric kNumaAwayRatio{"numa_away_ratio",
                                "While it is imbalanced, the plain share that is on other nodes, however near."};
constexpr Metric kNumaImbalanced{"numa_imbalanced", "1 while it has the finding remote."};
constexpr Metric kNumaFinding{"numa_finding_info", "A NUMA finding that has lasted."};
constexpr Metric kNumaSkewBytes{"numa_skew_bytes",
                                "Its own memory on the fullest NUMA node less that on the emptiest, for the targets "
                                "most responsible while the machine is skewed."};
constexpr Metric kNumaNodeMemory{"numa_node_memory_bytes", "A NUMA node's memory. The types add up to its size."};
constexpr Metric kNumaNodeHugePages{"numa_node_huge_pages_bytes", "A NUMA node's pool of huge pages."};
constexpr Metric kNumaSkewRatio{"numa_skew_ratio", "Share in use of the fullest NUMA node less that of the emptiest."};
constexpr Metric kNumaSkewed{"numa_skewed", "1 while one NUMA node stays much fuller than another."};
constexpr Metric kKubeletFree{"kubelet_free_bytes", "What the kubelet's memory manager has yet to promise to pods."};
constexpr Metric kKubeletBlocked{"kubelet_restart_blocked",
                                 "1 if such a kubelet would, or might, refuse the memory manager's checkpoint."};
constexpr Metric kKubeletRestart{"kubelet_restart_info", "What such a kubelet would do if it started now."};
constexpr Metric kKubeletReadable{"kubelet_checkpoint_readable", "0 if the checkpoint is unreadable or malformed."};

void add_node_metrics(Families& families, int id, const NumaNode& node) {
  const auto number = std::to_string(id);
  for (const auto& [type, bytes] : {std::pair{"used", node.used()},
                                    {"free", node.free},
                                    {"reclaimable", node.reclaimable},
                                    {"huge_pages", node.huge_page_bytes()}}) {
    families.add(kNumaNodeMemory, {{"numa_node", number}, {"type", type}}, static_cast<double>(bytes));
  }
  for (const auto& [resource, pool] : node.huge_pages) {
    if (pool.total == 0) continue;
    for (const auto& [type, bytes] : {std::pair{"used", minus_or_zero(pool.total, pool.free)}, {"free", pool.free}}) {
      families.add(kNumaNodeHugePages, {{"numa_node", number}, {"resource", resource}, {"type", type}},
                   static_cast<double>(bytes));
    }
  }
}

void add_kubelet_metrics(Families& families, const MachineNuma& machine) {
  const auto& memory = machine.sample.memory_checkpoint;
  for (const auto& [name, state] :
       {std::pair{"memory_manager", memory.state}, {"cpu_manager", machine.sample.cpu_checkpoint.state}}) {
    if (state == CheckpointState::not_visible || state == CheckpointState::missing) continue;
    families.add(kKubeletReadable, {{"checkpoint", name}}, state == CheckpointState::read ? 1 : 0);
  }
  if (!machine.restart) return;
  for (const auto& [kubelet, outcome] :
       {std::pair{"before_1_32", machine.restart->before_1_32}, {"since_1_32", machine.restart->since_1_32}}) {
    families.add(kKubeletBlocked, {{"kubelet", kubelet}}, outcome == RestartOutcome::ok ? 0 : 1);
    families.add(kKubeletRestart, {{"kubelet", kubelet}, {"outcome", name_of(outcome)}}, 1);
  }
  if (!memory.content) return;
  for (const auto& [id, node] : memory.content->nodes) {
    for (const auto& [resource, account] : node.resources) {
      if (account.total == 0) continue;
      families.add(kKubeletFree, {{"numa_node", std::to_string(id)}, {"resource", printable(resource)}},
                   static_cast<double>(account.free));
    }
  }
}

}  // namespace

void add_numa_metrics(Families& families, const TargetIdentity& identity, const TargetNuma& target,
                      MetricsLevel level) {
  if (level == MetricsLevel::full) families.add(kNumaRemoteRatio, identity, {}, target.remote_ratio);
  if (target.remote) families.add(kNumaAwayRatio, identity, {}, std::optional(target.remote->apart.ratio));
  if (!target.memory.empty() || target.remote) families.add(kNumaImbalanced, identity, {}, target.remote ? 1.0 : 0.0);
  for (const auto reason : target.reasons()) {
    families.add(kNumaFinding, identity, {{"reason", name_of(reason)}, {"pinned", target.pinned ? "true" : "false"}},
                 1.0);
  }
  families.add(kNumaSkewBytes, identity, {}, target.skew_bytes);
}

void add_numa_metrics(Families& families, const MachineNuma& machine) {
  for (const auto& [id, node] : machine.sample.nodes) add_node_metrics(families, id, node);
  if (machine.skew) {
    families.add(kNumaSkewRatio, {}, machine.skew->ratio);
    families.add(kNumaSkewed, {}, machine.skew->flagged ? 1 : 0);
  }
  add_kubelet_metrics(families, machine);
}

}  // namespace memscout::output
