#pragma once

// Between the figures that rules give and the two places where a report keeps them.

#include <string_view>
#include <vector>

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// Its `reason` label.
std::string_view reason_of(const FindingFigures& figures);

/// Puts them among the target's `findings`, with that start, or into its `numa`.
void raise_on(TargetReport& target, FindingFigures figures, WallTime since);

/// All that has been raised on it.
std::vector<FindingFigures> raised_on(const TargetReport& target);

}  // namespace memscout::analysis
