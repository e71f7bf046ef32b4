#pragma once

#include <optional>

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// `spikes`: the target is killed again and again from a level floor. The leak detector tells such kills from a leak's.
class SpikesRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;

 private:
  std::optional<FindingFigures> while_running_;
  Time last_running_{};
};

}  // namespace memscout::analysis
