#pragma once

// What one pass read about one target, before any judgement. A reading that could not be had is absent, never 0.

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "memscout/accounts.h"
#include "memscout/cpu_activity.h"
#include "memscout/names.h"
#include "memscout/processes.h"
#include "memscout/strain.h"
#include "memscout/units.h"

namespace memscout {

/// The inode of a cgroup's directory, in the hierarchy that has the memory controller.
using CgroupId = std::uint64_t;

struct PodContainer {
  std::string pod_namespace;
  std::string pod;
  std::string container;
};

struct TargetIdentity {
  std::string name;      ///< The `target` label: unique among live targets, and kept by a restarted container.
  std::string kind;      ///< k8s_container, container, systemd, nomad, lxc, talos or cgroup.
  std::string workload;  ///< Survives restarts and redeploys. Replicas on one node share it.
  std::string cgroup;    ///< Path from the root of the hierarchy.
  CgroupId id = 0;       ///< Changes when the target is restarted in a new cgroup.
  std::string pod_uid;   ///< Empty outside Kubernetes.
  std::optional<PodContainer> pod;
};

/// Memory by type. The types never overlap.
struct MemoryUse {
  Bytes anon = 0;               ///< Private and locked pages, less those given up with MADV_FREE.
  Bytes shmem = 0;              ///< tmpfs, memfd and shared mappings.
  std::optional<Bytes> kernel;  ///< What the kernel cannot reclaim: slab, stacks, page tables, sockets.
  std::optional<Bytes> swap;
  Bytes cache = 0;                     ///< All that reclaim can drop: page cache, dentries, lazily freed pages.
  std::optional<Bytes> kernel_stacks;  ///< The part of `kernel` that is threads' stacks.
  std::optional<Bytes> kernel_pooled;  ///< The part of `kernel` that is slab, per-CPU or vmalloc memory.
  Bytes unitemised = 0;  ///< Charged under no type: reserved huge pages, and on cgroup v1 all kernel memory.

  [[nodiscard]] Bytes held() const { return anon + shmem + kernel.value_or(0) + swap.value_or(0); }
};

/// What a growing target runs into.
enum class Bound {
  container,
  pod,
  node,
  numa_node,
  pids,
  high,
  eviction,
  heap,
  metaspace,
  direct_memory,
  descriptors,
  mappings,
  mounts,
  tmpfs,
  huge_pages
};
constexpr auto names_of(Bound /*any*/) {
  return std::to_array<std::string_view>({"container", "pod", "node", "numa_node", "pids", "high", "eviction", "heap",
                                          "metaspace", "direct_memory", "descriptors", "mappings", "mounts", "tmpfs",
                                          "huge_pages"});
}

/// How much more the target can hold before it meets a bound, in its resource's unit. What other members of a
/// shared bound hold is already taken off, and cache that would be reclaimed is not.
struct Room {
  Bound bound = Bound::node;
  std::uint64_t left = 0;
  std::uint64_t limit = 0;  ///< The size of the bound itself.
};

/// The kernel's own counts.
struct PageFaults {
  std::uint64_t minor = 0;
  std::uint64_t major = 0;

  [[nodiscard]] std::uint64_t total() const { return minor + major; }
};

/// What a target has on one NUMA node.
struct NodeBytes {
  Bytes anon = 0;        ///< On cgroup v1, with shared memory.
  Bytes file = 0;        ///< On cgroup v2, with shared memory.
  Bytes shmem = 0;       ///< That part of `file`.
  Bytes huge_pages = 0;  ///< From the reserved pools (hugetlb), which are in no other type.

  /// What its placement is judged by. Page cache lies wherever its first reader ran, and is left out.
  [[nodiscard]] Bytes own() const { return anon + shmem + huge_pages; }
  [[nodiscard]] Bytes cache() const { return minus_or_zero(file, shmem); }
};

/// A PCI device that a target drives itself.
struct Device {
  std::string address;  ///< "0000:3b:00.0".
  std::string kind;     ///< "GPU", "network card".
  int node = 0;

  bool operator==(const Device&) const = default;
};

struct TaskCounts {
  std::uint64_t threads = 0;  ///< Live ones; zombies are apart.
  std::optional<std::uint64_t> processes;
  std::optional<std::uint64_t> idle;  ///< Threads that have not run for minutes.
  std::optional<std::uint64_t> zombies;
};

struct Allocated {
  Bytes local = 0;
  Bytes remote = 0;
};

/// Counted in BPF since the cgroup's birth or the agent's start. They never go down.
struct TracedCounts {
  std::optional<Allocated> allocated;
  std::optional<std::uint64_t> user_faults;
  std::optional<std::uint64_t> threads_started;
  std::optional<std::uint64_t> threads_exited;
  std::optional<std::uint64_t> threads_by_long_lived;  ///< Those that a long-lived process added to itself.
  std::optional<std::uint64_t> forks_by_long_lived;
  std::optional<Seconds> short_lived_user;  ///< The CPU time of the processes that have ended young, like the next.
  std::optional<Seconds> short_lived_kernel;
  std::optional<std::uint64_t> pages_migrated;  ///< By automatic NUMA balancing, like the next two.
  std::optional<std::uint64_t> tasks_migrated;
  std::optional<std::uint64_t> hint_faults;
  std::optional<StallTimes> stalls;
};

/// Automatic NUMA balancing makes some of a thread's accesses fault, and so knows which nodes' pages it uses. Each
/// thread's CPU time is divided in the proportion of those faults.
struct SampledAccesses {
  Seconds cpu_time{};  ///< Of the threads that have had enough such faults.
  Seconds far{};       ///< The part of it that went with pages of another socket.
};

/// Where a target's memory is, where it runs, and where it may.
struct Placement {
  std::map<int, NodeBytes> memory;  ///< By NUMA node; empty where the kernel does not say.
  std::map<int, Seconds> cpu_time;  ///< Real CPU time since the previous pass, by NUMA node; empty if none or unknown.
  std::optional<Seconds> interleaving_cpu_time;   ///< The part of it spent by tasks under an interleave policy.
  std::vector<int> bound_nodes;                   ///< The nodes of its tasks' MPOL_BIND policy, if all tasks have one.
  std::optional<std::vector<int>> allowed_nodes;  ///< Effective cpuset.mems.
  std::optional<std::vector<int>> allowed_cpus;   ///< Effective cpuset.cpus.
  SampledAccesses accesses;                       ///< Since the previous pass.
  std::vector<Device> devices;                    ///< Looked for only if it is pinned.

  [[nodiscard]] Seconds total_cpu_time() const {
    Seconds sum{};
    for (const auto& [node, time] : cpu_time) sum += time;
    return sum;
  }
};

struct RuntimeHeap;

struct TargetSample {
  TargetIdentity identity;
  std::optional<MemoryUse> memory;
  std::optional<Bytes> limit;  ///< The tightest of its own and its ancestors' limits.
  std::vector<Room> rooms;     ///< One for each bound that applies.
  std::optional<PageFaults> faults;
  std::optional<TaskCounts> tasks;
  std::optional<Bytes> heap;  ///< What a runtime's own heap holds after its collections.
  std::shared_ptr<const RuntimeHeap> runtime_heap;
  std::optional<ProcessTable> processes;                 ///< Absent if it has none, or they cannot be seen.
  std::shared_ptr<const SharedMemoryUse> shared_memory;  ///< Looked at only where there is much of it.
  std::shared_ptr<const StockServer> server;
  std::optional<std::uint64_t> descriptors;  ///< Of the process that is nearest to its limit, like the next.
  std::optional<std::uint64_t> mappings;
  std::optional<std::uint64_t> mounts;
  TracedCounts traced;
  Placement placement;
  std::optional<std::uint64_t> oom_kills;  ///< Under this target's name, across restarts.
  Strain strain;
  std::optional<HugePages> huge_pages;
  std::optional<Bytes> hugetlb;  ///< Huge pages that it has taken from the pools, or reserved. Absent until it has any.
  std::shared_ptr<const CpuActivity> activity;  ///< Read only while its counts give a reason to.
  bool ran_out = false;  ///< Since the last pass, a leak has ended its instance in another way than by an OOM kill.

  /// Its cgroup is there, with nothing in it.
  [[nodiscard]] bool vacant() const { return tasks && tasks->threads == 0 && tasks->zombies.value_or(0) == 0; }
};

}  // namespace memscout
