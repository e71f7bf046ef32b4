#include <gtest/gtest.h>

#include <functional>

#include "agent/analysis/findings/heap_fit.h"
#include "agent/analysis/leak/leak_judge.h"
#include "memscout/runtime_heap.h"

namespace memscout::analysis {
namespace {

/// A JVM with a heap of 1 GiB, in a container of 2.
class JudgedHeap : public ::testing::Test {
 protected:
  /// `script` changes `heap` and `outside` each minute. Returns how many minutes had a leaking verdict on anything.
  int run(int minutes, const std::function<void(Bytes minute)>& script) {
    int alarmed = 0;
    for (const auto end = minute + minutes; minute < end; ++minute) {
      script(minute);
      for (int pass = 0; pass < 6; ++pass)
        verdicts = judge.judge(Time{Seconds(60 * minute + 10 * pass)}, std::vector{sample()}).front().verdicts;
      alarmed += verdicts[Resource::memory].state == State::leaking || verdicts[Resource::heap].state == State::leaking
                     ? 1
                     : 0;
    }
    return alarmed;
  }

  [[nodiscard]] TargetSample sample() const {
    const auto held = outside + heap.touched->most;
    return {.identity = {.name = "pay", .workload = "pay", .id = 1},
            .memory = MemoryUse{.anon = held},
            .limit = limit,
            .rooms = {{Bound::container, minus_or_zero(limit, held), limit}},
            .runtime_heap = std::make_shared<RuntimeHeap>(heap),
            .oom_kills = 0};
  }

  void found_alive(Bytes mib, Bound pool = Bound::heap) {
    heap.pools[pool].level = heap.pools[pool].checked = mib * kMiB;
    ++heap.pools[pool].checks;
  }
  void touch(Bytes mib) { heap.touched = {mib * kMiB, mib * kMiB}; }

  RuntimeHeap heap{.runtime = "Java",
                   .pid = 7,
                   .pools = {{Bound::heap, {.limit = kGiB}}},
                   .touched = TouchedHeap{kGiB, kGiB},
                   .maximum = kGiB};
  Bytes outside = 100 * kMiB, limit = 2 * kGiB;
  LeakJudge judge;
  Bytes minute = 0;
  DetectorVerdicts verdicts;
};

TEST_F(JudgedHeap, ALeakInATouchedHeapRunsOutAtItsMaximum) {
  run(60, [&](Bytes now) { found_alive(24 + 10 * now); });
  const auto& verdict = verdicts[Resource::heap];
  EXPECT_EQ(verdict.state, State::leaking);
  EXPECT_EQ(verdict.exhaustion.value().bound, Bound::heap);
  EXPECT_NEAR(verdict.exhaustion->left.count() / 60, 40, 3);
  EXPECT_EQ(verdicts[Resource::memory].state, State::stable);
}

TEST_F(JudgedHeap, GrowthThatNothingHasCheckedIsOnlySuspect) {
  EXPECT_EQ(run(60, [&](Bytes now) { heap.pools[Bound::heap].level = (24 + 10 * now) * kMiB; }), 0);
  EXPECT_EQ(verdicts[Resource::heap].state, State::suspect);
  EXPECT_TRUE(verdicts[Resource::heap].heap->may_be_garbage);
  EXPECT_EQ(run(1, [&](Bytes now) { found_alive(24 + 10 * now); }), 1);
}

TEST_F(JudgedHeap, GarbageIsForgottenAndHidesNoLaterLeak) {
  run(60, [&](Bytes now) { heap.pools[Bound::heap].level = (24 + 10 * now) * kMiB; });
  EXPECT_EQ(run(40, [&](Bytes) { found_alive(30); }), 0);
  EXPECT_EQ(verdicts[Resource::heap].state, State::stable);
  run(40, [&](Bytes now) { found_alive(30 + 3 * (now - 100)); });
  EXPECT_EQ(verdicts[Resource::heap].state, State::leaking);
}

TEST_F(JudgedHeap, ALeakAmongGarbageKeepsItsHistoryAndIsConfirmedByTheSecondCheck) {
  run(60, [&](Bytes now) { heap.pools[Bound::heap].level = (24 + 10 * now) * kMiB; });
  found_alive(24 + 5 * 60);
  EXPECT_EQ(run(5, [&](Bytes now) { heap.pools[Bound::heap].level = (24 + 5 * now) * kMiB; }), 0);
  EXPECT_EQ(run(1, [&](Bytes now) { found_alive(24 + 5 * now); }), 1);
  EXPECT_NEAR(verdicts[Resource::heap].exhaustion.value().left.count() / 60, 135, 20);
}

TEST_F(JudgedHeap, TheTimeLeftGoesByWhatChecksFindAndNotByTheGarbageBetweenThem) {
  run(69, [&](Bytes now) {
    if (now % 10 == 0) found_alive(24 + 10 * now);
    heap.pools[Bound::heap].level = heap.pools[Bound::heap].checked + 17 * (now % 10) * kMiB;
  });
  EXPECT_NEAR(verdicts[Resource::heap].exhaustion.value().left.count() / 60, 31, 1);
  EXPECT_NEAR(verdicts[Resource::heap].growth.value().per_second * 60 / kMiB, 10, 0.1);
}

TEST_F(JudgedHeap, TheTimeLeftFollowsALeakThatSpeedsUp) {
  run(100, [&](Bytes now) { found_alive(24 + 2 * now); });
  run(40, [&](Bytes now) { found_alive(224 + 10 * (now - 100)); });
  EXPECT_NEAR(verdicts[Resource::heap].exhaustion.value().left.count() / 60, 40, 10);
}

TEST_F(JudgedHeap, AnAlarmOutlastsAStallThatGarbageExplainsAndClearsAfterALongerOne) {
  run(60, [&](Bytes now) { found_alive(24 + 10 * now); });
  EXPECT_EQ(run(13, [&](Bytes) { found_alive(614); }), 13);
  run(15, [&](Bytes) { found_alive(614); });
  EXPECT_EQ(verdicts[Resource::heap].state, State::stable);
}

TEST_F(JudgedHeap, ItIsNotClearedWhileItHasFilledTheHeap) {
  run(100, [&](Bytes now) { found_alive(24 + 10 * now); });
  EXPECT_EQ(run(120, [&](Bytes) { found_alive(1014); }), 120);
  run(30, [&](Bytes) { found_alive(700); });
  EXPECT_EQ(verdicts[Resource::heap].state, State::stable);
}

TEST_F(JudgedHeap, ItIsNotClearedWhenSurvivorsOverflowIntoEden) {
  run(60, [&](Bytes now) { found_alive(24 + 10 * now); });
  heap.pools[Bound::heap].at_most = kGiB;
  EXPECT_EQ(run(30, [](Bytes) {}), 30);
  EXPECT_NEAR(verdicts[Resource::heap].exhaustion.value().left.count() / 60, 10, 3);
}

TEST_F(JudgedHeap, AHeapThatOnlyFillsIsNoLeakOfMemory) {
  EXPECT_EQ(run(80,
                [&](Bytes now) {
                  found_alive(30);
                  touch(50 + 10 * now);
                }),
            0);
  EXPECT_EQ(verdicts[Resource::memory].state, State::stable);
  EXPECT_EQ(verdicts[Resource::memory].shape, Shape::heap_filling);
}

TEST_F(JudgedHeap, ANativeLeakBesideItIsStillFound) {
  run(80, [&](Bytes now) {
    found_alive(30);
    touch(50 + 3 * now);
    outside += 5 * kMiB;
  });
  EXPECT_EQ(verdicts[Resource::memory].state, State::leaking);
  EXPECT_FALSE(verdicts[Resource::memory].explained_by);
}

TEST_F(JudgedHeap, ALeakThatAlsoFillsItsHeapHasOneForecast) {
  run(60, [&](Bytes now) {
    found_alive(24 + 10 * now);
    touch(50 + 10 * now);
  });
  EXPECT_EQ(verdicts[Resource::memory].explained_by, Resource::heap);
  EXPECT_FALSE(verdicts[Resource::memory].exhaustion);
}

TEST_F(JudgedHeap, MetaspaceAndDirectMemoryHaveBoundsOfTheirOwn) {
  for (const auto pool : {Bound::metaspace, Bound::direct_memory}) {
    judge = LeakJudge();
    heap.pools = {{Bound::heap, {.limit = kGiB}}, {pool, {.limit = 200 * kMiB}}};
    run(60, [&, start = minute](Bytes now) {
      found_alive(30);
      found_alive(20 + 2 * (now - start), pool);
    });
    EXPECT_EQ(verdicts[Resource::heap].state, State::leaking);
    EXPECT_EQ(verdicts[Resource::heap].exhaustion.value().bound, pool);
    EXPECT_EQ(judge.charts("pay", {}).at(Resource::heap)().back().peak, 138 * kMiB);
  }
}

TEST_F(JudgedHeap, AConfirmedLeakOutlivesTheAgent) {
  run(60, [&](Bytes now) { found_alive(24 + 10 * now); });
  ASSERT_TRUE(judge.restore(judge.serialise()));
  heap.pools[Bound::heap].checks = heap.pools[Bound::heap].checked = 0;
  EXPECT_EQ(run(3, [&](Bytes now) { heap.pools[Bound::heap].level = (24 + 10 * now) * kMiB; }), 3);
}

TEST_F(JudgedHeap, AMaximumThatCannotFitIsAFinding) {
  touch(200);
  EXPECT_FALSE(HeapFitRule().look({.sample = sample()}, {}));
  limit = 1100 * kMiB;
  const auto tight = std::get<NoHeadroom>(HeapFitRule().look({.sample = sample()}, {}).value());
  EXPECT_EQ(tight.heap_maximum, kGiB);
  EXPECT_EQ(tight.peak, kGiB + 100 * kMiB);
}

}  // namespace
}  // namespace memscout::analysis
