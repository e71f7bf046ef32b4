#include "agent/cli/replay.h"

#include <algorithm>
#include <cmath>

#include "memscout/moment.h"

namespace memscout::cli {

void Replayer::play(const std::deque<series::Point>& points, std::optional<Bytes> limit) {
  const Moment own_clock;
  for (const auto& point : points) {
    const Time time{Seconds(point.seconds)};
    const auto state = detector_.observe(time, point.bytes, limit).state;
    if (transitions_.empty() || transitions_.back().second != state)
      transitions_.emplace_back(own_clock.real(time), state);
  }
}

Outcome Replayer::outcome() const { return {Moment().real(detector_.verdict()), transitions_}; }

Outcome replay_series(const series::Series& series, std::optional<Bytes> limit, const LeakSettings& settings) {
  Replayer replayer(settings);
  replayer.play(series.points, limit);
  return replayer.outcome();
}

Chart chart_of(const series::Series& series, std::size_t stretches) {
  if (series.points.empty()) return {};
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
