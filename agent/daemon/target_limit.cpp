#include "agent/daemon/target_limit.h"

#include <algorithm>

namespace memscout::daemon {

std::size_t TargetLimit::apply(std::vector<TargetSample>& targets, const std::function<Names()>& flagged) {
  const auto all = targets.size();
  if (all > most_) {
    // An alert must not resolve, nor a killed target seem to have ended, because others are larger.
    const auto names = flagged();
    const auto others = std::ranges::partition(
        targets, [&](const TargetSample& target) { return names.contains(target.identity.name); });
    // Those already kept get a head start, so that two of nearly one size do not keep changing places.
    const auto weight = [this](const TargetSample& target) {
      return (target.memory ? target.memory->held() : 0) * (kept_.contains(target.identity.id) ? 5 : 4);
    };
    const auto cut = std::max(others.begin(), targets.begin() + static_cast<std::ptrdiff_t>(most_));
    std::ranges::nth_element(others, cut, std::greater{}, weight);
    targets.erase(cut, targets.end());
  }
  kept_.clear();
  for (const auto& target : targets) kept_.insert(target.identity.id);
  return all - targets.size();
}

}  // namespace memscout::daemon
