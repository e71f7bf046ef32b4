#pragma once

// How a profile keeps to `profiling.slowdown`. Three things take a suspect's CPU time, and each has its own brake:
//
// - Passes through the hooks on faults and system calls. The hook comes off (stacks/node_hook.h).
// - Copies of its stacks. Fewer are taken (stacks/stack_sampler.h).
// - Hits of breakpoints. They wait until the budget has credit (sources/survivors/allocation_sampler.h).
//
// The first two have fixed parts of the budget. All three are charged to it, so breakpoints get what the others leave.

#include <algorithm>
#include <map>

#include "agent/base/token_bucket.h"
#include "memscout/profile.h"

namespace memscout::profile {

/// Of `profiling.slowdown`. A bystander may lose twice that to the two hooks together.
struct HookParts {
  double of_suspect, of_bystander;
};

// The fixed parts. Faults have most, because their evidence needs a hook that stays on.
inline constexpr HookParts kPartsForFaultHook{0.5, 1.3};
inline constexpr HookParts kPartsForDescriptorHook{0.2, 0.5};
inline constexpr double kPartForStackCopies = 0.2;

/// A suspect that uses less than this of one CPU is counted as using this much, which pays for a burst every few
/// seconds. With less, its code would go unnamed for many minutes.
inline constexpr double kLeastCpuOfASuspect = 0.03;

/// The time that one target may still be made to lose.
class SlowdownBudget {
 public:
  SlowdownBudget(const ProfileSettings& settings, Clock::time_point now)
      : slowdown_(kMargin * settings.slowdown),
        bucket_(slowdown_ * kLeastCpuOfASuspect, kPausesInAdvance * settings.longest_pause, now),
        last_reading_(now) {}

  /// Takes the CPU time that each of its processes has used so far, by pid. The income follows their latest pace.
  void note_cpu_times(std::map<int, Seconds> cpu_times, Clock::time_point now) {
    Seconds used{};
    for (const auto& [pid, cpu_time] : cpu_times) {
      if (const auto before = cpu_times_.find(pid); before != cpu_times_.end()) used += cpu_time - before->second;
    }
    if (now > last_reading_)
      bucket_.set_rate(slowdown_ * std::max(used / (now - last_reading_), kLeastCpuOfASuspect), now);
    cpu_times_ = std::move(cpu_times);
    last_reading_ = now;
  }

  /// As a share of one CPU.
  [[nodiscard]] double income() const { return bucket_.rate(); }
  [[nodiscard]] bool has_credit(Clock::time_point now) const { return bucket_.has_credit(now); }
  void spend(Seconds cost, Clock::time_point now) { bucket_.spend(cost, now); }

 private:
  static constexpr double kMargin = 0.8;  ///< The rest is for what is not charged, such as caches that a hit made cold.
  static constexpr double kPausesInAdvance = 2;

  double slowdown_;
  TokenBucket bucket_;
  std::map<int, Seconds> cpu_times_;
  Clock::time_point last_reading_;
};

}  // namespace memscout::profile
