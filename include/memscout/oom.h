#pragma once

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "memscout/sample.h"

namespace memscout {

/// What was still known of an OOM kill's victim when it was chosen.
struct OomVictim {
  int pid = 0;
  std::string command;
  Bytes anon = 0;
  Bytes shmem = 0;
  Bytes file = 0;
  Bytes page_tables = 0;
};

struct OomKill {
  TargetIdentity target;
  WallTime time;
  std::optional<OomVictim> victim;  ///< Absent without BPF, when only the cgroup's counter shows the kill.
  std::optional<Bound> bound;       ///< Inferred, since the kernel does not say; absent when unknown.
  std::optional<Bytes> limit;       ///< The size of that bound, where it is a cgroup's limit.
  std::vector<int> numa_nodes;      ///< For `numa_node`: the nodes that the failed allocation was confined to.
  std::string caused_by;            ///< The target whose allocation failed, where known.
  bool whole_group = false;         ///< Under memory.oom.group, where one kill ends every process of the cgroup.
  /// It came while no agent ran, at some moment between this and `time`.
  std::optional<WallTime> unwatched_since;
  // Of the cgroup whose limit was reached, which may be the pod's.
  std::optional<Bytes> shared_under_limit;
  std::optional<Bytes> kernel_under_limit;
};

/// The kernel's own count of OOM victims in one cgroup.
struct KillCounter {
  CgroupId id = 0;
  std::uint64_t victims = 0;
  bool whole_group = false;  ///< It has memory.oom.group set.
  /// Absent for a child cgroup that counts towards the target above it, and for one that is never a target.
  std::optional<TargetIdentity> target;
  bool is_part = false;  ///< It is such a child.
};

/// The counters of all watched cgroups at one moment.
struct KillCounters {
  WallTime time{};
  bool hierarchical = false;  ///< As on cgroup v2: each includes its descendants' victims, also those of removed ones.
  std::map<std::string, KillCounter> by_path;
};

/// How a target's main process ended. It has an exit code or a signal, or neither if that was not traced.
struct Ending {
  WallTime time{};
  std::optional<int> exit_code;
  std::optional<int> signal;

  /// A shell or a JVM that is ended by a signal exits with 128 plus its number.
  [[nodiscard]] bool was_by(int number) const { return signal == number || exit_code == 128 + number; }

  /// It is known to have ended otherwise than by finishing its work or by being asked to stop.
  [[nodiscard]] bool failed() const {
    return (exit_code || signal) && exit_code != 0 && !was_by(SIGTERM) && !was_by(SIGINT) && !was_by(SIGHUP);
  }
};

}  // namespace memscout
