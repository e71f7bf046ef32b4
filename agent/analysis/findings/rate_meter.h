#pragma once

// Turns a target's counters into rates, once, for all the rules that need some.

#include <optional>

#include "memscout/moment.h"
#include "memscout/sample.h"

namespace memscout::analysis {

/// Of the long-lived processes that were there at both ends of a window. Times are in CPUs.
struct ProcessRates {
  double user = 0;
  double kernel = 0;
  double minor_faults = 0;
};

/// As in StallTimes.
struct StallRates {
  double limit = 0;
  double direct_reclaim = 0;
  double node_reclaim = 0;
  double compaction = 0;
};

/// Each is per real second, and absent if it is not counted.
struct Rates {
  std::optional<double> cpus;
  std::optional<double> stall_ratio;
  std::optional<StallRates> stalls;
  std::optional<double> high_events;
  std::optional<double> limit_events;
  std::optional<double> refault_bytes;
  std::optional<double> reclaim_bytes;
  std::optional<double> major_faults;
  std::optional<double> growth_bytes;
  std::optional<double> allocated_bytes;
  std::optional<double> huge_fault_bytes;  ///< In transparent huge pages.
  std::optional<double> hint_faults;
  std::optional<double> threads_by_long_lived;
  std::optional<double> forks_by_long_lived;
  std::optional<ProcessRates> long_lived;
  std::optional<ProcessRates> short_lived;  ///< Only the times, of the processes that ended young in the window.
  std::optional<double> throttled_ratio;    ///< Of the periods of its CPU quota.
};

class RateMeter {
 public:
  /// Call once a pass. A new instance starts afresh.
  void update(const TargetSample& sample, const Moment& now);

  /// Over the last whole window. All are absent until there has been one.
  [[nodiscard]] const Rates& rates() const { return rates_; }
  /// Whether that window ended in this pass.
  [[nodiscard]] bool is_fresh() const { return is_fresh_; }

 private:
  /// What a sample has of counters.
  struct Counts {
    explicit Counts(const TargetSample& sample);

    CgroupId cgroup;
    std::optional<Bytes> held;
    std::optional<Bytes> huge_faulted;
    Strain strain;
    TracedCounts traced;
    std::shared_ptr<const CpuActivity> activity;
  };

  static Rates between(const Counts& before, const Counts& after, Seconds real);

  std::optional<Counts> at_start_;
  Time window_start_{};
  Seconds cpu_time_{};  ///< In this window.
  Rates rates_;
  bool is_fresh_ = false;
};

}  // namespace memscout::analysis
