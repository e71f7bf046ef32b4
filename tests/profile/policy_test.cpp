#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <utility>

#include "agent/profile/glances.h"
#include "agent/profile/sources/objects/census_taker.h"
#include "agent/profile/sources/probe_safety.h"
#include "agent/profile/stacks/fault_ration.h"
#include "agent/profile/turns.h"

namespace memscout::profile {
namespace {

using ::testing::UnorderedElementsAre;

Clock::time_point at_minute(int minute) {
  return Clock::time_point(std::chrono::hours(1) + std::chrono::minutes(minute));
}

TEST(Turns, TheMostUrgentComeFirstAndTheRestInTurn) {
  Turns turns(2, Seconds(600));
  const std::vector<std::string> suspects{"a", "b", "c", "d", "e"};
  EXPECT_THAT(turns.choose(suspects, at_minute(0)), UnorderedElementsAre("a", "b"));
  EXPECT_THAT(turns.choose(suspects, at_minute(9)), UnorderedElementsAre("a", "b"));
  EXPECT_THAT(turns.choose(suspects, at_minute(10)), UnorderedElementsAre("c", "d"));
  EXPECT_THAT(turns.choose(suspects, at_minute(11)), UnorderedElementsAre("c", "d"));
  EXPECT_THAT(turns.choose(suspects, at_minute(20)), UnorderedElementsAre("e", "a"));
}

TEST(Turns, ATargetKeepsItsPlaceWhileNobodyWaits) {
  Turns turns(2, Seconds(600));
  turns.choose({"a", "b"}, at_minute(0));
  EXPECT_THAT(turns.choose({"b", "a"}, at_minute(99)), UnorderedElementsAre("a", "b"));
}

TEST(Turns, AnUrgentNewcomerTakesThePlaceOfTheLeastUrgent) {
  Turns turns(2, Seconds(600));
  turns.choose({"a", "b"}, at_minute(0));
  EXPECT_THAT(turns.choose({"a", "b", "slow"}, at_minute(1)), UnorderedElementsAre("a", "b"));
  EXPECT_THAT(turns.choose({"fast", "a", "b", "slow"}, at_minute(2)), UnorderedElementsAre("fast", "a"));
}

/// The share of a day in which the hooks are on, and that in which they slow a storm.
std::pair<double, double> traced_and_slowed(const std::function<bool(int minute)>& is_storm) {
  constexpr int kMinutes = 24 * 60;
  FaultRation ration(/*speedup=*/1);
  ration.account(false, at_minute(0));
  double traced = 0;
  double slowed = 0;
  for (int minute = 0; minute < kMinutes; ++minute) {
    const bool slowing = !ration.resting() && is_storm(minute);
    traced += ration.resting() ? 0 : 1;
    slowed += slowing ? 1 : 0;
    ration.account(slowing, at_minute(minute + 1));
  }
  return {traced / kMinutes, slowed / kMinutes};
}

TEST(FaultRation, AnEndlessStormMeetsTheHooksForTwoMinutesInSeven) {
  const auto [traced, slowed] = traced_and_slowed([](int /*minute*/) { return true; });
  EXPECT_NEAR(traced, 2.0 / 7, 0.01);
  EXPECT_NEAR(slowed, 2.0 / 7, 0.01);
}

TEST(FaultRation, ShortCalmsDoNotCancelAStorm) {
  EXPECT_LE(traced_and_slowed([](int minute) { return minute % 2 == 0; }).second, 2.0 / 7);
}

TEST(FaultRation, AStormNowAndThenBreaksNoProfile) {
  EXPECT_EQ(traced_and_slowed([](int minute) { return minute % 5 == 0; }).first, 1);
}

TEST(FaultRation, AStretchThatRanOverGetsALongerRest) {
  FaultRation ration(/*speedup=*/1);
  ration.account(true, at_minute(0));
  ration.account(true, at_minute(4));
  ration.account(false, at_minute(13));
  EXPECT_TRUE(ration.resting());
  ration.account(false, at_minute(14));
  EXPECT_FALSE(ration.resting());
}

TEST(Glances, EachTargetNearABoundGetsOneInItsTurn) {
  Glances glances(Seconds(300));
  const std::vector<Suspect> suspects{
      {.name = "leaking", .resources = {Resource::memory}}, {.name = "a"}, {.name = "b"}};
  EXPECT_EQ(glances.choose(suspects, at_minute(0))->name, "a");
  glances.done("a", at_minute(0));
  EXPECT_EQ(glances.choose(suspects, at_minute(1))->name, "b");
  EXPECT_EQ(glances.choose(suspects, at_minute(6))->name, "b") << "one that has begun is finished first";
  glances.done("b", at_minute(6));
  EXPECT_EQ(glances.choose(suspects, at_minute(6))->name, "a");
  glances.done("a", at_minute(6));
  EXPECT_EQ(glances.choose(suspects, at_minute(7)), nullptr);
}

TEST(TokenBucket, CensusesThatWaitForItKeepToTheirShare) {
  constexpr Seconds kCost{0.12};
  auto now = at_minute(0);
  TokenBucket credit(0.015, Seconds(0.3), now);
  Seconds spent{};
  for (; (now = std::max(now, credit.time_of(kCost))) < at_minute(10); spent += kCost) {
    now = after(now, kCost);
    credit.spend(kCost, now);
  }
  EXPECT_NEAR(spent / Seconds(600), 0.015, 0.001);

  credit.spend({}, at_minute(600));
  credit.spend(Seconds(1), at_minute(600));
  EXPECT_GT(credit.time_of({}), after(at_minute(600), Seconds(30))) << "idle hours must not be saved up";
}

TEST(ReturnProbes, AreRefusedWhereTheyCouldKill) {
  const ProbedKernel old{"6.1.0-18-amd64", false};
  const ProbedKernel affected{"6.12.9+bpo-amd64", true};
  const ProbedKernel backported{"5.14.0-570.el9.x86_64", true};
  const ProbedKernel mended{"7.0-rc1", true};
  const auto* filtered = "Name:\tapp\nSeccomp:\t2\n";
  const auto* shadowed = "Seccomp:\t0\nx86_Thread_features:\tshstk \n";
  EXPECT_TRUE(return_probe_hazard(filtered, affected));
  EXPECT_TRUE(return_probe_hazard(filtered, backported));
#ifdef __x86_64__
  EXPECT_TRUE(return_probe_hazard(shadowed, old));
#endif
  EXPECT_FALSE(return_probe_hazard(filtered, old));
  EXPECT_FALSE(return_probe_hazard(filtered, mended));
  EXPECT_FALSE(return_probe_hazard(shadowed, affected));
}

TEST(ReturnProbes, AreAllowedUnderSeccompFromTheStableReleasesWithTheFix) {
  const auto* filtered = "Seccomp:\t2\n";
  for (const auto* release : {"6.12.14", "6.12.38+deb13-amd64", "6.13.3-arch1-1", "6.14.0-15-generic"}) {
    EXPECT_FALSE(return_probe_hazard(filtered, {release, true})) << release;
  }
  for (const auto* release : {"6.11.14", "6.12.13", "6.12.0-55.el10.x86_64", "6.12-14", "6.13.2", "6.13-rc7", ""}) {
    EXPECT_TRUE(return_probe_hazard(filtered, {release, true})) << release;
  }
}

}  // namespace
}  // namespace memscout::profile
