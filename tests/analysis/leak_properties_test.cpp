// Families of curves with random sizes, periods and noise. The seeds are fixed, so a failure can be repeated.

#include <gtest/gtest.h>

#include "tests/analysis/leak_curves.h"

namespace memscout::testing {
namespace {

constexpr unsigned kCurvesInFamily = 25;

class CurveDice {
 public:
  explicit CurveDice(unsigned seed) : random_(seed) {}
  double operator()(double least, double most) { return std::uniform_real_distribution(least, most)(random_); }

 private:
  std::mt19937 random_;
};

/// `make` returns a curve in multiples of the workload's size.
struct CurveFamily {
  const char* name;
  Replay replay;
  Curve (*make)(CurveDice&);
  unsigned like_leaks = 0;  ///< Members that are the same curve as a leak which must be caught.
};

std::ostream& operator<<(std::ostream& out, const CurveFamily& family) { return out << family.name; }

/// Gives the curve a size, a collector's teeth and noise.
VerdictLog replay_member(const CurveFamily& family, unsigned seed) {
  CurveDice dice(seed);
  const auto curve = [shape = family.make(dice), size = std::exp(dice(4.5, 7.5)),
                      teeth = std::max(0.0, dice(-0.1, 0.15)),
                      period = dice(40, 200)](double t) { return size * (shape(t) + teeth * tooth(t, period)); };
  return replay_curve(with_noise(curve, dice(0.002, 0.015), seed), family.replay);
}

// clang-format off
const std::vector<CurveFamily> kLeakFamilies{
    {"steady", {kDay, kMinute}, [](CurveDice& dice) -> Curve {
       return [k = dice(0.05, 0.5)](double t) { return 1 + k * t / kHour; }; }},
    {"stairs", {2 * kHour, 10}, [](CurveDice& dice) -> Curve {
       return [p = dice(60, 300), k = dice(0.1, 0.5)](double t) { return 1 + k * std::floor(t / p); }; }},
    {"late_onset", {12 * kHour, 30}, [](CurveDice& dice) -> Curve {
       return [at = dice(2, 9) * kHour, k = dice(0.3, 2)](double t) { return 1 + k * std::max(0.0, t - at) / kHour; }; }},
    {"after_warm_up", {8 * kHour, 30}, [](CurveDice& dice) -> Curve {
       return [tau = dice(2, 20) * kMinute, k = dice(0.2, 1)](double t) { return 1.1 - std::exp(-t / tau) + k * t / kHour; }; }},
    {"under_daily_cycle", {10 * kDay, 10 * kMinute}, [](CurveDice& dice) -> Curve {
       return [a = dice(0, 0.15), k = dice(0.1, 0.3)](double t) { return 1 + a * daily_wave(t) + k * t / kDay; }; }},
    {"under_batch_jobs", {2 * kDay, 2 * kMinute}, [](CurveDice& dice) -> Curve {
       return [p = dice(1, 4) * kHour, k = dice(0.05, 0.2)](double t) { return (tooth(t, p) > 0.95 ? 4 : 1) + k * t / kHour; }; }},
    {"troughs_rise_to_level_peaks", {2 * kDay, kMinute}, [](CurveDice& dice) -> Curve {
       return [p = dice(5, 40) * kMinute](double t) { return std::lerp(1 + 0.7 * t / kDay, 2.7, tooth(t, p)); }; }},
};

const std::vector<CurveFamily> kHealthyFamilies{
    {"collector", {kDay, kMinute}, [](CurveDice& dice) -> Curve {
       return [p = dice(2.2, 20) * kMinute, a = dice(0.1, 1)](double t) { return 1 + a * tooth(t, p); }; }},
    {"warm_up", {4 * kHour, 15}, [](CurveDice& dice) -> Curve {
       return [tau = dice(1, 15) * kMinute](double t) { return 1.1 - std::exp(-t / tau); }; }},
    {"linear_warm_up", {2 * kHour, 15}, [](CurveDice& dice) -> Curve {
       return [end = dice(5, 18) * kMinute](double t) { return 0.2 + std::min(1.0, t / end); }; }},
    {"daily", {5 * kDay, 5 * kMinute}, [](CurveDice& dice) -> Curve {
       return [a = dice(0.05, 0.2), shift = dice(0, kDay)](double t) { return 1 + a * daily_wave(t + shift); }; }, 1},  // a clean first morning
    {"burst_retained", {8 * kHour, 30}, [](CurveDice& dice) -> Curve {
       return [at = dice(1, 5) * kHour, k = dice(0.2, 2), ramp = dice(30, 400)](double t) { return 1 + k * std::clamp((t - at) / ramp, 0.0, 1.0); }; }},
    {"batch", {kDay, kMinute}, [](CurveDice& dice) -> Curve {
       return [p = dice(1, 6) * kHour, w = dice(4, 9) * kMinute](double t) { return 1 + 2 * std::max(0.0, std::fmod(t, p) - p + w) / w; }; }},
    {"deploys", {kDay, kMinute}, [](CurveDice& dice) -> Curve {
       return [p = dice(1, 8) * kHour, tau = dice(1, 10) * kMinute](double t) { return 1.1 - std::exp(-std::fmod(t, p) / tau); }; }},
};

const std::vector<CurveFamily> kSettlingFamilies{
    {"cache_fill", {kDay, kMinute}, [](CurveDice& dice) -> Curve {
       return [end = dice(1, 12) * kHour](double t) { return 1 + 3 * std::min(1.0, t / end); }; }},
    {"old_generation", {2 * kDay, 2 * kMinute}, [](CurveDice& dice) -> Curve {
       return [p = dice(1, 8) * kHour, a = dice(0.3, 1)](double t) { return 1 + a * tooth(t, p); }; }},
    {"high_water", {3 * kDay, 5 * kMinute}, [](CurveDice& dice) -> Curve {
       return [k = dice(0.1, 0.2), s = dice(0.05, 0.5) * kHour](double t) { return 1 + k * std::log1p(t / s); }; }, 1},  // a tenth more in two days
};
// clang-format on

class LeakFamily : public ::testing::TestWithParam<CurveFamily> {};
class HealthyFamily : public ::testing::TestWithParam<CurveFamily> {};
class SettlingFamily : public ::testing::TestWithParam<CurveFamily> {};

TEST_P(LeakFamily, EndsAsLeakingAfterFewAlarms) {
  int alarms = 0;
  for (unsigned seed = 1; seed <= kCurvesInFamily; ++seed) {
    const auto log = replay_member(GetParam(), seed);
    EXPECT_EQ(log.last().state, State::leaking) << "seed " << seed;
    alarms += log.alarms();
  }
  EXPECT_LE(alarms, 1.5 * kCurvesInFamily);
}

/// The seeds whose curves are leaking at some time from `from` on.
std::vector<unsigned> seeds_leaking(const CurveFamily& family, double from) {
  std::vector<unsigned> seeds;
  for (unsigned seed = 1; seed <= kCurvesInFamily; ++seed) {
    if (replay_member(family, seed).until(State::leaking, from) != kNever) seeds.push_back(seed);
  }
  return seeds;
}

TEST_P(HealthyFamily, DoesNotAlarm) {
  const auto seeds = seeds_leaking(GetParam(), 0);
  EXPECT_LE(seeds.size(), GetParam().like_leaks) << ::testing::PrintToString(seeds);
}

TEST_P(SettlingFamily, IsQuietInItsLastQuarter) {
  const auto seeds = seeds_leaking(GetParam(), 0.75 * GetParam().replay.duration);
  EXPECT_LE(seeds.size(), GetParam().like_leaks) << ::testing::PrintToString(seeds);
}

INSTANTIATE_TEST_SUITE_P(Curves, LeakFamily, ::testing::ValuesIn(kLeakFamilies), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Curves, HealthyFamily, ::testing::ValuesIn(kHealthyFamilies),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Curves, SettlingFamily, ::testing::ValuesIn(kSettlingFamilies),
                         ::testing::PrintToStringParamName());

TEST(SteadyLeaks, AreForecastWithinAFifthAndTheRangeHoldsTheRate) {
  int forecasts = 0;
  int in_range = 0;
  for (unsigned seed = 1; seed <= 2 * kCurvesInFamily; ++seed) {
    CurveDice dice(seed);
    const double start = dice(100, 1000);
    const double limit = start * dice(5, 10);
    const double end = std::exp(dice(std::log(2 * kHour), std::log(3 * kDay)));
    const double rate = (limit - start) / end;
    const auto log = replay_curve(with_noise([&](double t) { return start + rate * t; }, dice(0.001, 0.01), seed),
                                  {end, std::max(10.0, end / 1500), static_cast<Bytes>(limit * kMebi)});
    for (const double part : {0.3, 0.5, 0.7}) {
      const auto& verdict = log.at(part * end);
      ASSERT_TRUE(verdict.exhaustion) << "seed " << seed;
      EXPECT_NEAR(verdict.exhaustion->left.count() / ((1 - part) * end), 1, 0.2) << "seed " << seed;
      ++forecasts;
      in_range +=
          verdict.growth->low_per_second <= rate * kMebi && rate * kMebi <= verdict.growth->high_per_second ? 1 : 0;
    }
  }
  EXPECT_GE(in_range, 0.85 * forecasts);
}

TEST(AnySeries, GivesVerdictsThatHangTogether) {
  for (unsigned seed = 1; seed <= kCurvesInFamily; ++seed) {
    CurveDice dice(seed);
    analysis::SeriesDetector detector;
    double time = dice(-1e9, 2e9);
    double value = 0;
    double slope = 0;
    for (int i = 0; i < 3000; ++i) {
      const double interval = dice(0, 1) < 0.003 ? dice(0, 1e7) : dice(0, 60);
      if (dice(0, 1) < 0.01) slope = dice(-0.3, 1) * std::exp(dice(0, 20));
      if (dice(0, 1) < 0.005) value *= dice(0, 1);
      time += interval;
      value = std::clamp(value + slope * interval, 0.0, 1e13);
      const auto& verdict = detector.observe(Time{Seconds{time}}, value, kGiB);
      ASSERT_LE(verdict.since.time_since_epoch().count(), time);
      ASSERT_EQ(verdict.growth && !verdict.growth->paused, verdict.exhaustion.has_value());
      if (!verdict.growth) continue;
      ASSERT_GE(verdict.state, State::suspect);
      ASSERT_GT(verdict.growth->low_per_second, 0);
      ASSERT_LE(verdict.growth->low_per_second, verdict.growth->per_second);
      ASSERT_LE(verdict.growth->per_second, verdict.growth->high_per_second);
      if (!verdict.exhaustion) continue;
      ASSERT_TRUE(std::isfinite(verdict.exhaustion->left.count()) && verdict.exhaustion->left.count() >= 0);
    }
  }
}

}  // namespace
}  // namespace memscout::testing
