#include "agent/output/html/svg_chart.h"

#include <fmt/format.h>

#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/html/svg_axes.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

constexpr double kChartWidth = 960;
constexpr double kChartHeight = 320;
constexpr double kFrameLeft = 76;
constexpr double kFrameRight = kChartWidth - 28;
constexpr double kFrameTop = 12;
constexpr double kFrameBottom = kChartHeight - 56;

double seconds_at(WallTime time) { return time.time_since_epoch().count(); }

/// The floors with every tooth narrower than `width` cut off; steps and ramps stay as they are.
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
  return floors;
}

class ChartDrawing {
 public:
  explicit ChartDrawing(const Plot& plot)
      : plot_(plot), first_(seconds_at(plot.chart.front().time)), now_(seconds_at(plot.chart.back().time)) {
    const double span = std::max(now_ - first_, 1.0);
    double high = std::ranges::max(plot.chart, {}, &ChartPoint::peak).peak;
    if (const auto& growth = plot.verdict.growth) {
      const auto& exhaustion = plot.verdict.exhaustion;
      const bool below_ceiling = exhaustion && plot.ceiling && exhaustion->left > Seconds(0);
      meets_ceiling_ = below_ceiling && exhaustion->left.count() <= 2 * span;
      ahead_ = meets_ceiling_ ? exhaustion->left.count() : span / 3;
      forecast_start_ =
          below_ceiling ? *plot.ceiling - growth->per_second * exhaustion->left.count() : plot.chart.back().peak;
      high = std::max(high, forecast_start_ + growth->per_second * ahead_);
    }
    shows_ceiling_ = plot.ceiling && *plot.ceiling <= 1.6 * high;
    if (shows_ceiling_) high = std::max(high, *plot.ceiling);
    last_ = first_ + (span + ahead_) * (meets_ceiling_ ? 1.03 : 1);
    // Blown up to the full height, the noise on a level line would look like news.
    const double low = std::min(std::ranges::min(plot.chart, {}, &ChartPoint::floor).floor,
                                std::min(0.8 * high, plot.ceiling.value_or(high)));
    amounts_ = amount_ticks(plot.resource, low < high / 4 ? 0 : low, 1.03 * high);
  }

  [[nodiscard]] std::string draw() const { return states() + axes() + readings() + forecast() + ceiling() + legend(); }

 private:
  [[nodiscard]] double x(double seconds) const {
    return kFrameLeft + std::clamp((seconds - first_) / (last_ - first_), 0.0, 1.0) * (kFrameRight - kFrameLeft);
  }
  [[nodiscard]] double y(double amount) const {
    const double share = (amount - amounts_.front().value) / (amounts_.back().value - amounts_.front().value);
    return kFrameBottom - std::clamp(share, 0.0, 1.0) * (kFrameBottom - kFrameTop);
  }
  [[nodiscard]] std::string at(double seconds, double amount) const {
    return fmt::format("{:.1f},{:.1f} ", x(seconds), y(amount));
  }

  [[nodiscard]] std::string states() const {
    std::string svg;
    const auto& transitions = plot_.transitions;
    for (std::size_t index = 0; index < transitions.size(); ++index) {
      const auto [time, state] = transitions[index];
      if (state < State::suspect) continue;
      const double left = x(seconds_at(time));
      const double right = x(index + 1 < transitions.size() ? seconds_at(transitions[index + 1].first) : now_);
      svg += fmt::format(
          R"(<rect class="{0}" x="{1:.1f}" y="{2}" width="{3:.1f}" height="{4}"><title>{0} from {5}</title></rect>)",
          name_of(state), left, kFrameTop, std::max(right - left, 1.0), kFrameBottom - kFrameTop,
          format_moment(seconds_at(time)));
    }
    return svg;
  }

  [[nodiscard]] std::string axes() const {
    std::string svg;
    for (const auto& tick : amounts_) {
      svg += fmt::format(R"(<path class="grid" d="M{},{:.1f}H{}"/><text x="{}" y="{:.1f}" text-anchor="end">{}</text>)",
                         kFrameLeft, y(tick.value), kFrameRight, kFrameLeft - 8, y(tick.value) + 4, tick.label);
    }
    for (const auto& tick : time_ticks(first_, last_)) {
      svg += fmt::format(
          R"(<path class="grid" d="M{0:.1f},{1}v5"/><text x="{0:.1f}" y="{2}" text-anchor="middle">{3}</text>)",
          x(tick.value), kFrameBottom, kFrameBottom + 19, tick.label);
    }
    return svg;
  }

  [[nodiscard]] std::string readings() const {
    const auto& chart = plot_.chart;
    const auto floors = floor_under_teeth(chart, Seconds(now_ - first_) / 30);
    std::string band;
    std::string floor;
    for (std::size_t first = 0, end = 1; first < chart.size(); first = end++) {
      while (end < chart.size() && !gap_follows(chart, end - 1)) ++end;
      band += "M";
      floor += "M";
      for (auto point = first; point < end; ++point) {
        band += at(seconds_at(chart[point].time), chart[point].peak);
        floor += at(seconds_at(chart[point].time), floors[point]);
      }
      for (auto point = end; point-- > first;) band += at(seconds_at(chart[point].time), chart[point].floor);
      band += "Z";
      floor += "h0";  // so that a lone point shows as a dot
    }
    return fmt::format(R"(<path class="readings" d="{}"/><path class="floor" d="{}"/>)", band, floor);
  }

  [[nodiscard]] std::string forecast() const {
    if (!plot_.verdict.growth) return "";
    const auto& growth = *plot_.verdict.growth;
    const double top = meets_ceiling_ ? *plot_.ceiling : amounts_.back().value;
    const auto end_at = [&](double per_second) {
      const double ahead = per_second > 0 ? std::clamp((top - forecast_start_) / per_second, 0.0, ahead_) : ahead_;
      return at(now_ + ahead, forecast_start_ + per_second * ahead);
    };
    const auto start = at(now_, forecast_start_);
    return fmt::format(R"(<path class="range" d="M{0}{1}{2}{3}Z"/><path class="forecast" d="M{0}{4}"/>)", start,
                       end_at(growth.high_per_second),
                       at(now_ + ahead_, std::min(top, forecast_start_ + growth.high_per_second * ahead_)),
                       end_at(growth.low_per_second), end_at(growth.per_second));
  }

  [[nodiscard]] std::string ceiling() const {
    if (!shows_ceiling_) return "";
    auto label = plot_.ceiling_label;
    if (meets_ceiling_) label += ", reached in " + format_time_left(plot_.verdict.exhaustion->left);
    const double line = y(*plot_.ceiling);
    return fmt::format(R"(<path class="ceiling" d="M{},{:.1f}H{}"/><text class="bound" x="{}" y="{:.1f}">{}</text>)",
                       kFrameLeft, line, kFrameRight, kFrameLeft + 6, line - 5, escape_markup(label));
  }

  [[nodiscard]] std::string legend() const {
    constexpr double kLine = kChartHeight - 10;
    std::string svg;
    double left = kFrameLeft;
    const auto add = [&](std::string_view kind, bool filled) {
      const auto shape = filled ? "v-10h18v10Z" : "m0,-5h18";
      svg += fmt::format(R"(<path class="{0}" d="M{1},{2}{3}"/><text x="{4}" y="{2}">{0}</text>)", kind, left, kLine,
                         shape, left + 24);
      left += 44 + 6.5 * static_cast<double>(kind.size());
    };
    add("readings", true);
    add("floor", false);
    if (plot_.verdict.growth) add("forecast", false);
    for (const auto state : {State::suspect, State::leaking}) {
      if (std::ranges::count(plot_.transitions, state, &std::pair<WallTime, State>::second) > 0)
        add(name_of(state), true);
    }
    if (!is_unix_time(first_)) return svg;
    return svg + fmt::format(R"(<text x="{}" y="{}" text-anchor="end">last reading {}</text>)", kFrameRight, kLine,
                             format_moment(now_));
  }

  const Plot& plot_;
  double first_;  ///< Times are in seconds.
  double now_;
  double last_ = 0;
  double ahead_ = 0;
  double forecast_start_ = 0;
  bool meets_ceiling_ = false;
  bool shows_ceiling_ = false;
  std::vector<AxisTick> amounts_;
};

}  // namespace

std::string_view chart_style() {
  return
#include "embedded/chart.css.inc"
      ;
}

std::string chart_element(const Plot& plot) {
  if (plot.chart.empty()) return "";
  return fmt::format(R"(<svg class="chart" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)", kChartWidth,
                     kChartHeight, escape_markup(plot.title), ChartDrawing(plot).draw());
}

std::string chart_document(std::span<const Plot> plots) {
  std::string body;
  double top = 0;
  for (const auto& plot : plots) {
    top += 28;
    body += fmt::format(R"(<text class="title" x="16" y="{}">{}</text>)", top, escape_markup(cut_end(plot.title, 95)));
    const auto caption = wrap_paragraph(plot.caption, 130);
    for (std::string_view rest = caption; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
      top += 19;
      body += fmt::format(R"(<text class="caption" x="16" y="{}">{}</text>)", top,
                          escape_markup(rest.substr(0, rest.find('\n'))));
    }
    if (!plot.chart.empty()) {
      body += fmt::format("<g transform=\"translate(0 {})\">{}</g>\n", top + 14, ChartDrawing(plot).draw());
    }
    top += kChartHeight + 20;
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" class="chart" width="{0}" height="{1}" viewBox="0 0 {0} {1}">)"
      "<style>{2}</style><rect class=\"paper\" width=\"{0}\" height=\"{1}\"/>\n{3}</svg>\n",
      kChartWidth, top, chart_style(), body);
}

}  // namespace memscout::output
