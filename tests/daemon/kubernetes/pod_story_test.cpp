#include "agent/daemon/kubernetes/pod_story.h"

#include <gmock/gmock.h>

#include "agent/daemon/changes.h"
#include "tests/support/sample_reports.h"

namespace memscout::daemon {
namespace {

using std::chrono::minutes;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class PodsStory : public ::testing::Test {
 protected:
  PodsStory() {
    target.sample.identity.pod = {"shop", "cart", "app"};
    target.sample.identity.pod_uid = "0a1b";
  }

  /// The reasons of what one more pass tells.
  std::vector<std::string> pass(Allowance::Clock::duration later = std::chrono::seconds(10)) {
    told.clear();
    now_ += later;
    const auto report = std::make_shared<Report>(output::report_of({target}));
    story_.follow(PassFinished{report}, now_);
    for (const auto& event : changes_between(last_, *report)) story_.follow(event, now_);
    last_ = *report;
    std::vector<std::string> reasons(told.size());
    std::ranges::transform(told, reasons.begin(), &PodNotice::reason);
    return reasons;
  }
  void dies(const PostMortem& post_mortem) { story_.follow(Died{post_mortem}, now_); }
  State& state() { return target.verdicts.at(Resource::memory).state; }

  TargetReport target = output::staircase_target();
  std::vector<PodNotice> told;
  bool has_room = true;

 private:
  Allowance::Clock::time_point now_{std::chrono::hours(1)};
  Report last_;
  PodStory story_{[this](const PodNotice& notice) {
    if (has_room) told.push_back(notice);
    return has_room;
  }};
};

TEST_F(PodsStory, TellsALeakThenItsCauseThenItsEndAndNoMereSuspicion) {
  state() = State::suspect;
  EXPECT_THAT(pass(), IsEmpty());
  state() = State::leaking;
  ASSERT_THAT(pass(), ElementsAre("Leaking"));
  EXPECT_EQ(told[0].message,
            "Container app is leaking: +33 MiB every 60 s for 42 min (1.9 GiB/h, range 1.8 to 2.0). "
            "It reaches the node's memory in about 6 h.");
  EXPECT_EQ(told[0].pod_uid, "0a1b");
  EXPECT_THAT(pass(), IsEmpty());
  target.profile = output::profile_blaming("keep");
  target.cause = Cause{Resource::memory, "function", "keep"};
  ASSERT_THAT(pass(), ElementsAre("LeakCause"));
  EXPECT_EQ(told[0].message, "75% of the growth was first touched by keep.");
  target.verdicts = output::stable_target().verdicts;
  ASSERT_THAT(pass(), ElementsAre("LeakEnded"));
  EXPECT_FALSE(told[0].warning);
}

TEST_F(PodsStory, ARestartIsNoEndOfALeak) {
  pass();
  state() = State::suspect;
  EXPECT_THAT(pass(), ElementsAre("VerdictChanged"));
}

TEST_F(PodsStory, WhatStandsIsToldAgainWithinTheHour) {
  pass();
  EXPECT_THAT(pass(minutes(45)), IsEmpty());
  EXPECT_THAT(pass(minutes(10)), ElementsAre("Leaking"));
}

TEST_F(PodsStory, WhatStandsWaitsForRoom) {
  has_room = false;
  for (int i = 0; i < 10; ++i) pass();
  has_room = true;
  EXPECT_THAT(pass(), ElementsAre("Leaking"));
}

TEST_F(PodsStory, NothingIsToldOfAHostService) {
  target.sample.identity.pod.reset();
  dies({.kill = {.target = target.sample.identity}});
  EXPECT_THAT(told, IsEmpty());
  EXPECT_THAT(pass(), IsEmpty());
}

TEST_F(PodsStory, TellsFindingsButNotRemoteMemoryThatNobodyPinned) {
  state() = State::stable;
  target.findings = {{NoHeadroom{.peak = kGiB, .limit = kGiB, .suggested_limit = 2 * kGiB}}};
  target.numa.remote = RemoteMemory{.apart = {1, 20, 1}, .memory_nodes = {0}, .cpu_nodes = {1}};
  EXPECT_THAT(pass(), ElementsAre("NoHeadroom"));
  target.numa.pinned = true;
  EXPECT_THAT(pass(), ElementsAre("NumaRemote"));
  target.findings.clear();
  ASSERT_THAT(pass(), ElementsAre("FindingCleared"));
  EXPECT_EQ(told[0].message, "Container app no longer has the finding NoHeadroom.");
}

TEST_F(PodsStory, FindingsNameNeitherThreadsNorOtherTenants) {
  state() = State::stable;
  target.findings = {{OversizedPool{.busy_threads = 16, .quota_cpus = 1, .thread_name = "secret"}}};
  target.numa.node_pressure = NodePressure{.nodes = {0}, .filler = NodeFiller{"secret", kGiB}};
  target.numa.caused_kill = CausedKill{"secret", WallTime::max(), {0}};
  ASSERT_THAT(pass(), ::testing::UnorderedElementsAre("OversizedPool", "NumaNodePressure", "NumaCausedKill"));
  for (const auto& notice : told) EXPECT_EQ(notice.message.find("secret"), std::string::npos) << notice.message;
}

TEST_F(PodsStory, TellsDeathsButNotARolloutNorAnotherTenantsName) {
  PostMortem death{.kill = {.target = target.sample.identity, .bound = Bound::node, .caused_by = "bank/ledger/app"},
                   .verdicts = target.verdicts,
                   .profile = output::profile_blaming("keep")};
  dies(death);
  death.oom_killed = false;
  dies(death);
  death.ran_out = true;
  death.ending = Ending{.exit_code = 3};
  dies(death);
  ASSERT_EQ(told.size(), 2U);
  EXPECT_EQ(told[0].reason, "OOMKill");
  EXPECT_THAT(told[0].message,
              ::testing::AllOf(HasSubstr("leaking"), HasSubstr("keep"), ::testing::Not(HasSubstr("bank"))));
  EXPECT_EQ(told[1].reason, "DiedOfLeak");
  EXPECT_THAT(told[1].message, HasSubstr("exited with code 3"));
}

TEST_F(PodsStory, AStormOfKillsIsRationedAndDoesNotDrownTheLeak) {
  const auto storm = [this] {
    told.clear();
    for (int i = 0; i < 100; ++i) dies({.kill = {.target = target.sample.identity}});
    return told.size();
  };
  EXPECT_EQ(storm(), 3U);
  EXPECT_THAT(pass(minutes(11)), ElementsAre("Leaking"));
  EXPECT_EQ(storm(), 1U);
}

}  // namespace
}  // namespace memscout::daemon
