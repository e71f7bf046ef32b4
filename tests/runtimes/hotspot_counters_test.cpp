#include <gmock/gmock.h>

#include "agent/runtimes/hotspot/counters.h"
#include "tests/support/fake_jvm.h"

namespace memscout::runtimes::hotspot {
namespace {

class HotSpotCounters : public ::testing::Test {
 protected:
  /// Sets counters below "sun.gc.", and takes a reading.
  GaugeReading read(const std::map<std::string, std::uint64_t>& changes = {}) {
    for (const auto& [name, value] : changes) numbers["sun.gc." + name] = value;
    const auto block = perf_block(numbers, texts);
    const auto counters = PerfData::parse(block).value();
    return history.read(counters, JvmOptions::from_arguments(counters), std::nullopt).value();
  }
  PoolReading heap(std::uint64_t old, std::map<std::string, std::uint64_t> changes = {}) {
    changes["generation.1.space.0.used"] = old;
    return read(changes).pools.at(Bound::heap);
  }

  std::map<std::string, std::uint64_t> numbers{
      {"sun.gc.generation.1.space.0.used", 0}, {"sun.gc.generation.1.maxCapacity", 2000},
      {"sun.gc.generation.1.capacity", 2000},  {"sun.gc.generation.0.maxCapacity", 1000},
      {"sun.gc.generation.0.capacity", 1000},  {"sun.gc.generation.0.space.0.capacity", 800}};
  std::map<std::string, std::string> texts{{"sun.gc.policy.name", "Copy:MSC"}};
  CounterHistory history;
};

TEST_F(HotSpotCounters, WhatSurvivesIsTheLeastAfterAFullCollection) {
  EXPECT_FALSE(heap(1900).survived);
  EXPECT_FALSE(heap(1990, {{"collector.1.lastExitTime", 5}}).survived) << "its sizes may not be updated yet";
  EXPECT_EQ(heap(400).survived, 400);
  const auto later = heap(500);
  EXPECT_FALSE(later.survived);
  EXPECT_EQ(later.limit, 3000);
  EXPECT_EQ(later.reserved, 200);
}

TEST_F(HotSpotCounters, OnlyAFullOldGenerationThatSurvivesOverflowsIntoEden) {
  EXPECT_FALSE(heap(1990, {{"generation.0.space.0.used", 300}}).at_most);
  heap(1995, {{"collector.1.lastExitTime", 5}});
  EXPECT_EQ(heap(1995).at_most, 2295);
  EXPECT_TRUE(heap(1700).at_most) << "the next compaction left larger gaps";
  EXPECT_FALSE(heap(900).at_most);
}

TEST_F(HotSpotCounters, G1IsGivenTimeForItsMixedCollections) {
  texts["sun.gc.policy.name"] = "GarbageFirst";
  EXPECT_EQ(heap(1000, {{"collector.0.invocations", 10}}).limit, 2000);
  EXPECT_FALSE(heap(1000, {{"collector.2.invocations", 2}}).survived);
  EXPECT_FALSE(heap(1020, {{"collector.0.invocations", 11}}).survived);
  EXPECT_FALSE(heap(600, {{"collector.0.invocations", 12}}).survived);
  EXPECT_FALSE(heap(300, {{"collector.0.invocations", 13}}).survived);
  EXPECT_FALSE(heap(300).survived);
  const auto settled = heap(320, {{"collector.0.invocations", 14}});
  EXPECT_EQ(settled.survived, 300);
  EXPECT_EQ(settled.unjudged, 20);
  EXPECT_EQ(settled.leftover, 100);
}

TEST_F(HotSpotCounters, G1ThatFallsBackOnAFullCollectionIsJudgedByThat) {
  texts["sun.gc.policy.name"] = "GarbageFirst";
  heap(1000, {{"collector.0.invocations", 10}});
  heap(1000, {{"collector.2.invocations", 2}});
  heap(1100, {{"collector.0.invocations", 11}});
  EXPECT_FALSE(heap(1990, {{"collector.0.invocations", 12}, {"collector.1.lastEntryTime", 4}}).survived);
  EXPECT_FALSE(heap(600, {{"collector.1.lastExitTime", 5}}).survived);
  const auto settled = heap(600);
  EXPECT_EQ(settled.survived, 600);
  EXPECT_EQ(settled.leftover, 0);
}

TEST_F(HotSpotCounters, G1MarkingWithoutEndStillGivesAFigure) {
  texts["sun.gc.policy.name"] = "GarbageFirst";
  heap(1000);
  heap(1010, {{"collector.2.invocations", 2}});
  heap(1020, {{"collector.2.invocations", 4}});
  EXPECT_EQ(heap(1030, {{"collector.2.invocations", 6}}).survived, 1010);
}

TEST_F(HotSpotCounters, TouchedPagesFollowTheHighestMarks) {
  const auto touched = [this](const std::map<std::string, std::uint64_t>& changes) {
    const auto range = read(changes).touched.value();
    return std::pair(range.least, range.most);
  };
  EXPECT_THAT(touched({{"generation.0.space.0.used", 100}}), ::testing::Pair(100, 100));
  EXPECT_THAT(touched({{"collector.0.invocations", 1}, {"generation.1.space.0.used", 500}}),
              ::testing::Pair(1300, 1500));
  EXPECT_THAT(touched({{"generation.1.space.0.used", 50}}), ::testing::Pair(1300, 1500));
  texts["java.rt.vmArgs"] = "-Xmx3g -XX:+AlwaysPreTouch";
  EXPECT_THAT(touched({}), ::testing::Pair(3000, 3000));
}

TEST_F(HotSpotCounters, MetaspaceHasALimitOnlyIfOneIsSet) {
  EXPECT_FALSE(read({{"metaspace.used", kMiB}, {"metaspace.capacity", 2 * kMiB}}).pools.at(Bound::metaspace).limit);
  texts["java.rt.vmArgs"] = "-XX:MaxMetaspaceSize=1g -XX:MaxMetaspaceSize=64M -ea";
  const auto pool = read().pools.at(Bound::metaspace);
  EXPECT_EQ(pool.limit, 64 * kMiB);
  EXPECT_EQ(pool.reserved, 32 * kMiB);
}

TEST_F(HotSpotCounters, DamagedBlocksAreRefusedAndNeverReadAsZero) {
  auto block = perf_block(numbers, texts);
  EXPECT_FALSE(history.read(PerfData::parse(std::span(block).first(60)).value(), {}, std::nullopt));
  block[5] = std::byte{3};
  EXPECT_EQ(PerfData::parse(block).error().message, "its counters have the unknown format 3");
  EXPECT_FALSE(PerfData::parse(std::vector<std::byte>(64)));
}

}  // namespace
}  // namespace memscout::runtimes::hotspot
