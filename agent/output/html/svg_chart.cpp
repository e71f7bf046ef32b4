#include "agent/output/html/svg_chart.h"

#include <fmt/format.h>

#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/html/parts/chart_scale.h"
#include "agent/output/html/parts/floor_line.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/verdict_words.h"

namespace memscout::output {
namespace {

constexpr double kLetterWidth = 6.5;

class ChartDrawing {
 public:
  ChartDrawing(const Plot& plot, const ChartSize& size) : plot_(plot), size_(size), scale_(plot, size) {}

  [[nodiscard]] std::string draw() const {
    return states() + axes() + readings() + forecast() + deaths() + ceiling() + legend();
  }

 private:
  [[nodiscard]] std::string states() const {
    std::string svg;
    const auto& transitions = plot_.transitions;
    for (std::size_t index = 0; index < transitions.size(); ++index) {
      const auto [time, state] = transitions[index];
      if (state < State::suspect) continue;
      const double left = scale_.x(seconds_at(time));
      const double right =
          scale_.x(index + 1 < transitions.size() ? seconds_at(transitions[index + 1].first) : scale_.now);
      svg += fmt::format(
          R"(<rect class="{0}" x="{1:.1f}" y="{2}" width="{3:.1f}" height="{4}"><title>{0} from {5}</title></rect>)",
          name_of(state), left, size_.top, std::max(right - left, 1.0), size_.bottom - size_.top,
          format_moment(seconds_at(time)));
    }
    return svg;
  }

  [[nodiscard]] std::string axes() const {
    std::string svg;
    for (const auto& tick : scale_.amounts) {
      svg += fmt::format(R"(<path class="grid" d="M{},{:.1f}H{}"/><text x="{}" y="{:.1f}" text-anchor="end">{}</text>)",
                         size_.left, scale_.y(tick.value), size_.right, size_.left - 8, scale_.y(tick.value) + 4,
                         tick.label);
    }
    for (const auto& tick : time_ticks(scale_.first, scale_.last, size_.most_time_ticks)) {
      svg += fmt::format(
          R"(<path class="grid" d="M{0:.1f},{1}v5"/><text x="{0:.1f}" y="{2}" text-anchor="middle">{3}</text>)",
          scale_.x(tick.value), size_.bottom, size_.bottom + 19, tick.label);
    }
    return svg;
  }

  [[nodiscard]] std::string readings() const {
    const auto& chart = plot_.chart;
    const bool teeth_are_lives = plot_.verdict.shape == Shape::crash_loop;
    const auto floors = floor_under_teeth(chart, Seconds(teeth_are_lives ? 0 : (scale_.now - scale_.first) / 30));
    std::string band;
    std::string floor;
    for (std::size_t first = 0, end = 1; first < chart.size(); first = end++) {
      while (end < chart.size() && !gap_follows(chart, end - 1)) ++end;
      band += "M";
      floor += "M";
      for (auto point = first; point < end; ++point) {
        band += scale_.at(seconds_at(chart[point].time), chart[point].peak);
        floor += scale_.at(seconds_at(chart[point].time), floors[point]);
      }
      for (auto point = end; point-- > first;) band += scale_.at(seconds_at(chart[point].time), chart[point].floor);
      band += "Z";
      floor += "h0";  // so that a lone point shows as a dot
    }
    return fmt::format(R"(<path class="readings" d="{}"/><path class="floor" d="{}"/>)", band, floor);
  }

  [[nodiscard]] std::string forecast() const {
    if (!plot_.verdict.growth) return "";
    const auto& growth = *plot_.verdict.growth;
    const double top = scale_.meets_ceiling ? *plot_.ceiling : scale_.amounts.back().value;
    const auto end_at = [&](double per_second) {
      const double ahead =
          per_second > 0 ? std::clamp((top - scale_.forecast_start) / per_second, 0.0, scale_.ahead) : scale_.ahead;
      return scale_.at(scale_.now + ahead, scale_.forecast_start + per_second * ahead);
    };
    const auto start = scale_.at(scale_.now, scale_.forecast_start);
    return fmt::format(R"(<path class="range" d="M{0}{1}{2}{3}Z"/><path class="forecast" d="M{0}{4}"/>)", start,
                       end_at(growth.high_per_second),
                       scale_.at(scale_.now + scale_.ahead,
                                 std::min(top, scale_.forecast_start + growth.high_per_second * scale_.ahead)),
                       end_at(growth.low_per_second), end_at(growth.per_second));
  }

  [[nodiscard]] std::string ceiling() const {
    if (!scale_.shows_ceiling) return "";
    auto label = plot_.ceiling_label;
    if (scale_.meets_ceiling) label += ", reached in " + format_time_left(plot_.verdict.exhaustion->left);
    if (kLetterWidth * static_cast<double>(label.size()) > size_.right - size_.left) label = plot_.ceiling_label;
    const double line = scale_.y(*plot_.ceiling);
    return fmt::format(R"(<path class="ceiling" d="M{},{:.1f}H{}"/><text class="bound" x="{}" y="{:.1f}">{}</text>)",
                       size_.left, line, size_.right, size_.left + 6, line - 5, escape_markup(label));
  }

  [[nodiscard]] bool is_shown(WallTime time) const { return seconds_at(time) >= scale_.first; }

  [[nodiscard]] std::string deaths() const {
    std::string svg;
    const auto mark = [&](std::string_view kind, std::string_view words, WallTime time) {
      if (!is_shown(time)) return;
      svg += fmt::format(R"(<path class="{}" d="M{:.1f},{}V{}l-4,-7h8l-4,7"><title>{} at {}</title></path>)", kind,
                         scale_.x(seconds_at(time)), size_.bottom, size_.top, words, format_moment(seconds_at(time)));
    };
    for (const auto time : plot_.kills) mark("kill", "OOM kill", time);
    if (plot_.end) mark("end", "ended", *plot_.end);
    return svg;
  }

  [[nodiscard]] std::string legend() const {
    constexpr double kLineHeight = 19;
    std::string svg;
    double left = size_.left;
    double line = size_.bottom + 46;
    const auto add = [&](std::string_view kind, std::string_view words, std::string_view shape) {
      const double width = 24 + kLetterWidth * static_cast<double>(words.size());
      if (left + width > size_.width) {
        left = size_.left;
        line += kLineHeight;
      }
      svg += fmt::format(R"(<path class="{0}" d="M{1},{2}{3}"/><text x="{4}" y="{2}">{5}</text>)", kind, left, line,
                         shape, left + 24, words);
      left += width + 16;
    };
    constexpr std::string_view kPatch = "v-10h18v10Z";
    constexpr std::string_view kStroke = "m0,-5h18";
    constexpr std::string_view kMark = "m12,0v-5l-4,-7h8l-4,7";
    add("readings", "readings", kPatch);
    add("floor", "floor", kStroke);
    if (plot_.verdict.growth) add("forecast", "forecast", kStroke);
    for (const auto state : {State::suspect, State::leaking}) {
      if (std::ranges::count(plot_.transitions, state, &std::pair<WallTime, State>::second) > 0)
        add(name_of(state), name_of(state), kPatch);
    }
    if (!plot_.kills.empty() && is_shown(plot_.kills.back())) add("kill", "OOM kill", kMark);
    if (plot_.end && is_shown(*plot_.end)) add("end", "ended", kMark);
    const auto last_reading = "last reading " + format_moment(scale_.now);
    if (!is_unix_time(scale_.first) || left + kLetterWidth * static_cast<double>(last_reading.size()) > size_.right)
      return svg;
    return svg + fmt::format(R"(<text x="{}" y="{}" text-anchor="end">{}</text>)", size_.right, line, last_reading);
  }

  const Plot& plot_;
  ChartSize size_;
  ChartScale scale_;
};

}  // namespace

std::string_view chart_style() {
  return
#include "embedded/chart.css.inc"
      ;
}

std::string chart_element(const Plot& plot) {
  if (plot.chart.empty()) return "";
  const auto element = [&plot](const ChartSize& size, std::string_view screens) {
    return fmt::format(R"(<svg class="chart for-{}" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)", screens,
                       size.width, size.height, escape_markup(plot.title), ChartDrawing(plot, size).draw());
  };
  return element(kWideChart, "wide") + element(kNarrowChart, "narrow");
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
      body += fmt::format("<g transform=\"translate(0 {})\">{}</g>\n", top + 14, ChartDrawing(plot, kWideChart).draw());
    }
    top += kWideChart.height + 20;
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" class="chart" width="{0}" height="{1}" viewBox="0 0 {0} {1}">)"
      "<style>{2}</style><rect class=\"paper\" width=\"{0}\" height=\"{1}\"/>\n{3}</svg>\n",
      kWideChart.width, top, chart_style(), body);
}

}  // namespace memscout::output
