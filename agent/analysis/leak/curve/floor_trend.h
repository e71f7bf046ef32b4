#pragma once

#include <cmath>
#include <optional>

#include "agent/analysis/leak/constants.h"
#include "agent/history/history.h"

namespace memscout::analysis {

/// A line through the floors of one window of history. The window is cut into parts of equal length and the lowest
/// sample of each is its floor, which takes out teeth and spikes that are shorter than a part.
struct FloorTrend {
  Time begin{};
  Time end{};
  double base = 0;   ///< The window's lowest floor.
  double level = 0;  ///< Its last floor.
  double rate = 0;   ///< Per second: the median of the slopes between all pairs of floors (Theil-Sen).
  double low = 0;    ///< With the next, the quartiles of those slopes: about a 95% interval for nine floors.
  double high = 0;
  double band = 0;        ///< How thick the series is around its line: teeth, steps and noise.
  double scatter = 0;     ///< The part of the band by which the floors themselves stray.
  double crest = 0;       ///< Where the line through the peaks stands at `end`.
  double early_rate = 0;  ///< Of the window's first half.
  double late_rate = 0;
  double sure_rise = 0;    ///< The rise without the help of its steepest quarter, which may hold a single step.
  bool sustained = false;  ///< Every quarter of the window added to what was never given back, and none added most.
  bool slowing = false;
  bool even = false;  ///< No quarter grew much more slowly than another.

  [[nodiscard]] Seconds length() const { return end - begin; }
  [[nodiscard]] double rise() const { return rate * length().count(); }

  /// How long the floor takes to climb through the band, and so how long a pause is nothing unusual.
  [[nodiscard]] Seconds pause() const { return Seconds{band / rate}; }

  /// Neither half of the window grew much faster than the other.
  [[nodiscard]] bool straight() const { return std::abs(late_rate - early_rate) <= rule::kStraightWithin * rate; }

  static void fields(auto& codec, auto& self) {
    codec(1, self.begin);
    codec(2, self.end);
    codec(3, self.base);
    codec(4, self.level);
    codec(5, self.rate);
    codec(6, self.low);
    codec(7, self.high);
    codec(8, self.band);
    codec(9, self.crest);
  }
};

/// Nothing if the window has too few samples, or gaps that hide too much of it.
std::optional<FloorTrend> fit_floor_trend(const history::History& history, Time begin, Time end);

/// As above, but nothing either unless the floor rises by `least_rise` in a sustained way. Far cheaper if it does not.
std::optional<FloorTrend> fit_rising_trend(const history::History& history, Time begin, Time end, double least_rise);

}  // namespace memscout::analysis
