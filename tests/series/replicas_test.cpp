// From windows to points, and from lives to replicas.

#include "agent/series/prometheus/replicas.h"

#include <gmock/gmock.h>

#include "agent/series/prometheus/extremes.h"

namespace memscout::series {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

TEST(Extremes, ARisingLineStaysALineWhateverIsScrapedTwice) {
  Extremes extremes;
  for (int scrape = 0; scrape < 2; ++scrape) {
    extremes.add({{120, 20}, {180, 30}, {60, 10}}, 60);
    extremes.add({{60, 19}, {120, 29}, {180, 39}, {240, 0}}, 60);
  }
  EXPECT_THAT(extremes.points(), ElementsAre(Point{30, 10}, Point{60, 19}, Point{120, 29}, Point{180, 39}));
}

TEST(Extremes, TeethKeepTheirTroughsAndAFallComesAfterItsPeak) {
  Extremes extremes;
  extremes.add({{60, 90}, {120, 10}, {180, 10}}, 60);
  extremes.add({{60, 90}, {120, 95}, {180, 50}}, 60);
  EXPECT_THAT(extremes.points(),
              ElementsAre(Point{60, 90}, Point{90, 95}, Point{120, 10}, Point{150, 10}, Point{180, 50}));
}

Life life_in_minutes(const std::string& pod, int first, int last) {
  Life life{pod};
  for (int minute = first; minute <= last; ++minute) life.points.push_back({60.0 * minute, 1});
  return life;
}

/// Each replica as its pods, each with the minute that it begins at.
std::vector<std::string> chains_of(const std::vector<std::tuple<std::string, int, int>>& spans) {
  std::vector<Life> lives;
  lives.reserve(spans.size());
  for (const auto& [pod, first, last] : spans) lives.push_back(life_in_minutes(pod, first, last));
  std::vector<std::string> chains;
  for (const auto& replica : chain_replicas(lives, std::chrono::hours(1))) {
    auto& chain = chains.emplace_back();
    for (const auto& life : replica) chain += fmt::format("{}{} ", life.pod, life.start() / 60);
  }
  return chains;
}

TEST(Replicas, FollowRestartsAndRollingUpdates) {
  EXPECT_THAT(chains_of({{"c", 295, 400}, {"a", 0, 100}, {"a", 98, 200}, {"b", 230, 300}}),
              ElementsAre("a0 a101 b230 c301 "));
}

TEST(Replicas, ThatRunSideBySideStayApart) {
  EXPECT_THAT(chains_of({{"a", 0, 100}, {"b", 0, 104}, {"c", 99, 300}, {"d", 103, 300}}),
              UnorderedElementsAre("a0 c101 ", "b0 d105 "));
}

TEST(Replicas, ANewOneDoesNotHideAnOldOneThatStillRuns) {
  EXPECT_THAT(chains_of({{"a", 0, 299}, {"b", 280, 300}}), UnorderedElementsAre("a0 ", "b280 "));
}

TEST(Replicas, APodThatRestartsKeepsItsOwnHistory) {
  EXPECT_THAT(chains_of({{"a", 0, 100}, {"b", 90, 300}, {"a", 103, 300}}), UnorderedElementsAre("a0 a103 ", "b90 "));
}

TEST(Replicas, ADeadContainerThatIsStillReportedDoesNotSwallowTheNext) {
  EXPECT_THAT(chains_of({{"a", 0, 300}, {"a", 100, 300}}), UnorderedElementsAre("a0 ", "a100 "));
}

}  // namespace
}  // namespace memscout::series
