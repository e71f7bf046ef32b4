#pragma once

#include <mutex>

#include "agent/base/token_bucket.h"

namespace memscout::heaps {

/// The CPU time of all profiling: censuses, the gauges' searches, and the work on stacks. For any thread.
///
/// A node has no suspect for days, and then a rollout brings a dozen at once. So what is not spent is saved up, and
/// pays for their first answers in a burst.
class CpuBudget {
 public:
  static constexpr Seconds kSavesUpFor = std::chrono::minutes(15);

  /// `share` is of one CPU.
  explicit CpuBudget(double share) : capacity_(share * kSavesUpFor), bucket_(share, capacity_) {}

  void spend(Seconds cost) {
    const std::scoped_lock lock(mutex_);
    bucket_.spend(cost, Clock::now());
  }

  /// When work of this cost can be paid for. Work that can wait leaves half of the savings for work that cannot.
  [[nodiscard]] Clock::time_point time_to_afford(Seconds cost, bool can_wait) const {
    const std::scoped_lock lock(mutex_);
    return bucket_.time_of(cost + (can_wait ? capacity_ / 2 : Seconds::zero()));
  }
  [[nodiscard]] bool has_plenty() const { return time_to_afford({}, /*can_wait=*/true) <= Clock::now(); }

 private:
  const Seconds capacity_;
  mutable std::mutex mutex_;
  TokenBucket bucket_;
};

}  // namespace memscout::heaps
