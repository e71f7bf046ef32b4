#pragma once

#include <array>
#include <optional>
#include <string>

#include "agent/analysis/leak/leak_tracker.h"
#include "agent/analysis/leak/type_history.h"
#include "memscout/sample.h"
#include "memscout/verdict.h"

namespace memscout::analysis {

/// The verdicts on one target's memory, threads and processes, and all that they rest on.
class TargetTracker {
 public:
  /// `kills_are_new` is false if a count of kills that is seen for the first time may be from long ago.
  TargetVerdicts observe(Time now, const TargetSample& sample, const LeakSettings& settings, bool kills_are_new);

  /// The next sample is of a replacement, under another name.
  void hand_over(Time now, const LeakSettings& settings);

  /// Carries on from a replica that ended after this one began.
  void succeed(TargetTracker predecessor, const LeakSettings& settings);

  [[nodiscard]] const LeakTracker& tracker(Resource resource) const {
    return trackers_[static_cast<std::size_t>(resource)];
  }
  [[nodiscard]] const std::string& workload() const { return workload_; }
  [[nodiscard]] Time first_seen() const { return first_seen_; }
  [[nodiscard]] Time last_seen() const { return last_seen_; }

  /// The gravest of its three states.
  [[nodiscard]] State state() const;

  static void fields(auto& codec, auto& self) {
    codec(self.workload_, self.id_, self.first_seen_, self.last_seen_, self.oom_kills_, self.trackers_, self.types_);
  }

 private:
  /// Counts of tasks are far less noisy than memory, and do with half the detail.
  static constexpr std::uint32_t kTaskResolution = 10;

  void count_kills(Time now, const TargetSample& sample, const LeakSettings& settings, bool kills_are_new);
  void restart(Time now, const LeakSettings& settings);
  Verdict judge_memory(Time now, const TargetSample& sample, const LeakSettings& settings);
  std::optional<Verdict> judge_tasks(Resource resource, std::optional<std::uint64_t> count, Time now,
                                     const TargetSample& sample, const LeakSettings& settings);

  std::string workload_;
  std::optional<CgroupId> id_;
  Time first_seen_{};  ///< Of the first in its line of succession.
  Time last_seen_{};
  std::optional<std::uint64_t> oom_kills_;
  std::array<LeakTracker, 3> trackers_{LeakTracker(), LeakTracker(kTaskResolution), LeakTracker(kTaskResolution)};
  TypeHistory types_;
  std::optional<std::uint64_t> idle_threads_;
};

}  // namespace memscout::analysis
