#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <utility>

#include "agent/heaps/scheduler.h"
#include "agent/profile/answers.h"
#include "agent/profile/sources/probe_safety.h"
#include "agent/profile/spot_checks.h"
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

TEST(SpotChecks, EachTargetNearABoundGetsOneInItsTurn) {
  SpotChecks spot_checks(Seconds(300));
  const std::vector<Suspect> suspects{
      {.name = "leaking", .resources = {Resource::memory}}, {.name = "a"}, {.name = "b"}};
  EXPECT_EQ(spot_checks.choose(suspects, at_minute(0))->name, "a");
  spot_checks.done("a", at_minute(0));
  EXPECT_EQ(spot_checks.choose(suspects, at_minute(1))->name, "b");
  EXPECT_EQ(spot_checks.choose(suspects, at_minute(6))->name, "b") << "one that has begun is finished first";
  spot_checks.done("b", at_minute(6));
  EXPECT_EQ(spot_checks.choose(suspects, at_minute(6))->name, "a");
  spot_checks.done("a", at_minute(6));
  EXPECT_EQ(spot_checks.choose(suspects, at_minute(7)), nullptr);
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

Profile profile_blaming(const std::string& function) {
  return {.evidence = {{.stacks = {{.frames = {{function}}, .held = 1}}, .held = 1}}};
}

TEST(Answers, ATargetRestsOnceItsAnswerHasStoodAndThenEverLonger) {
  Answers answers(1);
  const Suspect cart{.name = "cart", .cgroup_ids = {1}, .resources = {Resource::memory}};
  answers.note(cart, {}, at_minute(0));
  EXPECT_FALSE(answers.is_answered("cart"));
  answers.note(cart, profile_blaming("warm_up"), at_minute(1));
  answers.note(cart, profile_blaming("remember"), at_minute(3));
  answers.note(cart, profile_blaming("remember"), at_minute(5));
  EXPECT_FALSE(answers.is_resting("cart", at_minute(5))) << "its answer has changed";
  answers.note(cart, profile_blaming("remember"), at_minute(6));
  EXPECT_TRUE(answers.is_resting("cart", at_minute(20)));
  EXPECT_FALSE(answers.is_resting("cart", at_minute(22)));
  for (const int minute : {22, 25}) answers.note(cart, profile_blaming("remember"), at_minute(minute));
  EXPECT_TRUE(answers.is_resting("cart", at_minute(54)));

  auto restarted = cart;
  restarted.cgroup_ids = {2};
  answers.follow({restarted});
  EXPECT_FALSE(answers.is_answered("cart"));
}

TEST(Answers, ATargetRestsLaterWhileALineIsSought) {
  Answers answers(1);
  const Suspect cart{.name = "cart", .cgroup_ids = {1}, .resources = {Resource::memory}};
  auto profile = profile_blaming("remember");
  profile.seeks_line = true;
  for (const int minute : {0, 14}) answers.note(cart, profile, at_minute(minute));
  EXPECT_FALSE(answers.is_resting("cart", at_minute(14)));
  answers.note(cart, profile, at_minute(15));
  EXPECT_TRUE(answers.is_resting("cart", at_minute(15)));
}

}  // namespace
}  // namespace memscout::profile
