#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "agent/analysis/heap/checked_levels.h"
#include "agent/analysis/leak/leak_tracker.h"
#include "memscout/runtime_heap.h"

namespace memscout::analysis {

/// The verdict on one pool of a runtime's heap. Its level is partly a guess, and garbage piles up just as a leak does,
/// so growth is only `suspect` until a check has found most of it alive.
class PoolTracker {
 public:
  void observe(Time now, Bound bound, const HeapPool& pool, LeakTracker& curve, const LeakThresholds& thresholds);
  DetectorVerdict verdict(const LeakTracker& curve);

  // Tag 2 is retired.
  static void fields(auto& codec, auto& self) { codec(1, self.confirmed_); }

 private:
  [[nodiscard]] bool refutes_guess(const HeapPool& pool) const;
  /// The curve of this instance, with what was guessed since the last check scaled to end at `alive`.
  [[nodiscard]] LeakTracker without_garbage(const LeakTracker& curve, double alive,
                                            const LeakThresholds& thresholds) const;
  /// Nothing if there are too few checks, or they and the curve are too far apart to be of the same growth.
  [[nodiscard]] std::optional<CheckedLevels::Line> checked_line(const LeakTracker& curve) const;
  [[nodiscard]] double rate_so_far(const LeakTracker& curve) const;
  void forecast_from(const CheckedLevels::Line& line, DetectorVerdict& verdict) const;

  HeapPool pool_;
  CheckedLevels checks_;
  Time read_{};
  Time checked_at_ = Time::min();
  double value_ = 0;
  double highest_guess_ = 0;  ///< Since the last check.
  bool redrawn_ = false;      ///< From two points, between which a cache may just as well have filled and stopped.
  bool confirmed_ = false;
};

/// Judges the pools of a target's runtime heap, and gives the gravest.
class HeapTracker {
 public:
  /// `shown` is the target's tracker for the resource `heap`. It is given the curve of the gravest pool, so that
  /// charts, restarts and replacements follow that one.
  DetectorVerdict judge(Time now, const TargetSample& sample, LeakTracker& shown, const LeakThresholds& thresholds);

  /// Whether the target has, or once had, a heap that can be read.
  [[nodiscard]] bool applies_to(const TargetSample& sample) const {
    return !pools_.empty() || (sample.runtime_heap && !sample.runtime_heap->pools.empty());
  }

  static void fields(auto& codec, auto& self) {
    codec(1, self.pools_);
    codec(2, self.other_curves_);
    codec(3, self.shown_pool_);
    codec(4, self.runtime_);
    codec(5, self.pid_);
    codec(6, self.cgroup_);
    // Tags 7 to 9 are retired.
  }

 private:
  std::map<Bound, PoolTracker> pools_;
  std::map<Bound, LeakTracker> other_curves_;
  Bound shown_pool_ = Bound::heap;
  std::shared_ptr<const RuntimeHeap> last_read_;
  std::string runtime_;
  std::uint32_t pid_ = 0;
  std::uint64_t instance_ = 0;
  CgroupId cgroup_ = 0;
};

}  // namespace memscout::analysis
