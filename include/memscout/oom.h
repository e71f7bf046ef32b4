#pragma once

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
};

struct OomKill {
  TargetIdentity target;
  WallTime time;
  std::optional<OomVictim> victim;  ///< Absent without BPF, when only the cgroup's counter shows the kill.
  std::optional<Bound> bound;       ///< Inferred, since the kernel does not say; absent when unknown.
  std::optional<Bytes> limit;       ///< The size of that bound, where it is a cgroup's limit.
  std::vector<int> numa_nodes;      ///< For `numa_node`: the nodes that the failed allocation was confined to.
  std::string caused_by;            ///< The target whose allocation failed, where known.
};

/// How a target's main process ended. It has an exit code or a signal, or neither if that was not traced.
struct Ending {
  WallTime time{};
  std::optional<int> exit_code;
  std::optional<int> signal;
};

}  // namespace memscout
