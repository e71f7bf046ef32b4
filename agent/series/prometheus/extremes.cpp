#include "agent/series/prometheus/extremes.h"

#include <algorithm>
#include <numeric>

namespace memscout::series {

void Extremes::add(const std::deque<Point>& readings, long window_seconds) {
  for (const auto& [seconds, bytes] : readings) {
    // cAdvisor reports 0 for a container that has ended, and for one that it cannot see into.
    if (bytes > 0) readings_.push_back({seconds, static_cast<double>(window_seconds), bytes});
  }
}

std::deque<Point> Extremes::points() {
  std::ranges::sort(readings_, {}, [](const Reading& reading) { return std::pair(reading.window_end, reading.bytes); });
  std::deque<Point> points;
  Reading peak_before{};
  for (auto first = readings_.begin(); first != readings_.end();) {
    const auto next =
        std::find_if(first, readings_.end(), [&](const auto& r) { return r.window_end != first->window_end; });
    const auto floor = *first;
    const auto peak = *(next - 1);
    const double end = floor.window_end;
    if (floor.bytes == peak.bytes || (!points.empty() && floor.bytes >= peak_before.bytes)) {
      points.push_back({end, peak.bytes});  // a window of a rising line ends at its peak, and its floor adds nothing
    } else {
      // Their order is not known. The nearer to what came before is likelier to have come first.
      const bool fell = !points.empty() && points.back().bytes > std::midpoint(floor.bytes, peak.bytes);
      const double middle = std::midpoint(std::max(end - floor.window_seconds, peak_before.window_end), end);
      points.push_back({middle, fell ? peak.bytes : floor.bytes});
      points.push_back({end, fell ? floor.bytes : peak.bytes});
    }
    peak_before = peak;
    first = next;
  }
  return points;
}

}  // namespace memscout::series
