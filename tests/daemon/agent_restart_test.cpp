// What a restart of the agent keeps, beside the detector's history.

#include <gmock/gmock.h>

#include "tests/daemon/scripted_reporter.h"

namespace memscout::daemon {
namespace {

using namespace std::chrono_literals;

class AgentRestart : public ScriptedReporter {
 protected:
  static void is_throttled(std::uint64_t age, TargetSample& sample) {
    sample.rooms = {{Bound::high, 0, 96 * kMiB}};
    sample.strain.stalled = Seconds(age) * 0.9;
  }
};

TEST_F(AgentRestart, FindingsStandWithoutAGapOrANewEventAndStillClear) {
  start("app", is_throttled);
  node_.quotas = {{"fs.inotify.max_user_instances", 1000, 120, 128, {{running_.at("app").identity.id, 120}}}};
  run(5min);
  const auto before = target("app").findings;
  ASSERT_EQ(before.size(), 2);
  events_.clear();
  node_.quotas.front().used = 100;  // too few to raise it, and too many to clear it
  restart_agent();
  for (int passes = 0; passes < 10; ++passes) {
    pass();
    ASSERT_EQ(target("app").findings.size(), 2);
    for (const int index : {0, 1}) EXPECT_EQ(target("app").findings[index].since, before[index].since);
  }
  EXPECT_THAT(events<FindingChanged>(), ::testing::IsEmpty());

  restart_agent();
  node_.quotas.clear();
  running_.at("app").script = idles;
  run(2min);
  EXPECT_TRUE(target("app").findings.empty());
  EXPECT_EQ(events<FindingChanged>().size(), 2);
}

TEST_F(AgentRestart, ARebootEndsTheFindingsThoughACgroupGetsItsOldId) {
  node_.boot = "first";
  start("app", is_throttled);
  run(5min);
  ASSERT_EQ(target("app").findings.size(), 1);
  restart_agent();
  node_.boot = "second";
  pass();
  EXPECT_TRUE(target("app").findings.empty());
}

TEST_F(AgentRestart, AProcessAtItsLimitIsStillLeaking) {
  start("app", [](std::uint64_t /*age*/, TargetSample& sample) {
    sample.descriptors = 1024;
    sample.rooms = {{Bound::descriptors, 0, 1024}};
  });
  run(20min);
  restart_agent();
  pass();
  EXPECT_EQ(target("app").verdicts.at(Resource::descriptors).state, State::leaking);
}

TEST_F(AgentRestart, RecentRestartsAndThePilesOfAPostMortemAreKept) {
  start("app", [](std::uint64_t age, TargetSample& sample) { sample.descriptors = 10 + age; });
  piles_[Resource::descriptors].largest = {{.name = {.kind = PileKind::pipe}, .amount = 2400}};
  piles_[Resource::mounts].amount = 5;  // not suspect, so of an earlier death
  run(40min);
  end("app", {.exit_code = 1});
  pass();
  restart_agent();
  pass();
  const auto& piles = target("app").post_mortem->piles;
  ASSERT_EQ(piles.size(), 1);
  EXPECT_EQ(piles.at(Resource::descriptors).largest.at(0).amount, 2400);
  EXPECT_EQ(target("app").endings.at(0).exit_code, 1);
}

TEST_F(AgentRestart, AKillWhileItWasDownIsCountedOnceAndOneBeforeTheFirstAgentIsNot) {
  start("app", idles);
  const auto pass_with_victims = [this](std::uint64_t victims) {
    const auto& app = running_.at("app").identity;
    kill_counters_ = {.time = now_.wall, .by_path = {{"/app", {.id = app.id, .victims = victims, .target = app}}}};
    pass();
  };
  pass_with_victims(7);
  EXPECT_EQ(target("app").sample.oom_kills, 0);
  for (int restart = 0; restart < 2; ++restart) {
    restart_agent();
    pass_with_victims(8);
    EXPECT_EQ(target("app").sample.oom_kills, 1);
    EXPECT_THAT(words("app"), ::testing::HasSubstr("while no agent was running"));
  }
  EXPECT_EQ(events<Died>().size(), 1);
}

TEST_F(AgentRestart, ADeadTargetKeepsTheChartThatItsSuccessorTookOver) {
  start("web-a", leaks);
  run(40min);
  oom_kill(running_.at("web-a").identity);
  end("web-a", {.signal = SIGKILL});
  run(20s);
  start("web-b", leaks);
  run(1min);
  const auto before = target("web-a").chart(Resource::memory);
  ASSERT_GT(before.size(), 10);
  restart_agent();
  pass();
  const auto after = target("web-a").chart(Resource::memory);
  ASSERT_EQ(after.size(), before.size());
  EXPECT_EQ(after.back().time, before.back().time);
  EXPECT_EQ(after.back().peak, before.back().peak);
}

}  // namespace
}  // namespace memscout::daemon
