#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "agent/analysis/numa/numa_target.h"

namespace memscout::analysis {

/// Judges the machine's NUMA nodes, each target's placement, and the kubelet's next restart.
class NumaJudge {
 public:
  /// `speedup` is how much faster the times given to judge() run than the real time of the samples' counters.
  explicit NumaJudge(NumaSettings settings = {}, double speedup = 1) : settings_(settings), speedup_(speedup) {}

  /// Call once a pass with every live target: those left out are forgotten. `recent_kills` may be of any kind.
  MachineNuma judge(Time now, const NumaSample& machine, std::span<const TargetSample> targets,
                    std::span<const OomKill> recent_kills = {});

 private:
  std::optional<RestartPrediction> follow_restart(const NumaSample& machine);

  NumaSettings settings_;
  double speedup_;
  std::optional<Time> previous_pass_;
  std::map<std::pair<CgroupId, std::string>, TargetNumaJudge> targets_;
  Lasting<bool> skewed_;

  // The latest replay, and what it was made from.
  std::shared_ptr<const MemoryCheckpoint> replayed_checkpoint_;
  NumaNodes replayed_nodes_;
  std::optional<RestartPrediction> replayed_;
};

}  // namespace memscout::analysis
