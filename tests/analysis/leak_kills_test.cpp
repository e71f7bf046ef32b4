// Which OOM kills are a leak.

#include <gtest/gtest.h>

#include "tests/analysis/leak_node.h"

namespace memscout::testing {
namespace {

/// Holds `held(age)` MiB under a limit of 1 GiB, and has had `kills(age)` kills.
LeakNode::Script limited_to_a_gibibyte(const Curve& held, const Curve& kills) {
  return [=](double age, TargetSample& sample) {
    sample.memory->anon = mebibytes(held(age));
    sample.rooms = {{Bound::container, minus_or_zero(kGiB, sample.memory->held()), kGiB}};
    sample.oom_kills = static_cast<std::uint64_t>(kills(age));
  };
}

TEST(KillRule, AChildKilledFromALevelFloorIsNoLeak) {
  for (const double period : {10.0, 30.0, 5 * kMinute, 3 * kHour}) {
    for (const bool burst_is_seen : {false, true}) {
      SCOPED_TRACE(::testing::Message() << "every " << period << " s, seen " << burst_is_seen);
      const auto held = [=](double t) {
        return burst_is_seen && period > 10 && std::fmod(t + 10, period) == 0 ? 1000 : 200;
      };
      LeakNode node;
      node.run(10);
      node.start("app", limited_to_a_gibibyte(held, [=](double t) { return std::floor(t / period); }));
      node.run(8 * period + 20 * kMinute);
      EXPECT_EQ(node.memory["app"].until(State::suspect), kNever);
      EXPECT_GE(node.memory["app"].last().burst_kills, 7);
      EXPECT_EQ(node.memory["app"].last().restarts, 0);
    }
  }
}

TEST(KillRule, ABurstThatTakesAThirdOfTheTimeIsStillNoLeak) {
  constexpr double kPeriod = 6 * kMinute;
  constexpr double kBurst = 2 * kMinute;
  const auto held = [=](double t) {
    return 200 + std::max(0.0, std::fmod(t, kPeriod) - (kPeriod - kBurst)) / kBurst * 820;
  };
  LeakNode node;
  node.run(10);
  node.start("app", limited_to_a_gibibyte(held, [=](double t) { return std::floor(t / kPeriod); }));
  node.run(8 * kPeriod + 30);
  EXPECT_EQ(node.memory["app"].last().recent_kills, 0);
  EXPECT_GE(node.memory["app"].last().burst_kills, 7);
}

TEST(KillRule, AContainerKilledByBurstsHoursApartIsNoLeak) {
  LeakNode node;
  const auto held = [](double t) { return std::min(20 + t, 300.0) + std::max(0.0, t - 3 * kHour) * 20; };
  for (int kills = 0; kills < 5; ++kills) {
    node.start("app", limited_to_a_gibibyte(with_noise(held, 0.01), [=](double) { return kills; }));
    node.run(3 * kHour + (kills < 4 ? 40 : 0));
  }
  EXPECT_EQ(node.memory["app"].alarms(), 0);
  EXPECT_EQ(node.memory["app"].last().burst_kills, 4);

  node.start("app", limited_to_a_gibibyte([](double) { return 300; }, [](double) { return 4; }));
  node.run(7 * kHour);
  EXPECT_EQ(node.memory["app"].last().burst_kills, 0) << "they have stopped";
}

TEST(KillRule, AClimbToTheLimitAgainAndAgainIsALeak) {
  for (const double life : {kMinute, 4 * kMinute, 12 * kMinute}) {
    const auto held = [=](double t) { return 50 + 970 * tooth(t, life); };
    LeakNode node;
    node.start("worker", limited_to_a_gibibyte(held, [=](double t) { return std::floor(t / life); }));
    for (int kills = 0; kills < 4; ++kills) {
      node.start("container", limited_to_a_gibibyte(held, [=](double) { return kills; }));
      node.run(life);
    }
    for (const auto* name : {"worker", "container"}) {
      EXPECT_EQ(node.memory[name].until(Shape::crash_loop), 3 * life) << name << " " << life;
      EXPECT_EQ(node.memory[name].last().burst_kills, 0);
    }
  }
}

TEST(KillRule, ACrashDuringALeakCountsAsAKillForWhatGrew) {
  LeakNode node;
  node.start("app", [](double age, TargetSample& sample) { sample.tasks->threads += static_cast<int>(age / 10); });
  node.run(kHour);
  node.start("app", [](double age, TargetSample& sample) { sample.ran_out = age == 0; });
  node.run(5 * kMinute);
  EXPECT_EQ(node.threads["app"].last().state, State::leaking);
  EXPECT_EQ(node.threads["app"].alarms(), 1);
  EXPECT_EQ(node.memory["app"].until(State::suspect), kNever);
  EXPECT_EQ(node.memory["app"].last().burst_kills, 0);
}

TEST(KillRule, InAFileABurstToTheLimitIsNoCrashLoop) {
  const auto bursts = [](double t) { return std::fmod(t, kHour) == 1800 ? 1010 : 300; };
  const auto log = replay_curve(with_noise(bursts, 0.002), {8 * kHour, 10, kGiB});
  EXPECT_EQ(log.until(State::suspect), kNever);
  EXPECT_EQ(log.last().restarts, 0);
}

}  // namespace
}  // namespace memscout::testing
