#include "agent/profile/gauges/survivors.h"

#include <algorithm>

namespace memscout::profile {

void Survivors::follow(const PoolReading& reading) {
  if (checks_ == 0 && used_at_check_ == 0) used_at_check_ = reading.used;
  reading_ = reading;
  came_in_ = std::max(came_in_, minus_or_zero(reading.used, used_at_check_));
  if (!reading.survived) return;
  collected_ = *reading.survived;
  check(collected_);
}

void Survivors::take_search(Bytes reachable) {
  // A search misses what only native code holds, so it cannot overrule a collection.
  check(std::min(std::max(reachable, collected_), reading_.used));
}

void Survivors::check(Bytes survived) {
  constexpr double kWeightOfThePast = 0.5;
  const auto before = checks_++ > 0 ? checked_ : used_at_check_;
  recently_came_in_ = kWeightOfThePast * recently_came_in_ + static_cast<double>(came_in_);
  // A check that follows nothing new, such as the first, says nothing of what comes in.
  const double gained = came_in_ > 0 ? static_cast<double>(survived) - static_cast<double>(before) : 0;
  recently_survived_ = kWeightOfThePast * recently_survived_ + gained;
  checked_ = survived;
  used_at_check_ = reading_.used;
  came_in_ = 0;
}

double Survivors::surviving_share() const {
  return recently_came_in_ > 0 ? std::clamp(recently_survived_ / recently_came_in_, 0.0, 1.0) : 1;
}

bool Survivors::wants_search() const {
  // Even where all has been garbage so far, a leak may have begun.
  constexpr double kLeastShare = 0.1;
  constexpr Bytes kLevelsPerSearch = 10;
  constexpr Bytes kLeastDoubt = kMiB;
  const double doubt = checks_ == 0 ? static_cast<double>(reading_.used)
                                    : std::max(surviving_share(), kLeastShare) * static_cast<double>(came_in_);
  return !reading_.at_most && doubt > static_cast<double>(std::max(kLeastDoubt, checked_ / kLevelsPerSearch));
}

HeapPool Survivors::pool() const {
  const auto likely = checked_ + static_cast<Bytes>(surviving_share() * static_cast<double>(came_in_));
  return {.level = checks_ == 0 ? reading_.used : std::min(likely, reading_.used),
          .checked = checked_,
          .checks = checks_,
          .limit = reading_.limit,
          .reserved = reading_.reserved,
          .at_most = reading_.at_most};
}

}  // namespace memscout::profile
