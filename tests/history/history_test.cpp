#include "agent/history/history.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "agent/history/codec.h"

namespace memscout::history {
namespace {

Time at_second(double second) { return Time{Seconds{second}}; }

TEST(History, KeepsFourteenDaysInDetailThatFadesWithAge) {
  for (const int spacing : {2, 10, 300}) {
    History history;
    const int end = 14 * 86400;
    for (int second = 0; second <= end; second += spacing) history.add(at_second(second), second);
    const auto buckets = history.buckets();
    EXPECT_EQ(buckets.front().begin, at_second(0));
    for (const auto& bucket : buckets) {
      EXPECT_EQ(bucket.floor, bucket.begin.time_since_epoch().count());
      EXPECT_LE(bucket.peak - bucket.floor, std::max(5.0F, (end - bucket.peak) / 20));
    }
  }
}

TEST(History, DropsTheOldestRatherThanGrow) {
  History history(10);
  for (int i = 0; i < 500'000; ++i) {
    history.add(at_second(i * 6.0), 1);
    ASSERT_LE(history.buckets().size(), 10 * History::kBucketsPerResolution);
  }
  EXPECT_GE(history.buckets().back().begin - history.buckets().front().begin, std::chrono::days{14});
}

TEST(History, LeavesAGapEmpty) {
  History history;
  for (int second = 0; second < 20'000; second += 10) {
    if (second <= 5000 || second >= 15'000) history.add(at_second(second), second);
  }
  EXPECT_TRUE(history.between(at_second(5001), at_second(15'000)).empty());
  EXPECT_EQ(merged(history.between(at_second(0), at_second(15'000)))->peak, 5000);
}

TEST(History, TakesOnlyWhatIsOlderFromAPredecessor) {
  History old;
  History young;
  for (const int second : {0, 10, 20, 30}) old.add(at_second(second), 1);
  for (const int second : {20, 30, 40}) young.add(at_second(second), 2);
  young.prepend(old);
  std::vector<double> floors;
  for (const auto& point : young.chart({})()) floors.push_back(point.floor);
  EXPECT_EQ(floors, (std::vector<double>{1, 1, 2, 2, 2}));
}

RC_GTEST_PROP(History, LosesNoExtremeAndSurvivesStorage,
              (const std::vector<std::pair<std::uint8_t, std::uint16_t>>& samples)) {
  RC_PRE(!samples.empty());
  History history(10);
  double second = 0;
  for (const auto& [interval, value] : samples) history.add(at_second(second += 1 + interval), value);

  History restored;
  RC_ASSERT(decode(encode(history), restored));
  RC_ASSERT(encode(restored) == encode(history));
  const auto extremes = std::ranges::minmax(samples, {}, &std::pair<std::uint8_t, std::uint16_t>::second);
  RC_ASSERT(merged(restored.buckets())->floor == static_cast<float>(extremes.min.second));
  RC_ASSERT(merged(restored.buckets())->peak == static_cast<float>(extremes.max.second));
}

TEST(History, AChartStaysAsItWasWhateverIsAddedLater) {
  History history;
  std::vector<std::pair<LazyChart, Chart>> taken;
  for (int second = 0; second < 2000; second += 3) {
    history.add(at_second(second), second);
    taken.emplace_back(history.chart({}), history.chart({})());
  }
  history = History();
  const auto same = [](const ChartPoint& a, const ChartPoint& b) {
    return a.time == b.time && a.floor == b.floor && a.peak == b.peak;
  };
  for (const auto& [lazy, then] : taken) ASSERT_TRUE(std::ranges::equal(lazy(), then, same));
}

}  // namespace
}  // namespace memscout::history
