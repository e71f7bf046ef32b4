#pragma once

// What the kubelet's memory and CPU managers have promised, and what it would make of that at its next start.

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "memscout/names.h"
#include "memscout/units.h"

namespace memscout {

/// The kubelet's name for ordinary memory. Its other resources are huge pages, such as "hugepages-2Mi".
inline constexpr const char* kMemoryResource = "memory";

/// The kubelet's account of one resource on one NUMA node.
struct KubeletAccount {
  Bytes total = 0;
  Bytes system_reserved = 0;
  Bytes allocatable = 0;
  Bytes reserved = 0;  ///< For pods.
  Bytes free = 0;

  bool operator==(const KubeletAccount&) const = default;
};

struct KubeletNode {
  std::int64_t assignments = 0;
  std::vector<int> cells;  ///< The group of nodes that this one is used with, sorted.
  std::map<std::string, KubeletAccount> resources;

  bool operator==(const KubeletNode&) const = default;
};

using KubeletNodes = std::map<int, KubeletNode>;

struct MemoryBlock {
  std::vector<int> nodes;  ///< In the order in which they are filled.
  std::string resource;
  Bytes size = 0;
};

/// By pod UID, then by container name.
template <typename T>
using PerContainer = std::map<std::string, std::map<std::string, T>>;

/// memory_manager_state
struct MemoryCheckpoint {
  std::string policy;
  KubeletNodes nodes;
  PerContainer<std::vector<MemoryBlock>> containers;
  std::map<std::string, std::vector<MemoryBlock>> pods;  ///< Pod-level blocks, which its containers' are cut from.
};

/// cpu_manager_state
struct CpuCheckpoint {
  std::string policy;
  std::vector<int> shared_cpus;
  PerContainer<std::vector<int>> containers;
};

enum class CheckpointState {
  not_visible,  ///< No kubelet here, or its folder is not mounted.
  missing,      ///< The kubelet starts afresh.
  unreadable,
  malformed,
  read,
};
constexpr auto names_of(CheckpointState /*any*/) {
  return std::to_array<std::string_view>({"not_visible", "missing", "unreadable", "malformed", "read"});
}

template <typename T>
struct CheckpointFile {
  std::string path;
  CheckpointState state = CheckpointState::not_visible;
  std::shared_ptr<const T> content;  ///< When `read`. The same pointer for as long as the file is unchanged.
  std::string error;                 ///< When `unreadable` or `malformed`.
};

enum class RestartOutcome { ok, may_fail, fails };
constexpr auto names_of(RestartOutcome /*any*/) { return std::to_array<std::string_view>({"ok", "may_fail", "fails"}); }

enum class RestartCause {
  machine_changed,         ///< Nodes, totals or huge pages differ from the file's.
  uneven_release,          ///< A group's sums are right, but a removed container left them on other nodes.
  overlapping_affinities,  ///< The replay's result depends on its order.
  inconsistent,            ///< The blocks do not add up to the stored numbers.
};
constexpr auto names_of(RestartCause /*any*/) {
  return std::to_array<std::string_view>(
      {"machine_changed", "uneven_release", "overlapping_affinities", "inconsistent"});
}

/// A block that is on a node where the replay disagrees, or may.
struct InvolvedBlock {
  std::string pod_uid;
  std::string container;  ///< Empty for a pod-level block.
  std::string target;     ///< Empty unless it is running here.
  MemoryBlock block;
};

struct RestartPrediction {
  RestartOutcome before_1_32 = RestartOutcome::ok;
  RestartOutcome since_1_32 = RestartOutcome::ok;
  std::vector<RestartCause> causes;
  KubeletNodes stored;
  KubeletNodes expected;  ///< Where the order matters, the result of an order that fails.
  std::vector<InvolvedBlock> involved;

  [[nodiscard]] bool blocked() const { return before_1_32 != RestartOutcome::ok || since_1_32 != RestartOutcome::ok; }
};

}  // namespace memscout
