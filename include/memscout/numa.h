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
  Bytes min_size = 64 * kMiB;             ///< Targets with less memory of their own are not judged.
  Seconds lasts{300};                     ///< How long a condition holds before it is raised. It clears in a fifth.
  double remote_ratio = 0.6;              ///< `remote`: the share that is away. Half that if its CPUs are pinned.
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

  /// What can be allocated there before the kernel starts to reclaim, or turns to another node. Its watermarks lie at
  /// up to twice its reserve, and it keeps a little more of the low zones for drivers.
  [[nodiscard]] Bytes spare() const { return minus_or_zero(free, 2 * kernel_reserve + capacity() / 50); }
  [[nodiscard]] Bytes free_huge_pages() const {
    Bytes sum = 0;
    for (const auto& [name, pool] : huge_pages) sum += pool.free;
    return sum;
  }
};

using NumaNodes = std::map<int, NumaNode>;

struct NumaSample {
  NumaNodes nodes;    ///< Empty on a kernel without NUMA, or if any could not be read.
  std::string error;  ///< Why, in the second case.
  Bytes page_size = 4 * kKiB;
  bool balancing = false;     ///< kernel.numa_balancing moves pages toward their threads.
  bool zone_reclaim = false;  ///< vm.zone_reclaim_mode is set.
  CheckpointFile<MemoryCheckpoint> memory_checkpoint;
  CheckpointFile<CpuCheckpoint> cpu_checkpoint;
};

enum class NumaReason { remote, outside_promise, node_pressure, migration_storm, node_thrashing, far_device };
constexpr auto names_of(NumaReason /*any*/) {
  return std::to_array<std::string_view>(
      {"remote", "outside_promise", "node_pressure", "migration_storm", "node_thrashing", "far_device"});
}

/// How a container differs from the kubelet's checkpoints. Only what disagrees is set.
struct BrokenPromise {
  std::vector<int> promised_nodes;
  std::optional<std::vector<int>> allowed_nodes;
  std::optional<Bytes> outside_bytes;  ///< Its own memory on other nodes.
  std::vector<int> promised_cpus;
  bool shared_pool = false;  ///< Those CPUs are the shared pool, not its own.
  std::optional<std::vector<int>> allowed_cpus;
};

/// The target that takes up most of some full nodes.
struct NodeFiller {
  std::string target;  ///< It may be the one that suffers.
  Bytes own = 0;
  Bytes cache = 0;
};

struct NodePressure {
  std::vector<int> nodes;
  Room room;
  Bytes available_elsewhere = 0;
  std::optional<NodeFiller> filler;
};

struct MigrationRates {
  double bytes_per_second = 0;
  double tasks_per_second = 0;
  /// Set where balancing keeps scanning and moves next to nothing.
  std::optional<double> futile_faults_per_second;
  std::optional<double> cost_ratio;  ///< The share of its own CPU time that those faults take.
};

/// How far a target's memory is from its threads.
struct Apartness {
  double ratio = 0;     ///< The share that is on another node, however near.
  int distance = 0;     ///< Of that share, on average, by the firmware's scale on which local is 10.
  double weighted = 0;  ///< The same share, in which only another socket counts in full.
};

/// Why memory is remote, which decides what helps.
enum class RemoteCause {
  unpinned,       ///< Nothing ties its threads to its memory.
  confined,       ///< A cpuset or a bind policy keeps its memory off the nodes where it runs.
  interleaved,    ///< An interleave policy does.
  home_full,      ///< The nodes where it runs have no room for it.
  home_cached,    ///< They would have, but for page cache.
  no_huge_pages,  ///< Their pools have too few.
  left_behind,    ///< There is room now, but pages stay where they were first touched.
  crossed,        ///< The amounts match, but each thread uses another node's part.
};
constexpr auto names_of(RemoteCause /*any*/) {
  return std::to_array<std::string_view>(
      {"unpinned", "confined", "interleaved", "home_full", "home_cached", "no_huge_pages", "left_behind", "crossed"});
}

struct RemoteMemory {
  Apartness apart;                ///< Of its accesses, where they are `crossed`.
  std::vector<int> memory_nodes;  ///< Those that hold more than their share of the CPU time.
  std::vector<int> cpu_nodes;     ///< Those that hold less.
  RemoteCause cause = RemoteCause::unpinned;
  bool on_tier = false;              ///< No node of `memory_nodes` has CPUs.
  std::optional<NodeFiller> filler;  ///< Of `cpu_nodes`, if they are full.
  std::vector<int> pids;             ///< Of the processes that hold its anonymous memory.
};

/// It keeps reading back its files on full nodes, while another has room.
struct NodeThrashing {
  std::vector<int> nodes;
  bool by_zone_reclaim = false;  ///< Otherwise it is bound there.
  double refault_bytes_per_second = 0;
  std::optional<double> reclaim_ratio;  ///< Seconds in each second that its threads spend in reclaim.
  Bytes spare_elsewhere = 0;
  std::optional<NodeFiller> filler;
};

struct FarDevices {
  std::vector<Device> devices;
  std::vector<int> pinned_to;  ///< The nodes of its CPUs, or else of its memory.
  int distance = 0;            ///< To the farthest of them.
};

/// An allocation of this target found its NUMA nodes full, and the kernel killed a process of another.
struct CausedKill {
  std::string victim;
  WallTime time{};
  std::vector<int> nodes;

  [[nodiscard]] bool is_recent(WallTime now) const { return now - time < std::chrono::hours(1); }
};

/// A finding as the first release serves it: in words, without its evidence.
struct WordedFinding {
  std::string verdict;
  std::string remedy;
};

struct TargetNuma {
  std::string name;
  std::map<int, NodeBytes> memory;
  std::map<int, double> cpu_share;     ///< Where it ran lately; empty if unknown.
  std::optional<double> remote_ratio;  ///< Of its own memory weighted by distance, or of its accesses if that is more.
  std::optional<double> file_remote_ratio;    ///< Of page cache, which raises nothing.
  std::optional<Apartness> apart;             ///< Of its own memory.
  std::optional<double> access_remote_ratio;  ///< The share of its sampled accesses that go to another socket.
  std::vector<Device> devices;
  std::optional<Bytes> mapped_files;  ///< Set where they are large, since another cgroup may be charged for them.
  std::optional<CausedKill> caused_kill;
  bool pinned = false;  ///< A cpuset or a memory policy keeps it off some node.
  bool interleaved = false;
  std::optional<Bytes> skew_bytes;  ///< Set for the targets most responsible for a flagged skew.

  // The findings that have lasted, each with its latest evidence.
  std::optional<RemoteMemory> remote;
  std::optional<BrokenPromise> outside_promise;
  std::optional<NodePressure> node_pressure;
  std::optional<MigrationRates> migration_storm;
  std::optional<NodeThrashing> node_thrashing;
  std::optional<FarDevices> far_device;
  std::map<NumaReason, WordedFinding> worded;  ///< In their place, if this was read from an older agent.

  [[nodiscard]] std::vector<NumaReason> reasons() const {
    std::vector<NumaReason> result;
    if (remote) result.push_back(NumaReason::remote);
    if (outside_promise) result.push_back(NumaReason::outside_promise);
    if (node_pressure) result.push_back(NumaReason::node_pressure);
    if (migration_storm) result.push_back(NumaReason::migration_storm);
    if (node_thrashing) result.push_back(NumaReason::node_thrashing);
    if (far_device) result.push_back(NumaReason::far_device);
    for (const auto& [reason, words] : worded) result.push_back(reason);
    return result;
  }

  /// The nodes where it has run lately.
  [[nodiscard]] std::vector<int> runs_on() const {
    constexpr double kLeastShare = 0.02;  // less is a stray wake-up
    std::vector<int> nodes;
    for (const auto& [node, share] : cpu_share) {
      if (share >= kLeastShare) nodes.push_back(node);
    }
    return nodes;
  }

  /// What it has on some nodes together.
  [[nodiscard]] NodeBytes memory_on(const std::vector<int>& nodes) const {
    NodeBytes sum;
    for (const auto& [node, bytes] : memory) {
      if (std::ranges::count(nodes, node) == 0) continue;
      sum = {sum.anon + bytes.anon, sum.file + bytes.file, sum.shmem + bytes.shmem, sum.huge_pages + bytes.huge_pages};
    }
    return sum;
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
