#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "agent/probes/options.h"
#include "agent/probes/ration.h"
#include "memscout/holdings.h"
#include "memscout/process_exit.h"
#include "memscout/result.h"
#include "memscout/traced.h"

namespace memscout::probes {

/// What the programs tell about the owners of a pass.
struct Activity {
  std::optional<TaskSurveys> tasks;
  std::unordered_set<CgroupId> counted;  ///< Owners in which a thread started or ended, or another counter moved.
};

/// All the always-on BPF programs. Whatever does not load is reported by `statuses`, and the rest carry on.
///
/// A pass calls `read`, then walks the cgroups, then calls `attribute` and `count`. In that order, a cgroup that is
/// in the maps but not in the walk has certainly ended, so its entries can be freed.
class Probes {
 public:
  explicit Probes(const Options& options);
  Probes(const Probes&) = delete;
  Probes& operator=(const Probes&) = delete;
  ~Probes();

  void read(const CpuLayout& layout);

  /// How many cgroups have been made, removed or renamed so far; absent if that is not traced.
  [[nodiscard]] std::optional<std::uint64_t> cgroup_changes() const;

  Activity attribute(const CgroupOwners& owners);

  /// Fills in each target's `traced`.
  void count(std::span<TargetSample> targets);

  /// These look now, whenever they are called; see LimitProbe, PileProbe and DeviceProbe.
  Result<std::vector<ProcessUse>> processes();
  Result<std::vector<UserQuota>> inotify_quotas();
  Result<PileCounts> descriptor_piles(int pid);
  Result<PileCounts> mapping_piles(int pid);
  Result<SharedMemoryUse> shared_mappings(int pid);
  Result<std::map<std::string, TmpfsUse>> tmpfs_file_systems();
  Result<PileCounts> slab_caches();
  Result<std::vector<HeldDevice>> held_devices();

  /// When the rationed hooks next need `switch_if_due`.
  [[nodiscard]] std::optional<SteadyTime> next_switch() const;
  void switch_if_due(const std::function<FaultCounts()>& read_faults);

  /// Readable when there are kills to take; -1 if they are not traced.
  [[nodiscard]] int oom_descriptor() const;
  std::vector<TracedOomKill> take_oom_kills();

  /// Take them after the walk: then a target that was found to have ended has its exits among them.
  std::vector<ProcessExit> take_exits();

  [[nodiscard]] std::vector<ProbeStatus> statuses() const;

 private:
  struct Loaded;
  static Result<std::unique_ptr<Loaded>> load(const Options& options);

  Result<std::unique_ptr<Loaded>> loaded_;
};

}  // namespace memscout::probes
