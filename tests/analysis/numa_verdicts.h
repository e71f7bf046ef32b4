#pragma once

#include <gmock/gmock.h>

#include <functional>

#include "agent/analysis/findings/finding_judge.h"
#include "agent/analysis/numa/numa_judge.h"
#include "tests/support/numa_machines.h"

namespace memscout::analysis {

using testing::numa_machine;
using testing::placed_target;

class NumaVerdicts : public ::testing::Test {
 protected:
  using Reasons = std::vector<NumaReason>;

  /// Passes of 10 s. Returns the first target's findings at the end.
  Reasons after_minutes(double minutes) {
    for (int pass = 0; pass < minutes * 6; ++pass) {
      now += Seconds{10};
      auto& traced = targets[0].traced;
      traced.pages_migrated = traced.pages_migrated.value_or(0) + pages_a_pass;
      traced.tasks_migrated = traced.tasks_migrated.value_or(0) + tasks_a_pass;
      if (each_pass) each_pass();
      result = judge.judge(now, machine, targets, kills);
      judge_placements(findings, {{.time = now, .speedup = speedup}}, targets, result);
    }
    return verdict().reasons();
  }
  Reasons settled(TargetSample target) {
    targets = {std::move(target)};
    return after_minutes(15);
  }
  const TargetNuma& verdict() { return result.targets.at(0); }
  Placement& placement() { return targets[0].placement; }

  void promise_memory_on_node_0() {
    machine.memory_checkpoint = checkpoint(testing::RunningKubelet(machine.nodes).add("uid", {0}, kGiB).checkpoint);
  }
  template <typename T>
  static CheckpointFile<T> checkpoint(T content) {
    return testing::checkpoint_file(std::move(content));
  }

  NumaSample machine = numa_machine({0, 1});
  std::vector<TargetSample> targets{placed_target({{0, 512}}, {{0, 1}})};
  std::uint64_t pages_a_pass = 0;
  std::uint64_t tasks_a_pass = 0;
  std::function<void()> each_pass;
  std::vector<OomKill> kills;
  NumaJudge judge;
  FindingJudge findings;
  double speedup = 1;
  Time now;
  MachineNuma result;
};

}  // namespace memscout::analysis
