#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/profile/sources/probe_safety.h"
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

TEST(ReturnProbes, AreRefusedWhereTheyCouldKill) {
  const ProbedKernel old{"6.1.0-18-amd64", false};
  const ProbedKernel affected{"6.12.9+bpo-amd64", true};
  const ProbedKernel backported{"5.14.0-570.el9.x86_64", true};
  const ProbedKernel mended{"7.0-rc1", true};
  const auto* filtered = "Name:\tapp\nSeccomp:\t2\n";
  const auto* shadowed = "Seccomp:\t0\nx86_Thread_features:\tshstk \n";
  EXPECT_TRUE(return_probe_hazard(filtered, affected));
  EXPECT_TRUE(return_probe_hazard(filtered, backported));
  EXPECT_TRUE(return_probe_hazard(shadowed, old));
  EXPECT_FALSE(return_probe_hazard(filtered, old));
  EXPECT_FALSE(return_probe_hazard(filtered, mended));
  EXPECT_FALSE(return_probe_hazard(shadowed, affected));
}

}  // namespace
}  // namespace memscout::profile
