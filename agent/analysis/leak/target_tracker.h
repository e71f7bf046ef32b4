#pragma once

#include <optional>
#include <string>

#include "agent/analysis/heap/heap_tracker.h"
#include "agent/analysis/leak/leak_tracker.h"
#include "agent/analysis/leak/type_history.h"
#include "memscout/sample.h"
#include "memscout/verdict.h"

namespace memscout::analysis {

/// The verdicts on one target's resources, and all that they rest on.
class TargetTracker {
 public:
  /// `kills_are_new` is false if a count of kills that is seen for the first time may be from long ago.
  DetectorVerdicts observe(Time now, const TargetSample& sample, const LeakSettings& settings, bool kills_are_new);

  /// The next sample is of a replacement, under another name.
  void hand_over(Time now, const LeakSettings& settings);

  /// Carries on from a replica that ended after this one began.
  void succeed(TargetTracker predecessor, const LeakSettings& settings);

  void rename_workload(std::string workload) { workload_ = std::move(workload); }

  [[nodiscard]] ByResource<LazyChart> charts(const Moment& now) const;
  [[nodiscard]] bool was_killed(Time now) const { return trackers_.at(Resource::memory).was_killed(now); }
  [[nodiscard]] const std::string& workload() const { return workload_; }
  [[nodiscard]] Time first_seen() const { return first_seen_; }
  [[nodiscard]] Time last_seen() const { return last_seen_; }

  /// The gravest of its states.
  [[nodiscard]] State state() const;

  static void fields(auto& codec, auto& self) {
    codec(1, self.workload_);
    codec(2, self.id_);
    codec(3, self.first_seen_);
    codec(4, self.last_seen_);
    codec(5, self.oom_kills_);
    codec(6, self.trackers_);
    codec(7, self.types_);
    codec(20, self.heap_);
  }

 private:
  /// Counts are far less noisy than memory, and do with half the detail.
  static constexpr std::uint32_t kCountResolution = 10;

  LeakTracker& tracker_for(Resource resource);

  void count_kills(Time now, const TargetSample& sample, const LeakSettings& settings, bool kills_are_new);
  void restart(Time now, const LeakSettings& settings);
  DetectorVerdict judge_memory(Time now, const TargetSample& sample, const LeakSettings& settings);
  std::optional<DetectorVerdict> judge_other(Resource resource, Time now, const TargetSample& sample,
                                             const LeakSettings& settings);

  std::string workload_;
  std::optional<CgroupId> id_;
  Time first_seen_{};  ///< Of the first in its line of succession.
  Time last_seen_{};
  std::optional<std::uint64_t> oom_kills_;
  ByResource<LeakTracker> trackers_{{Resource::memory, LeakTracker()}};  ///< Others come with their first reading.
  TypeHistory types_;
  HeapTracker heap_;
  std::optional<std::uint64_t> idle_threads_;
};

}  // namespace memscout::analysis
