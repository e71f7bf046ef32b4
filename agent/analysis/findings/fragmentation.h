#pragma once

#include <optional>

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// `fragmentation`: free memory that an allocator keeps is most of a target's growth, or of all that it holds. It
/// takes a census, so it is known only of a target that is being profiled.
class FragmentationRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;
};

}  // namespace memscout::analysis
