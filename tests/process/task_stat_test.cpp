#include "agent/process/task_stat.h"

#include <gtest/gtest.h>

namespace memscout {
namespace {

TEST(TaskStat, ANameMayHoldWhatLooksLikeFields) {
  const auto stat =
      parse_task_stat("412 (a) S 1 (b) R 1 412 412 0 -1 4194304 900 7 0 0 250 100 50 25 20 0 1 0 77\n").value();
  EXPECT_EQ(stat.name, "a) S 1 (b");
  EXPECT_TRUE(stat.is_runnable);
  EXPECT_EQ(stat.times.minor_faults, 900);
  EXPECT_EQ(stat.times.user, Seconds(2.5));
  EXPECT_EQ(stat.times.children_kernel, Seconds(0.25));
  EXPECT_FALSE(parse_task_stat("412 (cut) R 1 412"));
  EXPECT_FALSE(parse_task_stat(""));
}

TEST(ThreadFamily, IgnoresNumbers) { EXPECT_EQ(thread_family("pool-12-thread-3\n"), "pool-N-thread-N\\x0a"); }

}  // namespace
}  // namespace memscout
