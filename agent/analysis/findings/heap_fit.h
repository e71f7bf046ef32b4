#pragma once

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// A runtime takes all the heap that it may, sooner or later. If that does not fit under the limit beside what else the
/// target holds, the kernel kills it before the runtime collects in earnest.
class HeapFitRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Moment& now) override;
};

}  // namespace memscout::analysis
