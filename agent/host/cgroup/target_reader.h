#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "agent/host/cgroup/catalogue.h"
#include "agent/host/cgroup/cgroup_folder.h"
#include "agent/host/cgroup/hugetlb.h"
#include "agent/host/cgroup/surroundings.h"

namespace memscout::host {

/// What the caller knows, which lets the reader leave quiet cgroups alone.
struct ReadHints {
  std::optional<TaskSurveys> tasks;      ///< Without these, every cgroup's files are read in every pass.
  std::unordered_set<CgroupId> active;   ///< Something happened in these even if no task was seen to run.
  std::unordered_set<CgroupId> watched;  ///< Under suspicion: everything is read in every pass.
  bool cpusets = true;
};

/// Reads the owners that have processes into samples.
///
/// A cgroup in which nothing has run keeps its last reading, for a minute at most: its memory can then change only
/// by reclaim, or by network buffers that fill. After that minute its total shows whether the rest is worth reading.
class TargetReader {
 public:
  static constexpr Seconds kLongestUnread{60};

  /// Without a `configured` threshold, the kubelet's own is looked for.
  explicit TargetReader(std::optional<EvictionThreshold> configured = {})
      : eviction_(configured.value_or(EvictionThreshold())), eviction_due_(configured ? Time::max() : Time::min()) {}

  /// Names are unique in the result.
  std::vector<TargetSample> read(const Catalogue& catalogue, Time now, const ReadHints& hints = {});

  /// The kernel's fault counts, now, of the targets that were at work in the last pass.
  [[nodiscard]] FaultCounts read_faults() const;

 private:
  struct Tracked {
    CgroupFolder folder;
    TargetSample sample;  ///< With the targets nested inside it, as the kernel counts.
    std::optional<Bytes> own_limit;
    Confines confines;
    std::optional<Room> hugetlb_room;
    std::optional<Bytes> charged_at_rest;  ///< At the last reading, if nothing had run before it.
    PageFaults highest_faults;
    Time occupied{};
    std::optional<Time> read_due;
    std::optional<Time> confines_due;
    bool has_memory_files = false;  ///< They have been read at least once.
    bool busy = false;
    bool encloses = false;
    bool strained = false;  ///< Its strain had changed at the last reading. One that stalls may hardly run.
  };

  void follow_owners(const Catalogue& catalogue, Time now, const ReadHints& hints);
  void follow_kubelet(const Catalogue& catalogue, Time now);
  static void read_memory(Tracked& target, const Surroundings& surroundings, const HugetlbReader& hugetlb, Time now);
  static void refresh(Tracked& target, const Owner& owner, Surroundings& surroundings, const HugetlbReader& hugetlb,
                      Time now, const ReadHints& hints);
  [[nodiscard]] CgroupId enclosing_target(const Catalogue& catalogue, const Owner& owner) const;

  std::map<CgroupId, Tracked> tracked_;
  EvictionThreshold eviction_;
  Time eviction_due_;
};

/// Every target as its files show it now, for commands that run without an agent.
Result<std::vector<TargetSample>> read_targets_once(const Roots& roots);

}  // namespace memscout::host
