#include "agent/heaps/gauges/survival_estimate.h"

#include <gtest/gtest.h>

#include "agent/heaps/gauges/gauged_heap.h"
#include "agent/heaps/gauges/live_process.h"

namespace memscout::heaps {
namespace {

runtimes::PoolReading old_generation(Bytes used_mib, std::optional<Bytes> survived_mib = {}) {
  return {.used = used_mib * kMiB, .survived = survived_mib ? std::optional(*survived_mib * kMiB) : std::nullopt};
}

TEST(SurvivalEstimate, BeforeAnyCheckAllIsAGuess) {
  SurvivalEstimate survivors;
  survivors.follow(old_generation(80));
  EXPECT_EQ(survivors.pool().level, 80 * kMiB);
  EXPECT_EQ(survivors.pool().checks, 0);
  EXPECT_TRUE(survivors.wants_search());
}

TEST(SurvivalEstimate, WhatWasLoadedBeforeTheFirstReadingIsNoGrowth) {
  SurvivalEstimate survivors;
  survivors.follow(old_generation(21, 11));  // its last collection was in the middle of its start
  const auto at_first = survivors.pool();
  survivors.follow(old_generation(31));
  survivors.follow(old_generation(21, 21));
  EXPECT_EQ(at_first.checks, 0);
  EXPECT_EQ(survivors.pool().level, at_first.level);
}

TEST(SurvivalEstimate, WhatComesInSurvivesAsWhatCameBeforeDid) {
  for (const Bytes leaked : {0, 25, 100}) {
    SurvivalEstimate survivors;
    survivors.follow(old_generation(100, 100));
    survivors.follow(old_generation(200));
    survivors.follow(old_generation(100 + leaked, 100 + leaked));
    survivors.follow(old_generation(200 + leaked));
    EXPECT_NEAR(static_cast<double>(survivors.pool().level) / kMiB, static_cast<double>(100 + 2 * leaked), 1);
    EXPECT_EQ(survivors.pool().checked, (100 + leaked) * kMiB);
  }
}

TEST(SurvivalEstimate, AHeapOfGarbageIsSearchedRarely) {
  SurvivalEstimate survivors;
  int searches = 0;
  for (Bytes used = 100; used < 400; ++used) {
    survivors.follow(old_generation(used));
    if (!survivors.wants_search()) continue;
    survivors.take_search(100 * kMiB);
    ++searches;
  }
  EXPECT_LT(survivors.pool().level, 102 * kMiB);
  EXPECT_LE(searches, 5);
}

TEST(SurvivalEstimate, ASearchSeesThroughTheGarbageThatACollectionLeaves) {
  SurvivalEstimate survivors;
  survivors.follow(old_generation(130));
  survivors.take_search(100 * kMiB);
  survivors.follow(old_generation(120, 120));
  EXPECT_EQ(survivors.pool().level, 100 * kMiB);
}

TEST(SurvivalEstimate, ThatGarbageIsStillTakenOffWhenSearchesFallBehind) {
  SurvivalEstimate survivors;
  const auto collect = [&](Bytes left) {
    survivors.follow({.used = left * kMiB, .survived = left * kMiB, .limit = 320 * kMiB});
  };
  survivors.follow(old_generation(130));
  survivors.take_search(100 * kMiB);
  collect(120);
  collect(220);
  EXPECT_NEAR(static_cast<double>(survivors.pool().level) / kMiB, 210, 0.1);
}

TEST(SurvivalEstimate, WithoutASearchTheCollectorsUsualLeftoverIsTakenOff) {
  SurvivalEstimate survivors;
  survivors.follow(old_generation(50));
  survivors.follow({.used = 120 * kMiB, .survived = 120 * kMiB, .leftover = 15 * kMiB});
  EXPECT_EQ(survivors.pool().level, 105 * kMiB);
}

TEST(SurvivalEstimate, TheLevelGoesOnRisingWhileOldGarbageIsFreedBitByBit) {
  SurvivalEstimate survivors;
  survivors.follow(old_generation(200));
  survivors.take_search(100 * kMiB);
  for (const Bytes used : {205, 170, 175}) survivors.follow(old_generation(used));
  EXPECT_EQ(survivors.pool().level, 110 * kMiB);
}

TEST(SurvivalEstimate, ACollectionThatSettlesLateTakesNothingBackOfWhatCameInMeanwhile) {
  for (const bool is_searched : {false, true}) {
    SurvivalEstimate survivors;
    survivors.follow(old_generation(10, 10));
    for (const Bytes used : {20, 30}) survivors.follow(old_generation(used));
    if (is_searched) survivors.take_search(30 * kMiB);
    survivors.follow({.used = 32 * kMiB, .survived = 20 * kMiB, .unjudged = 12 * kMiB});
    EXPECT_EQ(survivors.pool().level, 32 * kMiB) << is_searched;
    EXPECT_EQ(survivors.pool().checked, (is_searched ? 30 : 20) * kMiB);
  }
}

TEST(SurvivalEstimate, ASearchCannotDenyMostOfWhatACollectionLeaves) {
  SurvivalEstimate survivors;
  survivors.follow(old_generation(100, 100));
  survivors.take_search(10 * kMiB);
  EXPECT_EQ(survivors.pool().level, 100 * kMiB);
}

TEST(GaugedHeap, EachNewCensusOfAllThatIsAliveStandsInForASearch) {
  struct Filling : runtimes::HeapGauge {
    Result<runtimes::GaugeReading> read(runtimes::GaugedProcess&) override {
      return runtimes::GaugeReading{.pools = {{Bound::heap, old_generation(used_mib += 100)}}};
    }
    Bytes used_mib = 0;
  };
  LiveProcess process(ProcessHandle::open("/proc", ::getpid()).value(), "/proc", {});
  const runtimes::Runtime row{.name = "Java", .make_gauge = []() -> std::unique_ptr<runtimes::HeapGauge> {
                                return std::make_unique<Filling>();
                              }};
  GaugedHeap heap(7, row);
  const auto checked_after = [&](const HeapSummary& census) {
    heap.read(process);
    heap.take_census(census);
    return heap.state()->pools.at(Bound::heap).checked / kMiB;
  };
  EXPECT_EQ(checked_after({.pid = 7, .censuses = 1, .used_bytes = 50 * kMiB}), 0);
  EXPECT_EQ(checked_after({.pid = 8, .censuses = 1, .live_bytes = 50 * kMiB}), 0);
  EXPECT_EQ(checked_after({.pid = 7, .censuses = 2, .live_bytes = 60 * kMiB}), 60);
  EXPECT_EQ(checked_after({.pid = 7, .censuses = 2, .live_bytes = 70 * kMiB}), 60);
}

TEST(CombinedHeaps, TheJudgedProcessChangesOnlyForAClearlyFullerOne) {
  const auto heap = [](int pid, Bytes level) {
    return RuntimeHeap{.pid = pid,
                       .pools = {{Bound::heap, {.level = level, .limit = 100}}},
                       .touched = TouchedHeap{level, 100},
                       .maximum = 100};
  };
  const std::vector heaps{heap(1, 40), heap(2, 45), heap(3, 20),
                          RuntimeHeap{.pid = 4, .blind_spot = BlindSpot{.what = "it"}}};
  EXPECT_EQ(combine_heaps(heaps, 1)->pid, 1);
  const auto combined = combine_heaps(heaps, 3).value();
  EXPECT_EQ(combined.pid, 2);
  EXPECT_EQ(combined.maximum, 300);
  EXPECT_EQ(combined.touched->least, 105);
  EXPECT_TRUE(combined.blind_spot);
}

TEST(SurvivalEstimate, FollowsWhatCollectionsGainPastATableThatDoubles) {
  SurvivalEstimate estimate;
  estimate.follow({.used = 50 * kMiB, .survived = 50 * kMiB, .is_exact = true});
  EXPECT_FALSE(estimate.take_gain(0));
  for (Bytes reading = 1; reading <= 4; ++reading) estimate.follow({.used = (50 + 2 * reading) * kMiB});
  EXPECT_TRUE(estimate.take_gain(4 * kMiB));
  EXPECT_EQ(estimate.pool().level, 54 * kMiB);
  estimate.follow({.used = 100 * kMiB});
  EXPECT_FALSE(estimate.take_gain(6 * kMiB)) << "a walk that explains little of the growth caps nothing";
}

}  // namespace
}  // namespace memscout::heaps
