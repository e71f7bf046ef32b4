#include "agent/probes/ration.h"

#include <algorithm>
#include <limits>

namespace memscout::probes {

Ration::Ration(HookCost cost, SteadyTime now, std::uint32_t seed) : cost_(cost), slot_start_(now), random_(seed) {
  adapt(std::numeric_limits<double>::max());  // until a window shows otherwise
  place_window();
}

void Ration::plan_next(SteadyTime now) {
  slot_start_ = std::max(slot_start_ + kSlot, now);
  place_window();
}

void Ration::place_window() {
  opens_ = slot_start_ + (kSlot - length()) * std::uniform_real_distribution<>(0, 1)(random_);
}

void Ration::adapt(double events_per_second) {
  const double slowdown = std::min(events_per_second * cost_.per_event.count(), cost_.storm_slowdown);
  duty_ = slowdown > 0 ? std::clamp(kSlowdownBudget / slowdown, kLeastDuty, kMostDuty) : kMostDuty;
}

}  // namespace memscout::probes
