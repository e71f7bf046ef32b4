#include "agent/cli/replay.h"

#include <algorithm>
#include <cmath>

#include "agent/analysis/leak/series_detector.h"
#include "memscout/moment.h"

namespace memscout::cli {

Outcome replay_series(const series::Series& series, std::optional<Bytes> limit, const LeakSettings& settings) {
  analysis::SeriesDetector detector(settings);
  const Moment own_clock;
  Outcome outcome;
  for (const auto& point : series.points) {
    const Time time{Seconds(point.seconds)};
    const auto state = detector.observe(time, point.bytes, limit).state;
    if (outcome.transitions.empty() || outcome.transitions.back().second != state) {
      outcome.transitions.emplace_back(own_clock.real(time), state);
    }
  }
  outcome.verdict = own_clock.real(detector.verdict());
  return outcome;
}

Chart chart_of(const series::Series& series, std::size_t stretches) {
  const double start = series.points.front().seconds;
  const double length = std::max(series.points.back().seconds - start, 1e-9) / static_cast<double>(stretches - 1);
  Chart chart;
  double current = -1;
  for (const auto& point : series.points) {
    const double stretch = std::floor((point.seconds - start) / length);
    if (std::exchange(current, stretch) != stretch) {
      chart.push_back({WallTime(Seconds(point.seconds)), point.bytes, point.bytes});
    }
    chart.back().floor = std::min(chart.back().floor, point.bytes);
    chart.back().peak = std::max(chart.back().peak, point.bytes);
  }
  return chart;
}

}  // namespace memscout::cli
