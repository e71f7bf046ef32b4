#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/host/cgroup/cgroup_folder.h"
#include "agent/host/cgroup/hierarchy.h"
#include "agent/host/kubelet/eviction.h"
#include "agent/host/roots.h"

namespace memscout::host {

/// A limit on a target, and how much of it is taken by anything but what the target is seen to hold.
struct Ceiling {
  Bound bound = Bound::pod;
  std::uint64_t limit = 0;
  std::uint64_t taken = 0;
};

/// What bounds a target, beside its own memory limit. It changes slowly, so it is read seldom.
struct Confines {
  std::vector<Ceiling> memory;  ///< Its ancestors' limits, and memory.high wherever it is set.
  std::vector<Ceiling> swap;
  std::vector<Ceiling> memory_and_swap;  ///< cgroup v1 limits the sum.
  std::optional<Ceiling> eviction;       ///< Among all pods.
  std::optional<Ceiling> pids;           ///< The tightest, the node's included.
  Bytes unitemised = 0;                  ///< Of the target itself, as MemoryUse has it.
  bool swaps_at_limit = true;            ///< Not with a swappiness of 0.
};

/// The node and the ancestors of targets during one pass. Each file is read once at most.
class Surroundings {
 public:
  Surroundings(const Roots& roots, const Hierarchy& hierarchy, EvictionThreshold eviction);

  [[nodiscard]] bool has_swap() const { return swap_total_ > 0; }

  /// `own` is the target's reading of a moment ago, which is taken off what its ancestors hold.
  Confines confines(const std::string& path, const CgroupFolder& folder, const TargetSample& own);

  /// Sets the effective cpuset, which is the nearest ancestor's where the controller is not enabled.
  void read_cpuset(std::string_view path, Placement& placement);

  /// Sets `limit` and `rooms`.
  void measure_rooms(std::optional<Bytes> own_limit, const Confines& confines, TargetSample& sample) const;

 private:
  struct Ancestor {
    std::optional<Bytes> limit;
    std::optional<Bytes> high;
    std::optional<Bytes> swap_limit;
    MemoryStat stat;  ///< Read only if it has one of those.
    Bytes charged = 0;
  };

  const std::optional<std::string>& file(const std::filesystem::path& root, std::string_view path, const char* name);
  const Ancestor& ancestor(std::string_view path);
  void add_ancestor(std::string_view above, const std::string& path, const TargetSample& own, Confines& confines);
  std::optional<Ceiling> tightest_pids(std::string_view path);
  void measure_memory_rooms(std::optional<Bytes> own_limit, const Confines& confines, TargetSample& sample) const;

  const Roots& roots_;
  const Hierarchy& hierarchy_;
  EvictionThreshold eviction_;
  std::optional<Bytes> memory_total_;
  std::optional<Bytes> memory_available_;
  std::optional<Bytes> node_room_until_eviction_;
  Bytes swap_total_ = 0;
  Bytes swap_free_ = 0;
  std::map<std::string, std::optional<std::string>, std::less<>> files_;
  std::map<std::string, Ancestor, std::less<>> ancestors_;
};

}  // namespace memscout::host
