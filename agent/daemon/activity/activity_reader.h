#pragma once

// The cheap counts of every pass say how often a target faults and starts threads, and how much CPU it uses. They do
// not say what that costs it. For the few targets whose counts are high, this reads the rest from files that anyone may
// read: the CPU times of their long-lived processes, their CPU quota, and while that throttles them, the state of each
// thread.

#include <span>
#include <unordered_map>
#include <vector>

#include "agent/daemon/holdings/pacer.h"
#include "agent/host/cgroup/catalogue.h"
#include "agent/probes/probes.h"
#include "memscout/moment.h"

namespace memscout::daemon {

class ActivityReader {
 public:
  ActivityReader(const host::Catalogue& catalogue, probes::Probes& probes);

  /// Sets `activity` in the targets that are worth it. `processes` are all those of the node.
  void read(const Moment& now, std::span<const ProcessUse> processes, std::span<TargetSample> targets);

 private:
  struct Known {
    // At the last pass.
    std::uint64_t faults = 0;
    std::uint64_t starts = 0;
    std::uint64_t forks = 0;
    std::optional<CpuQuota> quota;

    Time busy_until{};
    Time quota_due{};
    Time description_due{};
    Pacer thread_pace{Seconds(0)};
    std::shared_ptr<const CpuActivity> activity;
  };

  [[nodiscard]] bool is_throttled(Time now, Seconds elapsed, const TargetSample& target, Known& known) const;
  [[nodiscard]] bool faults_or_starts_much(Seconds elapsed, const TargetSample& target, const Known& known) const;
  void describe(CpuActivity& activity, bool forks);

  const host::Catalogue& catalogue_;
  probes::Probes& probes_;
  Seconds fault_cost_;
  std::optional<Time> last_pass_;
  std::unordered_map<CgroupId, Known> known_;
};

}  // namespace memscout::daemon
