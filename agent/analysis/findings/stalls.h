#pragma once

#include <cstdint>
#include <optional>

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// `throttled` and `thrashing`: a limit makes the target wait for memory, and does not kill it. A throttled program
/// also loses its file pages, so only one of the two is given.
class StallRule final : public RememberingRule<StallRule> {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;
  [[nodiscard]] std::optional<BlindSpot> doubt() const override;
  void resume(const FindingFigures& raised) override { raised_ = raised; }

  static void fields(auto& codec, auto& self) {
    codec(1, self.cgroup_);
    codec(2, self.stalled_windows_);
  }

 private:
  void count_window(std::optional<FindingFigures> stall);

  CgroupId cgroup_ = 0;
  std::uint32_t stalled_windows_ = 0;  ///< Less those without a stall.
  std::optional<FindingFigures> raised_;
  std::optional<double> stall_at_no_limit_;  ///< The share of the last window, if that is enough to be felt.
  std::uint32_t windows_of_doubt_ = 0;       ///< Counts down from the last one in which it read back heavily.
};

}  // namespace memscout::analysis
