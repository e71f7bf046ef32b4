#pragma once

#include <chrono>
#include <cstdint>
#include <random>

#include "memscout/units.h"

namespace memscout::probes {

using SteadyTime = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

/// What the hot hooks cost on this machine, measured at the start.
struct HookCost {
  Seconds per_event{};
  double storm_slowdown = 0;  ///< Of a thread that does nothing but fault: the worst that they can do.
};

/// Says when the hot hooks are attached: for one window in each slot, at a random place so that no periodic load
/// can keep step with it. Even an empty program on those hooks slows a workload, so only detaching saves anything.
class Ration {
 public:
  /// Attaching interrupts every CPU, so this also caps that at six times a minute, whatever the speedup.
  static constexpr Seconds kSlot{10};
  static constexpr double kSlowdownBudget = 0.01;
  static constexpr double kLeastDuty = 0.01;
  static constexpr double kMostDuty = 0.1;

  Ration(HookCost cost, SteadyTime now, std::uint32_t seed);

  [[nodiscard]] SteadyTime opens() const { return opens_; }
  [[nodiscard]] Seconds length() const { return kSlot * duty_; }
  [[nodiscard]] double duty() const { return duty_; }

  /// Plans the next window, once one has closed.
  void plan_next(SteadyTime now);

  /// Fits the duty to the rate of events that the busiest target caused while the hooks were attached.
  void adapt(double events_per_second);

 private:
  void place_window();

  HookCost cost_;
  double duty_ = kMostDuty;
  SteadyTime slot_start_;
  SteadyTime opens_;
  std::minstd_rand random_;
};

}  // namespace memscout::probes
