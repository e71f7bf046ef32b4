#pragma once

// What the BPF programs saw, and how they are doing.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "memscout/oom.h"
#include "memscout/sample.h"

namespace memscout {

/// For each live cgroup, the cgroup that it counts towards: itself, or the container or unit that it is part of.
using CgroupOwners = std::unordered_map<CgroupId, CgroupId>;

/// The kernel's own count of page faults, by owner.
using FaultCounts = std::unordered_map<CgroupId, std::uint64_t>;

/// One owner's tasks, as the task iterator found them.
struct TaskSurvey {
  TaskCounts counts;
  std::map<int, Seconds> cpu_time;  ///< Since the previous pass, by NUMA node. Empty if no task ran.
  Seconds interleaving_cpu_time{};
  std::vector<int> bound_nodes;
  SampledAccesses accesses;
};
using TaskSurveys = std::unordered_map<CgroupId, TaskSurvey>;

/// What the task iterator must know of the machine.
struct CpuLayout {
  std::map<int, int> node_of_cpu;
  /// For each node with CPUs, the nodes of its socket. Empty while automatic balancing is off, since what the kernel
  /// then remembers of accesses is stale.
  std::map<int, std::vector<int>> near_nodes;
};

/// A character device that a process has open, or a network interface in its namespace.
struct HeldDevice {
  CgroupId cgroup = 0;
  unsigned major = 0;  ///< 0 for an interface, like the next.
  unsigned minor = 0;
  std::vector<std::string> parents;  ///< Of an interface: the kernel's names of the devices above it, nearest first.
};

/// An OOM kill before its cgroup has a name.
struct TracedOomKill {
  std::vector<std::pair<CgroupId, std::string>> cgroups;  ///< The steps of its path, from below the hierarchy's root.
  OomVictim victim;
  CgroupId tightest_cgroup = 0;  ///< The one with the least room under its limit.
  Bytes tightest_usage = 0;
  Bytes tightest_limit = 0;
  Bytes tightest_kernel = 0;               ///< Only cgroup v1 has this count.
  std::optional<CgroupId> trigger_cgroup;  ///< Of the task whose allocation failed, unless it was the kernel's own.
  std::vector<int> trigger_nodes;          ///< Where that task could take memory from.
  bool whole_group = false;                ///< As in OomKill.
};

struct ProbeStatus {
  std::string name;
  std::optional<std::string> problem;            ///< Why it is down, and how to mend that.
  std::optional<double> duty;                    ///< The share of time that it is attached.
  std::map<std::string, std::uint64_t> dropped;  ///< Events that it could not count, by reason.
};

}  // namespace memscout
