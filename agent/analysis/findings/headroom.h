#pragma once

#include <cstdint>
#include <optional>

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// Whether a peak of `taken` comes too near a limit that kills.
bool leaves_no_headroom(Bytes taken, Bytes limit);

/// A limit to suggest for a target that takes `peak`.
Bytes limit_with_headroom(Bytes peak);

/// `no_headroom`: the target is level, but its peaks come within a tenth of a limit that kills.
class HeadroomRule final : public RememberingRule<HeadroomRule> {
 public:
  std::optional<FindingFigures> look(const TargetReport& target, const Pass& now) override;

  static void fields(auto& codec, auto& self) {
    codec(1, self.cgroup_);
    codec(2, self.kills_);
    codec(3, self.last_peak_);
    codec(4, self.longest_gap_);
    codec(5, self.peak_);
  }

 private:
  void note_peak(Bytes taken, Time now);

  CgroupId cgroup_ = 0;
  std::uint64_t kills_ = 0;
  std::optional<Time> last_peak_;  ///< When it was last that near.
  Seconds longest_gap_{};          ///< Between two such times.
  Bytes peak_ = 0;
};

}  // namespace memscout::analysis
