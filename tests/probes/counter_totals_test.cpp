#include "agent/probes/counter_totals.h"

#include <gtest/gtest.h>

#include <vector>

namespace memscout::probes {
namespace {

CounterEntry started(CgroupId cgroup, __u64 threads, __u64 node = 0, CgroupId parent = 0) {
  return {{cgroup, node}, {.counts = {threads}, .ancestors = {parent}}};
}

TEST(CounterTotals, SumsNodesAndChildrenAndKeepsWhatADeadChildCounted) {
  CounterTotals ledger;
  EXPECT_TRUE(
      ledger.absorb(std::vector{started(1, 1), started(1, 2, 1), started(2, 10)}, {{1, 1}, {2, 1}}).contains(1));
  ledger.absorb(std::vector{started(1, 1), started(1, 2, 1), started(2, 15)}, {{1, 1}});
  EXPECT_TRUE(ledger.absorb(std::vector{started(1, 1), started(1, 2, 1)}, {{1, 1}}).empty());
  EXPECT_EQ(ledger.totals(1)[COUNT_THREADS_STARTED], 18);
}

TEST(CounterTotals, AChildThatWasNeverSeenCountsForItsParent) {
  CounterTotals ledger;
  ledger.absorb(std::vector{started(9, 5, 0, 2), started(8, 100, 0, 7)}, {{1, 1}, {2, 1}});
  EXPECT_EQ(ledger.totals(1)[COUNT_THREADS_STARTED], 5);
}

TEST(CounterTotals, ForgetsADeadOwnerRatherThanChargeItsParent) {
  CounterTotals ledger;
  ledger.absorb(std::vector{started(2, 5, 0, 1)}, {{1, 1}, {2, 2}});
  ledger.absorb(std::vector{started(2, 6, 0, 1)}, {{1, 1}});
  EXPECT_EQ(ledger.totals(1), Counts{});
  EXPECT_EQ(ledger.totals(2), Counts{});
}

}  // namespace
}  // namespace memscout::probes
