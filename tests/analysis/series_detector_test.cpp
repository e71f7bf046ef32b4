#include <gtest/gtest.h>

#include "tests/analysis/leak_curves.h"

namespace memscout::testing {
namespace {

TEST(ReloadLeak, IsSuspectInTenMinutesAndLeakingInThirty) {
  const auto log = replay_curve(with_noise([](double t) { return 60 + reloads(t); }, 0.003), {kHour});
  EXPECT_LE(log.until(State::suspect), 10 * kMinute);
  EXPECT_LE(log.until(State::leaking), 30 * kMinute);
  EXPECT_EQ(log.alarms(), 1);
  EXPECT_EQ(log.last().state, State::leaking);
  EXPECT_EQ(log.last().since.time_since_epoch().count(), log.until(State::leaking));

  const auto& verdict = log.at(30 * kMinute);
  ASSERT_EQ(verdict.shape, Shape::staircase);
  EXPECT_NEAR(verdict.steps->period.count(), 60, 3);
  EXPECT_NEAR(verdict.steps->size, 33e6, 3e6);
  EXPECT_FALSE(verdict.exhaustion) << "no bound is known";
}

TEST(ReloadLeak, InAStableWorkloadIsLeakingInFifteenMinutes) {
  for (const double stable_for : {15 * kMinute, 3 * kHour, 2 * kDay}) {
    for (const double level : {50, 300, 1000}) {
      const auto log = replay_curve(with_noise([=](double t) { return level + reloads(t - stable_for); }, 0.005),
                                    {stable_for + 20 * kMinute});
      EXPECT_EQ(log.at(stable_for).state, State::stable);
      EXPECT_LE(log.until(State::leaking, stable_for), 15 * kMinute) << level << " MiB for " << stable_for << " s";
    }
  }
}

TEST(Fix, IsReportedWithinThirtyMinutesAndStillNextMorning) {
  const auto fixed = [](double t) { return t < kHour ? 60 + reloads(t) : 150 - 120 * std::exp((kHour - t) / 180); };
  const auto log = replay_curve(with_noise(fixed, 0.01), {14 * kHour});
  EXPECT_EQ(log.at(kHour + kMinute).state, State::suspect);
  EXPECT_LE(log.until(Shape::fixed, kHour), 30 * kMinute);
  EXPECT_EQ(log.alarms(), 1);
  EXPECT_EQ(log.last().state, State::stable);
  EXPECT_EQ(log.last().shape, Shape::fixed);
  EXPECT_EQ(log.last().restarts, 1);
  EXPECT_NEAR(*log.last().earlier_leak_per_second, 33e6 / 60, 33e6 / 600);
  EXPECT_FALSE(log.last().growth);
}

TEST(Fix, OfASlowLeakTakesLongerToProve) {
  const auto fixed = [](double t) { return 200 + (t < 3 * kDay ? 150 * t / kDay : 0); };
  const auto log = replay_curve(with_noise(fixed, 0.01), {4 * kDay, kMinute});
  EXPECT_GT(log.until(Shape::fixed, 3 * kDay), 2 * kHour);
  EXPECT_EQ(log.last().shape, Shape::fixed);
}

TEST(Fix, ThatOnlyHalvesTheLeakIsNone) {
  const auto halved = [](double t) { return 60 + (t < kHour ? reloads(t) : reloads(t - kHour) / 2); };
  const auto log = replay_curve(with_noise(halved, 0.01), {2 * kHour});
  EXPECT_EQ(log.until(Shape::fixed), kNever);
  EXPECT_EQ(log.last().state, State::leaking);
}

TEST(ReturningLeak, IsFlaggedSoonerAndThenStaysFlaggedThroughRestarts) {
  const auto log =
      replay_curve(with_noise([](double t) { return 60 + reloads(std::fmod(t, kHour)); }, 0.01), {5.5 * kHour});
  EXPECT_LT(log.until(State::leaking, kHour + kMinute) + kMinute, 0.7 * log.until(State::leaking));
  EXPECT_EQ(log.alarms(), 2);
  EXPECT_EQ(log.last().restarts, 5);
  EXPECT_EQ(log.until(Shape::fixed), kNever);
}

TEST(SchedulerLeak, IsFollowedOverDaysWhereverTheRecordBegins) {
  for (const double phase : {0.0, 0.9}) {
    const auto scheduler = [=](double t) { return 500 + 1500 * tooth(t + phase * 3 * kDay, 3 * kDay); };
    const auto log = replay_curve(with_noise(scheduler, 0.01), {11 * kDay, 5 * kMinute});
    EXPECT_EQ(log.last().state, State::leaking);
    EXPECT_LE(log.alarms(), 2);
    EXPECT_GE(log.last().restarts, 3);
  }
}

TEST(Sawtooth, RisingTroughsAreALeakAndLevelOnesAreNot) {
  for (const double period : {10 * kMinute, 2 * kHour, 5 * kHour}) {
    const auto teeth = [=](double per_day) {
      const auto curve = [=](double t) { return 1000 + per_day * t / kDay + 600 * tooth(t, period); };
      return replay_curve(with_noise(curve, 0.005), {3 * kDay, kMinute});
    };
    const auto rising = teeth(200);
    EXPECT_EQ(rising.last().state, State::leaking) << period;
    EXPECT_EQ(rising.last().shape, Shape::sawtooth);
    EXPECT_NEAR(rising.last().growth.value_or(Growth{}).per_second * kDay / kMebi, 200, 40);

    // Until its first collection, a long tooth is the same curve as a leak.
    const auto level = teeth(0);
    EXPECT_EQ(level.until(State::leaking, period + 5 * kMinute), kNever) << period;
    EXPECT_EQ(level.last().state, State::stable);
    EXPECT_EQ(level.last().shape, Shape::sawtooth);
  }
}

TEST(Rates, TenMiBAnHourOnASmallContainerIsALeak) {
  const auto log = replay_curve(with_noise([](double t) { return 60 + 10 * t / kHour; }, 0.005), {12 * kHour});
  EXPECT_LE(log.until(State::leaking), 2 * kHour);
  EXPECT_EQ(log.alarms(), 1);
  EXPECT_EQ(log.last().shape, Shape::steady);
}

TEST(CrashLoop, IsInferredFromFallsAtTheLimitAndClearsWhenTheyStop) {
  const auto loop = [](double t) { return t < kHour ? 40 + 216 * tooth(t, 4 * kMinute) : 40; };
  const auto log = replay_curve(loop, {2 * kHour, 10, 256 * kMiB});
  EXPECT_LE(log.until(Shape::crash_loop), 12 * kMinute);
  EXPECT_EQ(log.at(kHour).recent_kills, 15);
  EXPECT_EQ(log.alarms(), 1);
  EXPECT_LE(log.until(State::stable, kHour), 16 * kMinute);
  EXPECT_EQ(replay_curve(loop, {2 * kHour, 10, 1024 * kMiB}).alarms(), 0) << "far from the limit these are teeth";
}

TEST(CrashLoop, WithoutALimitIsSuspectedOnceAndThenTakenForTeeth) {
  const auto log =
      replay_curve(with_noise([](double t) { return 40 + 216 * tooth(t, 20 * kMinute); }, 0.005), {3 * kHour});
  EXPECT_LE(log.until(State::suspect), 10 * kMinute);
  EXPECT_EQ(log.until(State::suspect, 21 * kMinute), kNever);
  EXPECT_EQ(log.last().state, State::stable);
}

TEST(NoLeak, HasAShapeThatSaysWhy) {
  struct Case {
    Shape shape;
    double duration;
    Curve curve;
  };
  const std::vector<Case> cases{
      {Shape::flat, kDay, [](double) { return 500; }},
      {Shape::warm_up, 30 * kMinute, [](double t) { return 2000 - 1800 * std::exp(-t / (8 * kMinute)); }},
      {Shape::plateau, 6 * kHour, [](double t) { return t < 2 * kHour ? 100 : 400; }},
      {Shape::cyclic, 4 * kDay, [](double t) { return 1000 - 200 * daily_wave(t); }},
      {Shape::cyclic, kDay, [](double t) { return 200 + std::max(0.0, std::fmod(t, 6 * kHour) - 5.87 * kHour) * 2; }},
  };
  for (const auto& [shape, duration, curve] : cases) {
    const auto log = replay_curve(with_noise(curve, 0.005), {duration, 30, 4 * kGiB});
    EXPECT_EQ(log.alarms(), 0) << shape;
    EXPECT_EQ(log.last().state, State::stable) << shape;
    EXPECT_EQ(log.last().shape, shape);
    EXPECT_FALSE(log.last().growth || log.last().exhaustion) << shape;
  }
}

TEST(NoLeak, ACacheThatFillsClearsAndIsNoNewsAfterARestart) {
  const auto cache = [](double t) { return 200 + 800 * std::min(1.0, std::fmod(t, 12 * kHour) / (3 * kHour)); };
  const auto log = replay_curve(with_noise(cache, 0.005), {23 * kHour, 30});
  EXPECT_LE(log.until(State::stable, 3 * kHour), kHour);
  EXPECT_EQ(log.at(11 * kHour).shape, Shape::plateau);
  EXPECT_EQ(log.until(State::leaking, 4 * kHour), kNever);
}

TEST(NoLeak, ALongBatchJobStopsAlarmingOnceItHasRecurred) {
  const auto batch = [](double t) { return 200 + std::max(0.0, std::fmod(t, 4 * kHour) - 3.3 * kHour) / 3; };
  EXPECT_EQ(replay_curve(with_noise(batch, 0.01), {2 * kDay, kMinute}).until(State::leaking, 9 * kHour), kNever);
}

TEST(Forecast, CountsFromThePeaks) {
  // The peaks reach 2 GiB after 10.48 h; the floor only after 15.48 h.
  const auto curve = [](double t) { return 500 + 100 * t / kHour + 500 * tooth(t, 5 * kMinute); };
  const auto log = replay_curve(with_noise(curve, 0.003), {8 * kHour, 10, 2 * kGiB});
  for (const double minutes : {0, 1, 2, 3, 4}) {
    const auto& exhaustion = log.at(8 * kHour - minutes * kMinute).exhaustion;
    ASSERT_TRUE(exhaustion);
    EXPECT_EQ(exhaustion->bound, Bound::container);
    EXPECT_NEAR(exhaustion->left.count() / kHour, 2.5, 0.5);
  }
}

TEST(Forecast, FollowsALeakThatQuickens) {
  const auto curve = [](double t) { return 200 + 10 * t / kHour + reloads(t - 3 * kDay); };
  const auto log = replay_curve(with_noise(curve, 0.003), {3 * kDay + 30 * kMinute, 30});
  EXPECT_NEAR(log.at(3 * kDay).growth->per_second * kHour / kMebi, 10, 2);
  EXPECT_NEAR(log.last().growth->per_second, 33e6 / 60, 0.2 * 33e6 / 60);
  EXPECT_EQ(log.alarms(), 1);
}

TEST(Steadiness, ALeakThatRestsAtNightIsNotANewAlarmEachDay) {
  const auto curve = [](double t) { return 400 + 300 * (std::floor(t / kDay) + std::min(1.0, 2 * tooth(t, kDay))); };
  const auto log = replay_curve(with_noise(curve, 0.005), {10 * kDay, 5 * kMinute});
  EXPECT_LE(log.alarms(), 2);
  EXPECT_EQ(log.until(State::stable, 3 * kDay), kNever);
}

TEST(Steadiness, GapsMakeNoVerdict) {
  const auto with_gap = [](const Curve& curve) {
    return replay_curve([&](double t) { return t > 2 * kHour && t < 8 * kHour ? NAN : curve(t); }, {12 * kHour});
  };
  const auto higher_after = with_gap(with_noise([](double t) { return t < 5 * kHour ? 200 : 900; }, 0.01));
  EXPECT_EQ(higher_after.until(State::suspect), kNever);
  EXPECT_EQ(higher_after.alarms(), 0);
  const auto leak = with_gap(with_noise([](double t) { return 200 + 300 * t / kHour; }, 0.005));
  EXPECT_EQ(leak.until(State::stable, kHour), kNever);
  EXPECT_NEAR(leak.last().growth->per_second * kHour / kMebi, 300, 30);
}

TEST(Steadiness, ASampleThatDropsOutIsNoRestart) {
  const auto curve = [](double t) { return std::fmod(t, 17 * kMinute) == 600 ? 0 : 200 + 300 * t / kHour; };
  const auto log = replay_curve(curve, {3 * kHour});
  EXPECT_LE(log.until(State::leaking), 30 * kMinute);
  EXPECT_EQ(log.alarms(), 1);
  EXPECT_EQ(log.last().restarts, 0);
}

TEST(SeriesDetector, PassesOverSamplesThatMakeNoSense) {
  analysis::SeriesDetector detector;
  detector.observe(Time{Seconds{100}}, 5);
  for (const double time : {100.0, 50.0, double{NAN}, HUGE_VAL}) detector.observe(Time{Seconds{time}}, 7);
  for (const double value : {-1.0, double{NAN}, HUGE_VAL, 1e300}) detector.observe(Time{Seconds{200}}, value);
  ASSERT_EQ(detector.history().buckets().size(), 1);
  EXPECT_EQ(detector.history().buckets().front().peak, 5);
}

TEST(SeriesDetector, WorksFromSecondsToHalfDaysBetweenSamples) {
  for (const double spacing : {1.0, 60.0, kHour, 12 * kHour}) {
    const double duration = std::max(kHour, 40 * spacing);
    const auto curve = with_noise([=](double t) { return 500 + 1500 * t / duration; }, 0.01);
    EXPECT_EQ(replay_curve(curve, {duration, spacing}).last().state, State::leaking) << spacing;
  }
}

TEST(LeakSettings, EachThresholdMovesTheVerdict) {
  const auto first_alarm = [](const LeakSettings& settings) {
    return replay_curve([](double t) { return 100 + 200 * t / kHour; }, {3 * kHour, 10, {}, settings})
        .until(State::leaking);
  };
  EXPECT_NEAR(first_alarm({}), 27 * kMinute, 2 * kMinute);
  EXPECT_NEAR(first_alarm({.warm_up = Seconds{kHour}}), kHour, 5 * kMinute);
  EXPECT_NEAR(first_alarm({.min_growth_bytes = 400 * kMiB}), 2.2 * kHour, 0.3 * kHour);
  EXPECT_GT(first_alarm({.min_growth_ratio = 5}), 1.5 * kHour);
}

}  // namespace
}  // namespace memscout::testing
