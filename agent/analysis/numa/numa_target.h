#pragma once

#include <vector>

#include "agent/analysis/numa/numa_placement.h"

namespace memscout::analysis {

/// Follows where one target runs, and measures how far its memory is from there. The findings are in
/// findings/remote.h.
class PlacementMeter {
 public:
  /// `elapsed` is the time since the previous pass.
  TargetNuma measure(const NumaSample& machine, const TargetSample& target, Seconds elapsed);

 private:
  void follow_threads(const Placement& placement, const std::vector<int>& cpu_nodes, Seconds elapsed);
  std::optional<double> follow_accesses(const Placement& placement, Seconds elapsed);

  NodeShares cpu_weights_;  ///< Where it ran lately, fading as it runs more.
  double interleaving_share_ = 0;
  Seconds cpu_time_{};  ///< Fading with time, like the next.
  SampledAccesses accesses_;
};

}  // namespace memscout::analysis
