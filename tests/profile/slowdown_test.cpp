// What keeps a profile's cost to a workload within bounds.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/profile/slowdown_budget.h"
#include "agent/profile/sources/survivors/breakpoints.h"
#include "agent/profile/stacks/node_hook.h"

namespace memscout::profile {
namespace {

Clock::time_point at_second(double second) { return after(Clock::time_point(), Seconds(second)); }

/// What a process that uses `cpu_share` loses in ten minutes, if something takes half a millisecond whenever it may.
Seconds lost_in_ten_minutes(double cpu_share) {
  constexpr Seconds kBurst{0.0005};
  SlowdownBudget budget(ProfileSettings(), at_second(0));
  Seconds lost{};
  for (int step = 0; step < 60'000; ++step) {
    const double second = step / 100.0;
    if (step % 100 == 0) budget.note_cpu_times({{7, Seconds(1000 + cpu_share * second)}}, at_second(second));
    if (!budget.has_credit(at_second(second))) continue;
    budget.spend(kBurst, at_second(second));
    lost += kBurst;
  }
  return lost;
}

TEST(SlowdownBudget, IsAHundredthOfTheTargetsOwnCpuTimeAndNotOfACpu) {
  for (const double cpu_share : {0.04, 0.07, 1.0}) {
    const double share_lost = lost_in_ten_minutes(cpu_share) / Seconds(600 * cpu_share);
    EXPECT_LT(share_lost, 0.01) << cpu_share;
    EXPECT_GT(share_lost, 0.007) << cpu_share;
  }
}

TEST(SlowdownBudget, LetsAnIdleTargetBeSampledALittle) {
  EXPECT_NEAR(lost_in_ten_minutes(0).count(), lost_in_ten_minutes(kLeastCpuOfASuspect).count(), 0.001);
  EXPECT_GT(lost_in_ten_minutes(0), Seconds::zero());
}

TEST(SlowdownBudget, EarnsNothingFromTheEarlierLifeOfANewProcess) {
  SlowdownBudget budget(ProfileSettings(), at_second(0));
  const auto idle = budget.income();
  budget.note_cpu_times({{7, Seconds(5)}}, at_second(1));
  budget.note_cpu_times({{7, Seconds(5)}, {8, Seconds(900)}}, at_second(2));
  EXPECT_EQ(budget.income(), idle);
}

TEST(BurstCosts, AllOfABurstFitsIntoTheLongestPause) {
  const auto longest = ProfileSettings().longest_pause;
  for (const auto hit : {Seconds(1e-7), Seconds(4e-6), Seconds(15e-6)}) {
    const survivors::BurstCosts costs{hit};
    EXPECT_LT(costs.hits_within(longest).value() * hit + costs.setting_up(), longest) << hit.count();
  }
}

TEST(BurstCosts, ThereAreNoBurstsWhereHitsAreTooSlow) {
  const survivors::BurstCosts costs{Seconds(80e-6)};
  EXPECT_THAT(costs.hits_within(Seconds(0.001)).error().message, ::testing::HasSubstr("takes 80 µs on this machine"));
  EXPECT_TRUE(costs.hits_within(Seconds(0.01)));
}

struct FakeHookProgram : NodeHook::Program {
  bool attached = false;
  bool refuses = false;
  Seconds rest{};

  Result<void> attach() override {
    attached = true;
    if (refuses) return fail("half of it was refused");
    return {};
  }
  void detach() override { attached = false; }
  [[nodiscard]] Seconds rest_called_for() const override { return rest; }
  void clear_call_for_rest() override { rest = {}; }
};

struct NodeHookTest : ::testing::Test {
  std::unique_ptr<FakeHookProgram> made = std::make_unique<FakeHookProgram>();
  FakeHookProgram& program = *made;
  NodeHook hook{std::move(made)};
};

TEST_F(NodeHookTest, IsAttachedOnlyWhileItIsHeld) {
  auto first = hook.hold([] {}, at_second(1)).value();
  auto second = hook.hold([] {}, at_second(2)).value();
  first.reset();
  hook.govern(at_second(3));
  EXPECT_EQ(hook.attached_since(), at_second(1));
  second.reset();
  hook.govern(at_second(4));
  EXPECT_FALSE(program.attached);
}

TEST_F(NodeHookTest, RestsForAsLongAsItsMeterSaysWhoeverHoldsIt) {
  bool was_attached = false;
  const auto held = hook.hold([&] { was_attached = program.attached; }, at_second(0));
  program.rest = Seconds(5);
  hook.govern(at_second(1));
  EXPECT_TRUE(was_attached) << "its holders get a last look";

  const auto newcomer = hook.hold([] {}, at_second(2));
  hook.govern(at_second(5.9));
  EXPECT_FALSE(program.attached);
  EXPECT_EQ(hook.attached_since(), std::nullopt);

  hook.govern(at_second(6));
  hook.govern(at_second(7));
  EXPECT_TRUE(program.attached);
  EXPECT_EQ(hook.attached_since(), at_second(6));
}

TEST_F(NodeHookTest, LeavesNothingAttachedAfterARefusal) {
  program.refuses = true;
  EXPECT_FALSE(hook.hold([] {}, at_second(0)));
  EXPECT_FALSE(program.attached);
}

}  // namespace
}  // namespace memscout::profile
