#pragma once

// The machine's NUMA nodes as one pass read them, and the verdicts on them and on each target's placement.

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "memscout/kubelet.h"
#include "memscout/oom.h"
#include "memscout/sample.h"

namespace memscout {

struct NumaSettings {
  Bytes min_size = 64 * kMiB;             ///< Targets with less anonymous memory are not judged.
  Seconds lasts{300};                     ///< How long a condition holds before it is raised. It clears in a fifth.
  double remote_ratio = 0.6;              ///< `remote`: the share of anonymous memory that is away.
  double full_ratio = 0.9;                ///< `node_pressure`: the share of its nodes that is in use.
  double skew_ratio = 0.5;                ///< The fullest node's share in use, less the emptiest's.
  double storm_pages_per_second = 1'000;  ///< `migration_storm`, like the next. In real seconds.
  double storm_tasks_per_second = 5;
};

struct HugePagePool {
  Bytes total = 0;
  Bytes free = 0;
};

struct NumaNode {
  std::vector<int> cpus;
  std::map<int, int> distances;  ///< To each node; 10 is local. Empty where the firmware does not say.
  Bytes total = 0;               ///< With huge pages. 0 on a node without memory.
  Bytes free = 0;
  Bytes reclaimable = 0;                           ///< Page cache, dentries and inodes.
  Bytes kernel_reserve = 0;                        ///< The part of `free` that no workload can have.
  std::map<std::string, HugePagePool> huge_pages;  ///< By the kubelet's name, such as "hugepages-2Mi".

  [[nodiscard]] Bytes huge_page_bytes() const {
    Bytes sum = 0;
    for (const auto& [name, pool] : huge_pages) sum += pool.total;
    return sum;
  }
  /// What ordinary allocations share.
  [[nodiscard]] Bytes capacity() const { return minus_or_zero(total, huge_page_bytes()); }
  [[nodiscard]] Bytes used() const { return minus_or_zero(capacity(), free + reclaimable); }
  [[nodiscard]] Bytes available() const { return minus_or_zero(free + reclaimable, kernel_reserve); }
};

using NumaNodes = std::map<int, NumaNode>;

struct NumaSample {
  NumaNodes nodes;    ///< Empty on a kernel without NUMA, or if any could not be read.
  std::string error;  ///< Why, in the second case.
  Bytes page_size = 4 * kKiB;
  CheckpointFile<MemoryCheckpoint> memory_checkpoint;
  CheckpointFile<CpuCheckpoint> cpu_checkpoint;
};

enum class NumaReason { remote, outside_promise, node_pressure, migration_storm };
constexpr auto names_of(NumaReason /*any*/) {
  return std::to_array<std::string_view>({"remote", "outside_promise", "node_pressure", "migration_storm"});
}

/// How a container differs from the kubelet's checkpoints. Only what disagrees is set.
struct BrokenPromise {
  std::vector<int> promised_nodes;
  std::optional<std::vector<int>> allowed_nodes;
  std::optional<Bytes> outside_bytes;  ///< Anonymous memory on other nodes.
  std::vector<int> promised_cpus;
  bool shared_pool = false;  ///< Those CPUs are the shared pool, not its own.
  std::optional<std::vector<int>> allowed_cpus;
};

struct NodePressure {
  std::vector<int> nodes;
  Room room;
  Bytes available_elsewhere = 0;
};

struct MigrationRates {
  double bytes_per_second = 0;
  double tasks_per_second = 0;
};

struct RemoteMemory {
  double ratio = 0;
  std::vector<int> memory_nodes;  ///< Those that hold more than their share of the CPU time.
  std::vector<int> cpu_nodes;     ///< Those that hold less.
  bool memory_confined = false;   ///< A cpuset or a policy keeps its memory off `cpu_nodes`.
};

/// A finding as the first release serves it: in words, without its evidence.
struct WordedFinding {
  std::string verdict;
  std::string remedy;
};

struct TargetNuma {
  std::string name;
  std::map<int, NodeBytes> memory;
  std::map<int, double> cpu_share;          ///< Where it ran lately; empty if unknown.
  std::optional<double> remote_ratio;       ///< Of anonymous memory, weighted by distance.
  std::optional<double> file_remote_ratio;  ///< The same for page cache, which raises nothing.
  bool pinned = false;                      ///< A cpuset or a memory policy keeps it off some node.
  bool interleaved = false;
  std::optional<Bytes> skew_bytes;  ///< Set for the targets most responsible for a flagged skew.

  // The findings that have lasted, each with its latest evidence.
  std::optional<RemoteMemory> remote;
  std::optional<BrokenPromise> outside_promise;
  std::optional<NodePressure> node_pressure;
  std::optional<MigrationRates> migration_storm;
  std::map<NumaReason, WordedFinding> worded;  ///< In their place, if this was read from an older agent.

  [[nodiscard]] std::vector<NumaReason> reasons() const {
    std::vector<NumaReason> result;
    if (remote) result.push_back(NumaReason::remote);
    if (outside_promise) result.push_back(NumaReason::outside_promise);
    if (node_pressure) result.push_back(NumaReason::node_pressure);
    if (migration_storm) result.push_back(NumaReason::migration_storm);
    for (const auto& [reason, words] : worded) result.push_back(reason);
    return result;
  }
};

struct SkewShare {
  std::string target;
  Bytes bytes = 0;  ///< What it holds on the fullest node beyond what it holds on the emptiest.
};

struct Skew {
  double ratio = 0;
  bool flagged = false;
  int fullest = 0;
  int emptiest = 0;
  std::vector<SkewShare> responsible;  ///< Largest first.
};

struct MachineNuma {
  NumaSample sample;
  std::optional<Skew> skew;                  ///< Absent with fewer than two nodes to compare.
  std::optional<RestartPrediction> restart;  ///< Absent unless the checkpoint was read or is known to be missing.
  std::vector<TargetNuma> targets;           ///< One for each sample that was judged, in the same order.
  std::vector<OomKill> local_oom_kills;      ///< Recent kills for want of memory on some nodes only.
};

}  // namespace memscout
