#include "agent/profile/stacks/fault_ration.h"

#include <algorithm>
#include <utility>

namespace memscout::profile {

void FaultRation::account(bool slowing, Clock::time_point now) {
  const Seconds elapsed = now - std::exchange(accounted_, now).value_or(now);
  if (rest_ends_) {
    if (now >= *rest_ends_) rest_ends_.reset();
    return;
  }
  owed_ = slowing ? owed_ + elapsed : std::max(owed_ - elapsed * (stretch_ / rest_), Seconds::zero());
  if (owed_ < stretch_) return;
  // A stretch that ran over, as behind a slow report, gets a longer rest.
  rest_ends_ = after(now, rest_ * (std::exchange(owed_, {}) / stretch_));
}

}  // namespace memscout::profile
