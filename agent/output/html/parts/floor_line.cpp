#include "agent/output/html/parts/floor_line.h"

#include <algorithm>

namespace memscout::output {
namespace {

/// A wide tooth loses its tip too, which would show a plateau that never was. It is known by the fall that follows.
void restore_tips(const Chart& chart, std::vector<double>& floors) {
  constexpr double kLeastFall = 0.05;  // of the chart's height; less is noise
  const double least_fall = kLeastFall * std::ranges::max(chart, {}, &ChartPoint::peak).peak;
  for (std::size_t first = 0, end = 1; end < chart.size(); first = end++) {
    while (end + 1 < chart.size() && floors[end] == floors[first]) ++end;
    if (floors[first] - floors[end] < least_fall) continue;
    for (auto point = first; point < end; ++point) floors[point] = chart[point].floor;
  }
}

}  // namespace

std::vector<double> floor_under_teeth(const Chart& chart, Seconds width) {
  std::vector<double> floors(chart.size());
  // Each stretch of that width raises its points to the least floor within it.
  for (std::size_t first = 0; first < chart.size(); ++first) {
    std::size_t end = first;
    double least = chart[first].floor;
    for (; end < chart.size() && chart[end].time - chart[first].time <= width; ++end) {
      least = std::min(least, chart[end].floor);
    }
    for (std::size_t point = first; point < end; ++point) floors[point] = std::max(floors[point], least);
  }
  restore_tips(chart, floors);
  return floors;
}

}  // namespace memscout::output
