// What is said first of a target, when it gets an all-clear, and which changes are events.

#include <gmock/gmock.h>

#include "agent/daemon/changes.h"
#include "tests/daemon/scripted_reporter.h"

namespace memscout::daemon {
namespace {

using FirstThings = ScriptedReporter;

TEST_F(FirstThings, AThreadLeakIsNoHeapLeakWhenItsStacksAddUp) {
  using ::testing::HasSubstr;
  start("app", [](std::uint64_t age, TargetSample& sample) {
    sample.tasks->threads += age / 2;
    sample.memory->anon += age / 2 * 40 * kKiB;
    sample.rooms = {{Bound::pids, 6000 - sample.tasks->threads, 6000}};
  });
  run(std::chrono::hours(1));
  EXPECT_THAT(
      words("app"),
      ::testing::AllOf(::testing::StartsWith("app is leaking threads"), HasSubstr("the pid limit of 6000"),
                       HasSubstr("no more than its leak of threads accounts for"), ::testing::Not(HasSubstr("heap"))));
  EXPECT_NE(target("app").verdicts.at(Resource::memory).state, State::leaking);
}

TEST_F(FirstThings, AThreadLeakThatMeetsTheMemoryLimitFirstSaysSo) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    sample.tasks->threads += age / 2;
    sample.memory->anon += age / 2 * 100 * kKiB;
    sample.rooms = {{Bound::pids, 60'000, 60'000}, {Bound::container, 512 * kMiB - sample.memory->anon, 512 * kMiB}};
  });
  run(std::chrono::hours(1));
  EXPECT_THAT(words("app"), ::testing::HasSubstr("What comes with that leak reaches its limit of 512 MiB"));
}

TEST_F(FirstThings, NothingNeedsDoingOnlyWhenNothingIsHidden) {
  using ::testing::HasSubstr;
  start("plain", idles);
  start("dentries",
        [](std::uint64_t, TargetSample& sample) { sample.memory = {.anon = 100 * kMiB, .unitemised = 4 * kMiB}; });
  start("v1",
        [](std::uint64_t, TargetSample& sample) { sample.memory = {.anon = 100 * kMiB, .unitemised = 80 * kMiB}; });
  start("unread", [](std::uint64_t, TargetSample& sample) { sample.memory.reset(); });
  run(std::chrono::minutes(20));
  for (const auto* name : {"plain", "dentries"}) EXPECT_THAT(words(name), HasSubstr("Nothing needs doing"));
  EXPECT_THAT(words("v1"), HasSubstr("cannot see its kernel memory"));
  EXPECT_THAT(words("unread"), HasSubstr("cannot see its memory"));
  for (const auto* name : {"v1", "unread"}) EXPECT_THAT(words(name), ::testing::Not(HasSubstr("Nothing needs doing")));
}

TEST_F(FirstThings, ARestartOfTheAgentMakesEventsOnlyForWhatChanged) {
  start("stands", leaks);
  start("restarted", leaks);
  run(std::chrono::minutes(40));
  ASSERT_EQ(events<VerdictChanged>().back().verdict.state, State::leaking);
  events_.clear();
  restart_agent();
  start("restarted", idles);
  pass();
  const auto changes = events<VerdictChanged>();
  ASSERT_FALSE(changes.empty());
  EXPECT_THAT(changes, ::testing::Each(::testing::Field(&VerdictChanged::target, "restarted")));
  EXPECT_EQ(changes.front().from, State::leaking);
}

TEST(Changes, AFindingIsRaisedOnceAndClearedOnce) {
  const auto quiet = output::report_of({output::stable_target()});
  auto throttled = quiet;
  throttled.targets.front().findings = {{Throttled()}};
  EXPECT_TRUE(changes_between(throttled, throttled).empty());
  EXPECT_TRUE(std::get<FindingChanged>(changes_between(quiet, throttled).at(0)).raised);
  EXPECT_FALSE(std::get<FindingChanged>(changes_between(throttled, quiet).at(0)).raised);
}

}  // namespace
}  // namespace memscout::daemon
