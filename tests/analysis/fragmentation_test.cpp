#include <gtest/gtest.h>

#include <chrono>
#include <memory>

#include "tests/analysis/judged_target.h"

namespace memscout::analysis {
namespace {

/// The findings of a target that holds `held` MiB, when its last census of malloc was `heap`.
std::string findings_with_heap(JudgedTarget& judged, Bytes held, HeapSummary heap) {
  heap.name = "glibc";
  judged.hold(held * kMiB);
  judged.target.profile = std::make_shared<Profile>(Profile{.heaps = {heap}});
  return judged.run(std::chrono::minutes(5));
}

TEST(Fragmentation, IsRaisedWhenKeptMemoryIsMostOfWhatIsHeld) {
  JudgedTarget judged;
  const HeapSummary heap{.used_bytes = 100 * kMiB, .kept_free_bytes = 200 * kMiB};
  ASSERT_EQ(findings_with_heap(judged, 310, heap), "fragmentation");
  EXPECT_EQ(judged.figures<Fragmentation>().allocator, "glibc");
  EXPECT_EQ(judged.figures<Fragmentation>().free, 200 * kMiB);
  EXPECT_EQ(findings_with_heap(judged, 110, heap), "") << "it has given the memory back, or restarted";
}

TEST(Fragmentation, IsRaisedWhenKeptMemoryIsMostOfTheGrowth) {
  JudgedTarget judged;
  HeapSummary heap{
      .used_bytes = 400 * kMiB, .kept_free_bytes = 60 * kMiB, .used_growth = kMiB, .kept_free_growth = 20 * kMiB};
  EXPECT_EQ(findings_with_heap(judged, 470, heap), "fragmentation");
  heap.used_growth = 100 * kMiB;
  EXPECT_EQ(findings_with_heap(judged, 470, heap), "") << "that is a leak";
}

TEST(Fragmentation, IsNotRaisedOnASmallHeapOrAManagedOne) {
  JudgedTarget judged;
  EXPECT_EQ(findings_with_heap(judged, 10, {.used_bytes = kMiB, .kept_free_bytes = 8 * kMiB}), "");
  EXPECT_EQ(findings_with_heap(judged, 310, {.managed = true, .used_bytes = kMiB, .kept_free_bytes = 300 * kMiB}), "");
}

}  // namespace
}  // namespace memscout::analysis
