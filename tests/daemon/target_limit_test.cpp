#include <gmock/gmock.h>

#include "tests/daemon/scripted_reporter.h"

namespace memscout::daemon {
namespace {

using namespace std::chrono_literals;

/// Has room for two targets.
class CrowdedNode : public ScriptedReporter {
 protected:
  CrowdedNode() {
    settings_.max_targets = 2;
    restart_agent();
  }

  void start_large_idle_ones() {
    for (const auto* name : {"large1", "large2", "large3"}) {
      start(name, [](std::uint64_t /*age*/, TargetSample& sample) { sample.memory->anon = 8 * kGiB; });
    }
  }
};

TEST_F(CrowdedNode, ALeakKeepsItsPlaceAmongLargerTargetsAndAcrossARestartOfTheAgent) {
  start("app", leaks);
  run(40min);
  start_large_idle_ones();
  run(1min);
  restart_agent();
  run(1min);
  EXPECT_EQ(report_->targets_left_out, 2);
  EXPECT_EQ(target("app").verdicts.at(Resource::memory).state, State::leaking);
}

TEST_F(CrowdedNode, ASmallTargetThatSurvivesAKillIsNotReportedAsEnded) {
  start("app", idles);
  start_large_idle_ones();
  run(1min);
  EXPECT_THAT(scrape(), ::testing::Not(::testing::HasSubstr("target=\"app\"")));
  oom_kill(running_.at("app").identity);
  pass();
  EXPECT_FALSE(target("app").gone);
}

class DeadTarget : public ScriptedReporter {};

TEST_F(DeadTarget, KeepsItsChartWhenItsSuccessorTakesOverItsHistory) {
  start("app-1", leaks);
  run(20min);
  const auto points = target("app-1").chart(Resource::memory).size();
  oom_kill(running_.at("app-1").identity);
  end("app-1", {.signal = SIGKILL});
  pass();
  start("app-2", idles);
  run(10min);
  EXPECT_GT(target("app-2").verdicts.at(Resource::memory).restarts, 0);
  EXPECT_GE(target("app-1").chart(Resource::memory).size(), points);
}

TEST_F(DeadTarget, HandsTheTimesOfItsKillsToItsRetry) {
  std::vector<WallTime> times;
  for (const auto* name : {"job-1", "job-2", "job-3"}) {
    start(name, leaks);
    run(1min);
    times.push_back(now_.wall + 1s);
    oom_kill(running_.at(name).identity);
    end(name, {.signal = SIGKILL});
    pass();
  }
  restart_agent();
  pass();
  EXPECT_EQ(target("job-3").post_mortem->oom_kill_times, times);
}

}  // namespace
}  // namespace memscout::daemon
