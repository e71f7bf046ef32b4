#pragma once

#include <cstdint>
#include <optional>

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// `huge_page_bloat`. A program gains anonymous memory only by page faults. What it gains beyond that while khugepaged
/// is at work on it was filled in. Faults that bring no lasting memory hide as much, so this errs low.
class HugePageBloatRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Moment& now) override;

 private:
  struct Reading {
    CgroupId cgroup = 0;
    Bytes anon = 0;  ///< With what is in swap.
    std::uint64_t faults = 0;
    HugePages huge;
  };

  void account(const Reading& before, const Reading& after, Time now);

  std::optional<Reading> last_;
  double unexplained_ = 0;  ///< Growth that waits for its cause: the kernel updates each count in its own time.
  double bloat_ = 0;
  Time last_filled_{};
};

}  // namespace memscout::analysis
