#include "agent/output/html/parts/trend.h"

#include <algorithm>
#include <vector>

#include "agent/base/text.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {

std::string trend_line(std::span<const double> levels, std::string_view title) {
  constexpr double kWidth = 96;
  constexpr double kHeight = 20;
  constexpr double kLeastRange = 0.2;  // of the level; blown up further, the noise on a level line would look like news
  if (levels.size() < 2) return "";
  const auto [low, high] = std::ranges::minmax(levels);
  const double range = std::max({high - low, kLeastRange * high, 1.0});
  const double middle = (low + high) / 2;
  std::string points;
  for (std::size_t index = 0; index < levels.size(); ++index) {
    points +=
        fmt::format("{:.0f},{:.1f} ", kWidth * static_cast<double>(index) / static_cast<double>(levels.size() - 1),
                    kHeight * (0.5 - (levels[index] - middle) / range));
  }
  return fmt::format(R"(<svg class="trend" width="{}" height="{}" role="img"><title>{}</title><path d="M{}"/></svg>)",
                     kWidth, kHeight, escape_markup(title), points);
}

std::string trend_line(Resource resource, const Chart& chart, Seconds span) {
  constexpr int kSteps = 32;
  if (chart.size() < 2) return "";
  span = std::min(span, chart.back().time - chart.front().time);
  std::vector<double> levels;
  for (int left = kSteps; left >= 0; --left) {
    const auto next = std::ranges::upper_bound(chart, chart.back().time - span * left / kSteps, {}, &ChartPoint::time);
    levels.push_back((next == chart.begin() ? next : next - 1)->floor);
  }
  return trend_line(levels,
                    fmt::format("{}: from {} to {} in {}", resource->title, format_amount(resource, levels.front()),
                                format_amount(resource, levels.back()), format_duration(span)));
}

}  // namespace memscout::output
