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

}  // namespace
}  // namespace memscout::daemon
