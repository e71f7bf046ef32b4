#pragma once

#include <cstdint>
#include <optional>

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// `huge_page_bloat`. A program gains anonymous memory only by page faults. What it gains beyond that while khugepaged
/// is at work on it was filled in. Faults that bring no lasting memory hide as much, so this errs low.
class HugePageBloatRule final : public RememberingRule<HugePageBloatRule> {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;

  static void fields(auto& codec, auto& self) {
    codec(1, self.cgroup_);
    codec(2, self.bloat_);
    codec(3, self.last_filled_);
  }

 private:
  struct Reading {
    Bytes anon = 0;  ///< With what is in swap.
    std::uint64_t faults = 0;
    HugePages huge;
  };

  void account(const Reading& before, const Reading& after, Time now);

  CgroupId cgroup_ = 0;
  std::optional<Reading> last_;
  double unexplained_ = 0;  ///< Growth that waits for its cause: the kernel updates each count in its own time.
  double bloat_ = 0;
  Time last_filled_{};
};

}  // namespace memscout::analysis
