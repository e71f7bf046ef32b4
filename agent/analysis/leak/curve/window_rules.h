#pragma once

// What makes one window of history a leak or a suspect. docs/detector.md has the same rules in words.

#include <cstdint>
#include <optional>

#include "agent/analysis/leak/curve/floor_trend.h"

namespace memscout::analysis {

/// LeakSettings as they apply to one resource.
struct LeakThresholds {
  double least_growth = 0;  ///< In the resource's unit.
  double least_ratio = 0;
  Seconds warm_up{};
  std::uint32_t crash_loop_kills = 0;
  double runaway_per_second = 0;           ///< Growth so fast that it is not waited out.
  double expected_level = 0;               ///< Growth below this is neither suspect nor leaking.
  double hidden_rise = rule::kHiddenRise;  ///< An alarm outlasts a stall that hides this part of the level.

  bool operator==(const LeakThresholds&) const = default;
};

/// What is known of a series besides its samples.
struct SeriesPast {
  Time started{};                      ///< The first sample of the present instance.
  Time relevant_since{};               ///< Levels held from then on are no news.
  double usual_level = 0;              ///< Nor is this one, where an earlier instance came to rest.
  double cleared_level = 0;            ///< Where the last alarm was cleared: another needs new growth.
  std::optional<double> earlier_rate;  ///< Of a leak that a restart cut off, and that may come back.
};

/// All that a window is judged by.
struct SeriesView {
  const history::History& history;
  const SeriesPast& past;
  const LeakThresholds& thresholds;
  Time now{};
  Seconds spacing{};           ///< The usual time between readings.
  std::optional<double> room;  ///< What is left until the nearest bound, where one is known.
};

struct LeakFinding {
  State state = State::suspect;
  FloorTrend trend;
  Seconds longest_tread{};  ///< Only for growth that was found by its steps.
};

/// One window that ends now.
class Window {
 public:
  Window(const SeriesView& series, Seconds length) : series_(series), begin_(series.now - length), length_(length) {}

  /// A leak, a suspect or nothing. A rise under `least_rise` is nothing.
  [[nodiscard]] std::optional<LeakFinding> judge(double least_rise = 0) const;

  /// The rise from `base` that makes a leak of growth at `rate`, if it is `clarity` times the noise.
  [[nodiscard]] double rise_needed(double base, double rate, double clarity) const;

  [[nodiscard]] bool is_news(double level) const;

 private:
  [[nodiscard]] Seconds part() const { return length_ / rule::kTrendParts; }
  [[nodiscard]] Seconds age() const { return series_.now - series_.past.started; }
  [[nodiscard]] bool from_start() const { return begin_ - series_.past.started <= length_ / 2; }

  [[nodiscard]] std::optional<State> state_of(const FloorTrend& trend) const;
  [[nodiscard]] std::optional<double> lead_in_rate() const;
  [[nodiscard]] double morning_rise(double clarity) const;
  [[nodiscard]] double leisure(double rate) const;
  [[nodiscard]] bool is_slowing(const FloorTrend& trend, std::optional<double> lead_in) const;
  [[nodiscard]] bool has_stopped(const FloorTrend& trend) const;
  [[nodiscard]] bool stands_out(const FloorTrend& trend, double setback) const;
  [[nodiscard]] bool is_long_enough(const FloorTrend& trend, std::optional<double> lead_in) const;
  [[nodiscard]] bool outlasts(const FloorTrend& trend, Seconds warm_up) const;
  [[nodiscard]] bool is_runaway(const FloorTrend& trend) const;
  [[nodiscard]] bool is_back(const FloorTrend& trend) const;

  const SeriesView& series_;
  Time begin_;
  Seconds length_;
};

}  // namespace memscout::analysis
