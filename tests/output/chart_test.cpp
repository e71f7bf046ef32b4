#include <gmock/gmock.h>

#include <algorithm>

#include "agent/output/html/svg_axes.h"
#include "agent/output/html/svg_chart.h"
#include "agent/output/terminal/terminal_chart.h"
#include "tests/support/sample_reports.h"

namespace memscout::output {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

Chart chart_at(const std::vector<double>& times, double floor, double peak) {
  Chart chart;
  for (const double time : times) chart.push_back({WallTime(Seconds(time)), floor, peak});
  return chart;
}

TEST(TerminalChart, ShowsTheRangeAndTheSpan) {
  const auto text = terminal_chart(staircase_target().chart(Resource::memory), Resource::memory);
  EXPECT_THAT(text, AllOf(HasSubstr("1.4 GiB ┤"), HasSubstr("18 MiB ┤▁"), HasSubstr("-42 min"), HasSubstr("now\n")));
  EXPECT_EQ(std::ranges::count(text, '\n'), 7);
  EXPECT_EQ(terminal_chart(chart_at({5}, 1, 1), Resource::memory), "");
}

TEST(TerminalChart, ShadesTeethAndLeavesGapsEmpty) {
  const auto text = terminal_chart(chart_at({0, 1, 2, 57, 58, 59, 60}, 10, 90), Resource::threads);
  EXPECT_THAT(text, HasSubstr("90 threads ┤░░░" + std::string(54, ' ') + "░░░\n"));
}

TEST(SvgChart, CoarseOldPointsAreNoGap) {
  const auto chart = chart_at({0, 1600, 3200, 3600, 4000, 4100, 4200, 9000, 9100}, 1, 1);
  for (std::size_t point = 0; point + 1 < chart.size(); ++point)
    EXPECT_EQ(gap_follows(chart, point), point == 6) << point;
}

TEST(SvgChart, DrawsAForecastOnlyForGrowth) {
  const auto target = staircase_target();
  Plot plot{.chart = target.chart(Resource::memory),
            .transitions = {{target.verdicts.at(Resource::memory).since, State::leaking}},
            .verdict = target.verdicts.at(Resource::memory),
            .ceiling = 2 * kGiB,
            .ceiling_label = "limit"};
  plot.verdict.exhaustion = {Bound::container, Seconds(1200)};
  EXPECT_THAT(chart_element(plot),
              AllOf(HasSubstr(R"(class="forecast")"), HasSubstr(R"(class="floor")"),
                    HasSubstr("leaking from 2025-01-31 23:45:00 UTC"), HasSubstr("limit, reached in about 20 min")));
  EXPECT_THAT(chart_element({.chart = target.chart(Resource::memory)}),
              AllOf(Not(HasSubstr("forecast")), Not(HasSubstr("leaking"))));
}

TEST(SvgChart, TheAxisReachesALimitBelowTheReadings) {
  EXPECT_THAT(chart_element({.chart = chart_at({0, 60}, 900 * kMiB, 950 * kMiB), .ceiling = 400 * kMiB}),
              HasSubstr(">400 MiB<"));
}

TEST(SvgChart, DegenerateSeriesStillHaveCoordinates) {
  for (const auto& chart : {chart_at({5}, 0, 0), chart_at({0, 1e-3}, 7, 7), chart_at({-9e10, 9e10}, 0, 1e18)}) {
    EXPECT_THAT(chart_element({.chart = chart}),
                AllOf(HasSubstr("floor"), Not(HasSubstr("nan")), Not(HasSubstr("inf"))));
  }
}

TEST(SvgChart, TicksAreRound) {
  const auto labels = [](const std::vector<AxisTick>& ticks) {
    std::string text;
    for (const auto& tick : ticks) text += tick.label + "|";
    return text;
  };
  EXPECT_EQ(labels(amount_ticks(Resource::memory, 130 * kMiB, 480 * kMiB)), "100 MiB|200 MiB|300 MiB|400 MiB|500 MiB|");
  EXPECT_EQ(labels(time_ticks(kReportTime - 9000, kReportTime + 9000)), "22:00|23:00|Feb 01|01:00|02:00|");
  EXPECT_EQ(labels(time_ticks(0, 1200)), "0 min|5 min|10 min|15 min|20 min|");
}

}  // namespace
}  // namespace memscout::output
