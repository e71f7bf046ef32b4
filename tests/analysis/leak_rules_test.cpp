// One test for each rule in docs/detector.md, under the rule's name: a curve that the rule stops or lets through, and
// its twin that differs only in that.

#include <gtest/gtest.h>

#include "tests/analysis/leak_curves.h"

namespace memscout::testing {
namespace {

double alarm_time(const Curve& curve, const Replay& replay, double from = 0) {
  return replay_curve(curve, replay).until(State::leaking, from);
}

/// `level` MiB, and from `onset` on this part of it more each hour.
Curve line_of(double level, double part_per_hour, double onset = 0) {
  return [=](double t) { return level * (1 + part_per_hour * std::max(0.0, t - onset) / kHour); };
}

Curve until_level(const Curve& curve, double end) {
  return [=](double t) { return curve(std::min(t, end)); };
}

TEST(LeakRule, Sustained) {
  const auto step = [](double t) { return t < 90 * kMinute ? 200 : 600; };
  EXPECT_EQ(alarm_time(with_noise(step, 0.002), {4 * kHour}), kNever);
  EXPECT_LE(alarm_time(with_noise(line_of(200, 0.5), 0.002), {4 * kHour}), 30 * kMinute);
}

TEST(LeakRule, NotSlowing) {
  EXPECT_EQ(alarm_time([](double t) { return 1000 - 900 * std::exp(-t / (20 * kMinute)); }, {3 * kHour}), kNever);
  EXPECT_LE(alarm_time([](double t) { return 100 * std::exp(t / (20 * kMinute)); }, {kHour}), 30 * kMinute);
}

TEST(LeakRule, StillRising) {
  // Whenever a cache fills, no alarm begins once three readings have shown it.
  for (int full = 20 * 60; full < 30 * 60; full += 25) {
    const double alarm = alarm_time(until_level(line_of(20, 20), full), {kHour, 15});
    EXPECT_TRUE(alarm == kNever || alarm <= full + 45) << "full at " << full << ", alarm at " << alarm;
    EXPECT_TRUE(alarm != kNever || full < 28 * kMinute) << full;
  }
}

TEST(LeakRule, AboveTheNoise) {
  EXPECT_EQ(alarm_time(with_noise(line_of(500, 0.25), 0.08), {kHour}), kNever);
  EXPECT_LE(alarm_time(with_noise(line_of(500, 0.25), 0.002), {kHour}), 45 * kMinute);
}

TEST(LeakRule, TroughsOnALineMayBeUnderTallerTeeth) {
  const auto teeth = [](double t) { return line_of(500, 0.15)(t) + (tooth(t, 5 * kMinute) > 0.5 ? 1000 : 0); };
  EXPECT_LE(alarm_time(teeth, {3 * kHour}), 2 * kHour);
}

TEST(LeakRule, New) {
  const auto climb_after = [](double earlier_level) {
    const auto curve = [=](double t) {
      if (t < 2 * kHour) return earlier_level;
      return 600 + std::clamp(t - 6 * kHour, 0.0, kHour) / 10;
    };
    return alarm_time(with_noise(curve, 0.002), {8 * kHour});
  };
  EXPECT_EQ(climb_after(1000), kNever);
  EXPECT_LE(climb_after(600), 7 * kHour);
}

TEST(LeakRule, ABriefRiseMustBeLarge) {
  const auto half_an_hour_of = [](double part) {
    return alarm_time(until_level(line_of(1000, 2 * part, kHour), 1.5 * kHour), {2 * kHour});
  };
  EXPECT_EQ(half_an_hour_of(0.12), kNever);
  EXPECT_LE(half_an_hour_of(0.24), 1.5 * kHour);
}

TEST(LeakRule, ARiseOfHoursMustBeMoreThanAMorning) {
  EXPECT_EQ(alarm_time(with_noise(line_of(1000, 0.04), 0.02), {8 * kHour, kMinute}), kNever);
  EXPECT_LE(alarm_time(with_noise(line_of(1000, 0.16), 0.02), {8 * kHour, kMinute}), 4 * kHour);
}

TEST(LeakRule, ACleanLineNeedsLess) {
  const auto ruler = line_of(6144, 150.0 / 6144);
  EXPECT_LE(alarm_time(with_noise(ruler, 0.0003), {3.5 * kHour, kMinute}), 2.5 * kHour);
  EXPECT_EQ(alarm_time(with_noise(ruler, 0.01), {3.5 * kHour, kMinute}), kNever);
}

TEST(LeakRule, ARiseOverDaysNeedsLess) {
  const auto over_three_days = [](double part) {
    const auto loaded = [=](double t) { return line_of(2000, part / 72)(t) + 300 * tooth(t, 23 * kMinute); };
    return alarm_time(with_noise(loaded, 0.004), {3 * kDay, kMinute});
  };
  EXPECT_LE(over_three_days(0.15), 3 * kDay);
  EXPECT_EQ(over_three_days(0.05), kNever);
}

TEST(LeakRule, DriftIsALeakOnlyOnceItHasAddedAFifth) {
  const double alarm = alarm_time(line_of(1000, 0.01 / 24), {30 * kDay, 10 * kMinute});
  EXPECT_GE(alarm, 20 * kDay);
  EXPECT_LE(alarm, 28 * kDay);
}

TEST(LeakRule, ANearBoundNeedsLess) {
  const auto slow = with_noise(line_of(7000, 0.03), 0.003);
  EXPECT_LE(alarm_time(slow, {2.5 * kHour, 30, 7600 * kMiB}), 2 * kHour);
  EXPECT_EQ(alarm_time(slow, {2.5 * kHour, 30, 64 * kGiB}), kNever);
}

TEST(LeakRule, FewSamplesNeedMore) {
  const auto curve = line_of(1000, 0.12);
  EXPECT_LT(alarm_time(curve, {3 * kHour, 30}) + 15 * kMinute, alarm_time(curve, {3 * kHour, 6 * kMinute}));
}

TEST(LeakRule, AWarmUpIsWaitedOut) {
  EXPECT_NEAR(alarm_time(line_of(100, 10), {kHour}), 27 * kMinute, 2 * kMinute);
  EXPECT_NEAR(alarm_time(line_of(100, 10, kHour), {2 * kHour}, kHour), 13 * kMinute, 2 * kMinute);
}

TEST(LeakRule, AWarmUpIsCutShortWhenTheBoundIsNear) {
  const auto log = replay_curve(line_of(12, 27), {34 * kMinute, 15, 200 * kMiB});
  EXPECT_LE(log.until(State::leaking), 22 * kMinute);
  ASSERT_EQ(log.at(8 * kMinute).state, State::suspect);
  EXPECT_NEAR(log.at(8 * kMinute).exhaustion->left.count(), 27 * kMinute, kMinute);
}

TEST(LeakRule, Runaway) {
  EXPECT_LE(alarm_time([](double t) { return 8000 + 95 * t; }, {6 * kMinute, 10, 64 * kGiB}), 4 * kMinute);
  const auto load = [](double t) { return 100 + 30 * std::min(t, 6 * kMinute); };
  EXPECT_EQ(alarm_time(load, {kHour, 10, 512 * kGiB}), kNever) << "it has room for hours";
}

TEST(LeakRule, ExpectedSize) {
  const auto log = replay_curve(line_of(100, 5), {3 * kHour, 10, {}, {.expected_size = 1100 * kMiB}});
  EXPECT_EQ(log.at(110 * kMinute).state, State::stable);
  EXPECT_EQ(log.at(110 * kMinute).expected_size, 1100 * kMebi);
  EXPECT_NEAR(log.until(State::leaking), 2 * kHour + 3 * kMinute, 3 * kMinute);
  EXPECT_FALSE(log.last().expected_size);
}

TEST(StopRule, AForecastIsWithdrawnWithinThreeMinutes) {
  for (const double spacing : {10.0, kMinute}) {
    for (const double grew_for : {11 * kMinute, 40 * kMinute, 9 * kHour}) {
      SCOPED_TRACE(::testing::Message() << "grew for " << grew_for << " s, read every " << spacing);
      const auto curve = with_noise(until_level(line_of(50, 8), grew_for + 7), 0.00005);
      const auto log = replay_curve(curve, {grew_for + 20 * kMinute, spacing, 8 * kGiB});
      EXPECT_TRUE(log.at(grew_for).exhaustion);
      EXPECT_TRUE(log.at(grew_for + 3 * kMinute).growth->paused);
      for (int minute = 3; minute <= 20; ++minute) EXPECT_FALSE(log.at(grew_for + minute * kMinute).exhaustion);
    }
  }
}

TEST(StopRule, AForecastComesBackWithTheGrowth) {
  const auto curve = [](double t) { return line_of(50, 8)(t - std::clamp(t - 6 * kHour, 0.0, 20 * kMinute)); };
  const auto log = replay_curve(curve, {7 * kHour, 10, 8 * kGiB});
  EXPECT_FALSE(log.at(6 * kHour + 19 * kMinute).exhaustion);
  EXPECT_TRUE(log.at(6 * kHour + 26 * kMinute).exhaustion);
  EXPECT_EQ(log.alarms(), 1);
}

TEST(StopRule, TreadsAndTeethAreNoStops) {
  for (const double period : {kMinute, 3 * kMinute, 7 * kMinute}) {
    const Curve stairs = [=](double t) { return 100 + 30 * std::floor(t / period); };
    const Curve teeth = [=](double t) { return line_of(200, 2)(t) + 100 * tooth(t, period); };
    for (const auto& curve : {stairs, teeth}) {
      const auto log = replay_curve(curve, {3 * kHour, 10, 64 * kGiB});
      for (int reading = 540; reading < 1080; ++reading) ASSERT_TRUE(log.at(10.0 * reading).exhaustion) << period;
    }
  }
}

TEST(StopRule, AnAlarmClearsAfterASixthOfItsLength) {
  const auto cleared_after = [](double grew_for) {
    return replay_curve(until_level(line_of(50, 8), grew_for), {2 * grew_for}).until(State::stable, grew_for);
  };
  EXPECT_NEAR(cleared_after(30 * kMinute), 5 * kMinute, kMinute);
  EXPECT_NEAR(cleared_after(6 * kHour), kHour, 15 * kMinute);
}

TEST(ShapeRule, FlatOnlyWhenItIsLevel) {
  const auto last = [](const Curve& curve) { return replay_curve(with_noise(curve, 0.001), {kDay, kMinute}).last(); };
  EXPECT_EQ(last(line_of(6000, 0)).shape, Shape::flat);
  EXPECT_EQ(last(line_of(6000, -0.002)).shape, Shape::flat);
  for (const auto& [per_hour, onset] : {std::pair{0.001, 0.0}, {0.006, 20 * kHour}}) {
    const auto verdict = last(line_of(6000, per_hour, onset));
    EXPECT_EQ(verdict.state, State::stable);
    EXPECT_EQ(verdict.shape, Shape::steady);
    EXPECT_NEAR(verdict.drift_per_second.value_or(0) * kHour / kMebi, 6000 * per_hour, 1500 * per_hour);
  }
}

TEST(ShapeRule, AWarmUpEndsWhenItIsLevel) {
  const auto log = replay_curve([](double t) { return 500 - 480 * std::exp(-t / (4 * kMinute)); }, {kHour});
  EXPECT_EQ(log.at(14 * kMinute).shape, Shape::warm_up);
  EXPECT_LE(log.until(Shape::plateau), 25 * kMinute);
  EXPECT_EQ(log.last().shape, Shape::plateau);
}

TEST(ShapeRule, APeriodIsClaimedOnlyWhileItHolds) {
  const auto stairs = [](double spread) {
    return replay_curve(
        [spread, random = std::mt19937(1), next = 0.0, level = 100.0](double t) mutable {
          if (t < next) return level;
          next += 2 * kMinute * std::uniform_real_distribution(1 - spread, 1 + spread)(random);
          return level += 30;
        },
        {4 * kHour});
  };
  EXPECT_NEAR(stairs(0.05).last().steps->period.count(), 2 * kMinute, 10);
  EXPECT_EQ(stairs(0.9).until(Shape::staircase), kNever);

  const auto smoothed = [](double t) { return 100 + (t < kHour ? 30 * std::floor(t / kMinute) : t / 2); };
  const auto log = replay_curve(smoothed, {3 * kHour});
  EXPECT_TRUE(log.at(kHour).steps);
  EXPECT_FALSE(log.last().steps);
}

}  // namespace
}  // namespace memscout::testing
