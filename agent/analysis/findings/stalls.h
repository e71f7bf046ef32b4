#pragma once

#include <optional>

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// `throttled` and `thrashing`: a limit makes the target wait for memory, and does not kill it. A throttled program
/// also loses its file pages, so only one of the two is given.
class StallRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Moment& now) override;

 private:
  void count_window(std::optional<FindingFigures> stall);

  CgroupId cgroup_ = 0;
  Time window_start_{};
  Strain at_start_;
  int stalled_windows_ = 0;  ///< Less those without a stall.
  std::optional<FindingFigures> raised_;
};

}  // namespace memscout::analysis
