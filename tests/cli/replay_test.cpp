#include "agent/cli/replay.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/series/read_text.h"

namespace memscout::cli {
namespace {

using series::Point;
using series::read_text;
using series::Series;

/// Level for two hours, then 10 MiB a minute.
Series late_leak(int minutes) {
  Series series;
  for (int minute = 0; minute < minutes; ++minute) {
    series.points.push_back({60.0 * minute, (200.0 + 10 * std::max(minute - 120, 0)) * kMiB});
  }
  return series;
}

TEST(Replay, ATransitionNeedsNoLaterReading) {
  const auto whole = replay_series(late_leak(300), 4 * kGiB, {});
  ASSERT_EQ(whole.verdict.state, State::leaking);
  ASSERT_EQ(whole.transitions.front(), std::pair(WallTime(), State::learning));
  const auto alarm_minute = static_cast<int>(whole.transitions.back().first.time_since_epoch().count() / 60);
  EXPECT_GT(alarm_minute, 120);
  EXPECT_EQ(replay_series(late_leak(alarm_minute + 1), 4 * kGiB, {}).transitions, whole.transitions);
}

TEST(Replay, AChartKeepsTheExtremes) {
  auto series = late_leak(10'000);
  series.points[50].bytes = 1;
  series.points[5000].bytes = 1e12;
  const auto chart = chart_of(series, 100);
  EXPECT_LE(chart.size(), 100);
  EXPECT_EQ(std::ranges::min(chart, {}, &ChartPoint::floor).floor, 1);
  EXPECT_EQ(std::ranges::max(chart, {}, &ChartPoint::peak).peak, 1e12);
}

TEST(Replay, DamagedFilesGiveOrderedFinitePointsOrAMessage) {
  const std::vector<std::string> clean{
      "title\ntime;pod;MiB\n01/02/2025 23:59;a;1,5\n02/02/2025 00:00;a;1.234\n02/02/2025 00:01;\"b\";2 GiB\n",
      "time,rss_kb,cpu\n0,1e3,1\n60,2000,2\n120,3000,3\n", R"([{"metric":{"pod":"a"},"values":[[0,"1"],[60,"2e9"]]}])"};
  const std::string alphabet = "0123456789e,.;:/\"#-[]{} \t\r\n\xff";
  std::mt19937 random(1);
  int read = 0;
  for (int round = 0; round < 600; ++round) {
    auto text = clean[round % clean.size()];
    for (int edit = 0; edit <= round % 5; ++edit) {
      text.replace(random() % text.size(), random() % 3, random() % 3, alphabet[random() % alphabet.size()]);
    }
    const auto recording = read_text(text);
    if (!recording) continue;
    ++read;
    for (const auto& one : recording->series) {
      const auto& points = one.points;
      EXPECT_EQ(std::ranges::adjacent_find(points, std::greater_equal(), &Point::seconds), points.end()) << text;
      for (const auto& point : points)
        EXPECT_TRUE(std::isfinite(point.seconds + point.bytes) && point.bytes >= 0) << text;
    }
  }
  EXPECT_GT(read, 100);
}

}  // namespace
}  // namespace memscout::cli
