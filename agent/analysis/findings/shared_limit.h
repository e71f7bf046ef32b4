#pragma once

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// `shared_limit`: the target has a part in a user's quota that is nearly used up. Of several, it is the fullest.
class SharedLimitRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;
  void resume(const FindingFigures& /*raised*/) override { is_raised_ = true; }

 private:
  bool is_raised_ = false;
};

}  // namespace memscout::analysis
