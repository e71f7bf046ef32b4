#include "agent/output/terminal/terminal_chart.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "agent/base/text.h"
#include "agent/output/words/times.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

constexpr int kChartColumns = 60;
constexpr int kChartRows = 6;

using ChartColumns = std::array<std::optional<ChartPoint>, kChartColumns>;

ChartColumns to_columns(const Chart& chart) {
  const auto span = chart.back().time - chart.front().time;
  const auto column_of = [&](std::size_t point) {
    return std::clamp(static_cast<int>((chart[point].time - chart.front().time) / span * kChartColumns), 0,
                      kChartColumns - 1);
  };
  ChartColumns columns;
  for (std::size_t point = 0; point < chart.size(); ++point) {
    const bool runs_on = point + 1 < chart.size() && !gap_follows(chart, point);
    const int last = std::max(column_of(point), runs_on ? column_of(point + 1) - 1 : 0);
    for (int index = column_of(point); index <= last; ++index) {
      auto& column = columns[index];
      if (!column) column = chart[point];
      column->floor = std::min(column->floor, chart[point].floor);
      column->peak = std::max(column->peak, chart[point].peak);
    }
  }
  return columns;
}

/// A count goes without its noun where that would push the row out of line.
std::string axis_label(Resource resource, double amount) {
  constexpr std::size_t kLongestNoun = 9;
  const bool bare = resource->unit == Unit::count && resource->many.size() > kLongestNoun;
  return bare ? fmt::format("{:.0f}", amount) : format_amount(resource, amount);
}

}  // namespace

std::string terminal_chart(const Chart& chart, Resource resource, std::string_view end) {
  if (chart.size() < 2 || chart.back().time <= chart.front().time) return "";
  const double most = std::max(std::ranges::max(chart, {}, &ChartPoint::peak).peak, 1.0);
  const double least = std::ranges::min(chart, {}, &ChartPoint::floor).floor;
  // Blown up to the full height, the noise on a level line would look like news.
  const double margin = std::max(0.2 * most - (most - least), 0.0) / 2;
  const double high = most + margin;
  const double low = least - margin;
  const auto eighths = [&](double value) {
    return 1 + static_cast<int>(std::round((value - low) / (high - low) * (8 * kChartRows - 1)));
  };
  constexpr std::array kBlocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const auto columns = to_columns(chart);
  std::string text;
  for (int row = kChartRows - 1; row >= 0; --row) {
    const bool labelled = row == 0 || row == kChartRows - 1;
    auto line =
        fmt::format("{:>15} {}", labelled ? axis_label(resource, row == 0 ? low : high) : "", labelled ? "┤" : "│");
    for (const auto& column : columns) {
      const int floor = column ? std::clamp(eighths(column->floor) - 8 * row, 0, 8) : 0;
      line += floor == 0 && column && eighths(column->peak) - 8 * row >= 4 ? "░" : kBlocks[floor];
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  const auto start = "-" + format_duration(chart.back().time - chart.front().time);
  return text + fmt::format("{:17}{}{:>{}}\n", "", start, end, kChartColumns - start.size());
}

}  // namespace memscout::output
