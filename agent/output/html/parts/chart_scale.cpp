#include "agent/output/html/parts/chart_scale.h"

#include <fmt/format.h>

#include <algorithm>

namespace memscout::output {

ChartScale::ChartScale(const Plot& plot, const ChartSize& chart_size)
    : size(chart_size), first(seconds_at(plot.chart.front().time)), now(seconds_at(plot.chart.back().time)) {
  constexpr double kMargin = 1.03;
  const double span = std::max(now - first, 1.0);
  double high = std::ranges::max(plot.chart, {}, &ChartPoint::peak).peak;
  if (const auto& growth = plot.verdict.growth) {
    const auto& exhaustion = plot.verdict.exhaustion;
    const bool below_ceiling = exhaustion && plot.ceiling && exhaustion->left > Seconds(0);
    meets_ceiling = below_ceiling && exhaustion->left.count() <= 2 * span;
    ahead = meets_ceiling ? exhaustion->left.count() : span / 3;
    forecast_start =
        below_ceiling ? *plot.ceiling - growth->per_second * exhaustion->left.count() : plot.chart.back().peak;
    high = std::max(high, forecast_start + growth->per_second * ahead);
  }
  const double death =
      seconds_at(std::max(plot.kills.empty() ? WallTime() : plot.kills.back(), plot.end.value_or(WallTime())));
  const bool ends_in_death = (!plot.kills.empty() || plot.end) && death >= now;
  // A limit far above the readings would flatten them, but one that ended them is the point.
  shows_ceiling = plot.ceiling && (*plot.ceiling <= 1.6 * high || (ends_in_death && !plot.kills.empty()));
  if (shows_ceiling) high = std::max(high, *plot.ceiling);
  last = first +
         std::max(span + ahead, ends_in_death ? death - first : 0) * (meets_ceiling || ends_in_death ? kMargin : 1);
  // Blown up to the full height, the noise on a level line would look like news.
  const double low = std::min(std::ranges::min(plot.chart, {}, &ChartPoint::floor).floor,
                              std::min(0.8 * high, plot.ceiling.value_or(high)));
  amounts = amount_ticks(plot.resource, low < high / 4 ? 0 : low, kMargin * high);
}

double ChartScale::x(double seconds) const {
  return size.left + std::clamp((seconds - first) / (last - first), 0.0, 1.0) * (size.right - size.left);
}

double ChartScale::y(double amount) const {
  const double share = (amount - amounts.front().value) / (amounts.back().value - amounts.front().value);
  return size.bottom - std::clamp(share, 0.0, 1.0) * (size.bottom - size.top);
}

std::string ChartScale::at(double seconds, double amount) const {
  return fmt::format("{:.1f},{:.1f} ", x(seconds), y(amount));
}

}  // namespace memscout::output
