#pragma once

#include <algorithm>
#include <optional>

#include "agent/base/real_clock.h"
#include "memscout/units.h"

namespace memscout::daemon {

/// Repeats work whose cost grows with the node: once a period, or less often where that would be dear.
class Pacer {
 public:
  explicit Pacer(Seconds period) : period_(period) {}

  [[nodiscard]] bool is_due(Time now) const { return now >= due_; }

  void run_if_due(Time now, auto work) {
    constexpr double kMostCpuShare = 0.001;
    constexpr Seconds kJitter{1};  // so that a pass which comes a little early still counts
    if (!is_due(now)) return;
    const auto before = thread_cpu_time();
    work();
    due_ = now + std::max<Seconds>(period_ - kJitter, Seconds(thread_cpu_time() - before) / kMostCpuShare);
  }

 private:
  Seconds period_;
  std::optional<Time> due_;
};

}  // namespace memscout::daemon
