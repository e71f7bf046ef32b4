#pragma once

#include <string>
#include <vector>

#include "agent/output/html/svg_axes.h"
#include "agent/output/html/svg_chart.h"

namespace memscout::output {

/// In pixels. The frame is where the series is drawn.
struct ChartSize {
  double width, height;
  double left, right, top, bottom;  ///< Of the frame.
  int most_time_ticks;
};

inline constexpr ChartSize kWideChart{960, 320, 76, 932, 12, 264, 8};
inline constexpr ChartSize kNarrowChart{358, 270, 62, 340, 12, 196, 4};

inline double seconds_at(WallTime time) { return time.time_since_epoch().count(); }

/// What a chart spans, and where a time and an amount fall in it. Times are in seconds.
struct ChartScale {
  ChartScale(const Plot& plot, const ChartSize& chart_size);

  [[nodiscard]] double x(double seconds) const;
  [[nodiscard]] double y(double amount) const;
  /// "x,y " for a path.
  [[nodiscard]] std::string at(double seconds, double amount) const;

  ChartSize size;
  double first;
  double now;  ///< The last reading.
  double last = 0;
  double ahead = 0;  ///< How far the forecast goes.
  double forecast_start = 0;
  bool meets_ceiling = false;
  bool shows_ceiling = false;
  std::vector<AxisTick> amounts;
};

}  // namespace memscout::output
