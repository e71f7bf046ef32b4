#pragma once

// The findings on a ceiling: one that is too high for the target's limit, and a heap's that is too low for its data.

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// `no_headroom`. A runtime takes all the heap that it may, sooner or later. If that does not fit under the limit
/// beside what else the target holds, the kernel kills it before the runtime collects in earnest.
class HeapFitRule final : public RememberingRule<HeapFitRule> {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;

  static void fields(auto& codec, auto& self) {
    codec(1, self.cgroup_);
    codec(2, self.outside_);
  }

 private:
  CgroupId cgroup_ = 0;
  Bytes outside_ = 0;  ///< What it holds beside its heap, as last known.
};

/// `no_headroom`: the target is `filling`, and meets its limit before its ceiling.
class CeilingFitRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;
};

/// `heap_full`. A heap that is `leaking` has that alarm instead.
class HeapFullRule final : public FindingRule {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;

 private:
  std::uint64_t checks_ = 0;
  Time last_checked_ = Time::min();
};

}  // namespace memscout::analysis
