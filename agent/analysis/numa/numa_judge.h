#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "agent/analysis/lasting.h"
#include "agent/analysis/numa/numa_target.h"

namespace memscout::analysis {

/// Judges the machine's NUMA nodes and the kubelet's next restart, and measures each target's placement.
class NumaJudge {
 public:
  explicit NumaJudge(NumaSettings settings = {}) : settings_(settings) {}

  /// Call once a pass with every live target: those left out are forgotten. `recent_kills` may be of any kind.
  MachineNuma judge(Time now, const NumaSample& machine, std::span<const TargetSample> targets,
                    std::span<const OomKill> recent_kills = {});

 private:
  std::optional<RestartPrediction> follow_restart(const NumaSample& machine);

  NumaSettings settings_;
  std::optional<Time> previous_pass_;
  std::map<std::pair<CgroupId, std::string>, PlacementMeter> targets_;
  Lasting<bool> skewed_;

  // The latest replay, and what it was made from.
  std::shared_ptr<const MemoryCheckpoint> replayed_checkpoint_;
  NumaNodes replayed_nodes_;
  std::optional<RestartPrediction> replayed_;
};

}  // namespace memscout::analysis
