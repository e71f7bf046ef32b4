#include "agent/profile/sources/burst_trail.h"

#include <gtest/gtest.h>

namespace memscout::profile {
namespace {

class BurstTrailTest : public ::testing::Test {
 protected:
  /// A second passes, in which `function` touches `count` regions from `first`, and at whose end `held` is held.
  void step(const std::string& function, std::uint64_t first, std::uint64_t count, Bytes held) {
    const auto stack = std::make_shared<HeldStack>(HeldStack{"app", {{.function = function}}});
    now_ = after(now_, Seconds(0.5));
    for (auto region = first; region < first + count; ++region) trail_.add_touch(now_, region, 2 * kMiB, stack);
    now_ = after(now_, Seconds(0.5));
    trail_.add_level(now_, held);
  }

  Clock::time_point now_ = Clock::now();
  BurstTrail trail_;
};

TEST_F(BurstTrailTest, BlamesOnlyWhatTouchedMemoryDuringTheLastRise) {
  step("start", 0, 0, 100 * kMiB);
  step("harmless_burst", 1000, 400, 900 * kMiB);
  step("serve", 0, 1, 100 * kMiB);
  EXPECT_FALSE(trail_.last_burst());
  step("load_all", 2000, 150, 400 * kMiB);
  step("index_all", 3000, 50, 500 * kMiB);
  const auto burst = trail_.last_burst().value();
  EXPECT_EQ(burst.held, 400 * kMiB);
  ASSERT_EQ(burst.stacks.size(), 2U);
  EXPECT_EQ(burst.stacks[0].frames[0].function, "load_all");
  EXPECT_EQ(burst.stacks[0].held, 300 * kMiB);
  EXPECT_EQ(burst.doubt, "");
}

TEST_F(BurstTrailTest, ChurnInTheSameRegionsCountsOnceAndWideChurnRaisesDoubt) {
  step("start", 0, 0, 100 * kMiB);
  step("load_all", 2000, 50, 200 * kMiB);
  for (int second = 0; second < 30; ++second) step("serve", 0, 4, 200 * kMiB);
  EXPECT_EQ(trail_.last_burst().value().stacks[0].frames[0].function, "load_all");
  step("serve", 0, 500, 200 * kMiB);
  EXPECT_NE(trail_.last_burst().value().doubt, "");
}

TEST_F(BurstTrailTest, AnOldRiseIsForgotten) {
  step("start", 0, 0, 0);
  step("load_all", 0, 50, 100 * kMiB);
  for (int second = 0; second < 61; ++second) step("idle", 0, 0, 100 * kMiB);
  ASSERT_TRUE(trail_.last_burst());
  EXPECT_TRUE(trail_.forget_old(now_));
  EXPECT_FALSE(trail_.last_burst());
}

}  // namespace
}  // namespace memscout::profile
