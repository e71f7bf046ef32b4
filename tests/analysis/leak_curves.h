#pragma once

// Made-up memory curves, and a record of what the detector says as it is shown one.

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <ostream>
#include <random>
#include <vector>

#include "agent/analysis/leak/series_detector.h"

namespace memscout {

inline std::ostream& operator<<(std::ostream& out, State state) { return out << name_of(state); }
inline std::ostream& operator<<(std::ostream& out, Shape shape) { return out << name_of(shape); }

}  // namespace memscout

namespace memscout::testing {

inline constexpr double kMinute = 60;
inline constexpr double kHour = 60 * kMinute;
inline constexpr double kDay = 24 * kHour;
inline constexpr double kNever = HUGE_VAL;
inline constexpr double kMebi = kMiB;

/// MiB at so many seconds.
using Curve = std::function<double(double)>;

inline double tooth(double time, double period) { return std::fmod(time, period) / period; }
inline double daily_wave(double time) { return std::sin(2 * std::numbers::pi * time / kDay); }

/// 33 MB more at each minute's config reload.
inline double reloads(double time) { return time < 0 ? 0 : 33e6 / kMebi * std::floor(time / kMinute); }

/// Multiplies a curve by noise that wanders, as real memory does, from one sample to the next.
inline Curve with_noise(Curve curve, double ratio, unsigned seed = 1) {
  return [curve = std::move(curve), ratio, random = std::mt19937(seed), drift = 0.0](double time) mutable {
    drift = 0.7 * drift + 0.714 * std::normal_distribution()(random);
    return curve(time) * (1 + ratio * drift);
  };
}

/// Every verdict of a run.
class VerdictLog {
 public:
  void add(double time, const DetectorVerdict& verdict) { entries_.emplace_back(time, verdict); }

  [[nodiscard]] const DetectorVerdict& last() const { return entries_.back().second; }
  [[nodiscard]] const DetectorVerdict& at(double time) const {
    return std::ranges::lower_bound(entries_, time, {}, &Entry::first)->second;
  }

  /// Seconds from `from` until the verdict is first in `state`, or has `shape`.
  [[nodiscard]] double until(State state, double from = 0) const {
    return until([&](const DetectorVerdict& verdict) { return verdict.state == state; }, from);
  }
  [[nodiscard]] double until(Shape shape, double from = 0) const {
    return until([&](const DetectorVerdict& verdict) { return verdict.shape == shape; }, from);
  }

  /// How many times `leaking` began.
  [[nodiscard]] int alarms() const {
    int count = 0;
    bool before = false;
    for (const auto& [time, verdict] : entries_) {
      const bool leaking = verdict.state == State::leaking;
      count += leaking && !before ? 1 : 0;
      before = leaking;
    }
    return count;
  }

 private:
  using Entry = std::pair<double, DetectorVerdict>;

  [[nodiscard]] double until(const std::function<bool(const DetectorVerdict&)>& matches, double from) const {
    for (const auto& [time, verdict] : entries_) {
      if (time >= from && matches(verdict)) return time - from;
    }
    return kNever;
  }

  std::vector<Entry> entries_;
};

struct Replay {
  double duration = 0;
  double spacing = 10;
  std::optional<Bytes> limit;
  LeakSettings settings;
};

/// A sample that is not a number is a gap.
inline VerdictLog replay_curve(const Curve& curve, const Replay& replay) {
  analysis::SeriesDetector detector(replay.settings);
  VerdictLog log;
  for (int i = 0; i * replay.spacing <= replay.duration; ++i) {
    const double time = i * replay.spacing;
    log.add(time, detector.observe(Time{Seconds{time}}, curve(time) * kMebi, replay.limit));
  }
  return log;
}

}  // namespace memscout::testing
