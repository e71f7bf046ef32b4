#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "agent/heaps/watched_heaps.h"
#include "agent/process/live_memory.h"
#include "tests/support/running_workload.h"

namespace memscout::heaps {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;

constexpr double kOrdersPerStep = 10'000, kBytesOfOrder = 224;
constexpr int kSteps = 7;

/// tests/workloads/containers, with a census before each of its steps.
HeapSummary watch_containers(const std::string& way) {
  const testing::RunningWorkload workload("containers " + way);
  std::ignore = workload.read_lines(1);
  const auto process = ProcessHandle::open("/proc", workload.pid).value();
  WatchedHeaps heaps(workload.pid, "containers", live_memory(process), runtimes::all_runtimes(), process->watchdog());
  heaps.take_round({});
  for (int step = 0; step < kSteps; ++step) {
    workload.step();
    heaps.take_round({});
  }
  return heaps.findings().heaps.at(0).summary;
}

class NativeHolder : public ::testing::TestWithParam<std::pair<const char*, const char*>> {};

TEST_P(NativeHolder, IsNamedBesideALargerTableAndACacheOfTheSameClass) {
  const auto heap = watch_containers(GetParam().first);
  ASSERT_THAT(heap.holders, ElementsAre(Field(&Collection::path, GetParam().second)));
  EXPECT_NEAR(static_cast<double>(heap.holders[0].gained_bytes) / (kSteps * kOrdersPerStep * kBytesOfOrder), 1, 0.35);
  EXPECT_FALSE(heap.lost_growth);
}

INSTANTIATE_TEST_SUITE_P(Containers, NativeHolder,
                         ::testing::Values(std::pair("vector", "shop::in_vector"), std::pair("deque", "shop::in_deque"),
                                           std::pair("list", "shop::in_list"), std::pair("map", "shop::in_map"),
                                           std::pair("hash_map", "shop::in_hash_map"),
                                           std::pair("chain", "shop::newest"), std::pair("wrapped", "shop::prepared"),
                                           std::pair("member", "shop::registry -> shop::Registry+32"),
                                           std::pair("local", "main::Server+32")),
                         [](const auto& test) { return test.param.first; });

TEST(NativeHeap, MemoryThatNothingPointsToIsLostAndHasNoHolder) {
  const auto heap = watch_containers("lost");
  EXPECT_THAT(heap.holders, IsEmpty());
  EXPECT_NEAR(static_cast<double>(heap.lost_growth.value_or(0)) / (kSteps * kOrdersPerStep * kBytesOfOrder), 1, 0.3);
}

TEST(NativeHeap, NeitherAFarVariableNorAFullCacheIsBlamed) {
  for (const auto* way : {"far", "nothing"}) {
    const auto heap = watch_containers(way);
    EXPECT_THAT(heap.holders, IsEmpty()) << way;
    EXPECT_FALSE(heap.lost_growth) << way;
  }
}

runtimes::backward::Probes probes_from(Address first, std::size_t count) {
  runtimes::backward::Probes probes(count);
  std::iota(probes.begin(), probes.end(), first);
  return probes;
}

std::vector<Collection> holders_after(std::initializer_list<runtimes::backward::Retention> searches) {
  HeapFindings found{.summary = {.duration = Seconds(60)}, .growing = {{"Order", 100, kMiB, {kMiB}}}};
  RetentionHistory history;
  EXPECT_TRUE(history.plan_search(found));
  for (const auto& search : searches) history.add(search);
  history.explain({}, found);
  return found.summary.holders;
}

TEST(RetentionHistory, BlamesOnlyAHolderThatTwoSearchesSawGainMostOfTheGrowth) {
  const auto search = [](std::size_t all, Address first, std::size_t held) {
    return runtimes::backward::Retention{.all = probes_from(0, all),
                                         .retainers = {{"orders", {.probes = probes_from(first, held)}}}};
  };
  EXPECT_THAT(holders_after({search(500, 0, 100), search(530, 0, 130)}),
              ElementsAre(Field(&Collection::path, "orders")));
  EXPECT_THAT(holders_after({search(500, 0, 500)}), IsEmpty()) << "one search";
  EXPECT_THAT(holders_after({search(500, 0, 100), search(600, 0, 130)}), IsEmpty()) << "most is held elsewhere";
  EXPECT_THAT(holders_after({search(500, 0, 100), search(530, 100, 130)}), IsEmpty()) << "chance, in a cache";
  EXPECT_THAT(holders_after({search(500, 0, 100), search(530, 0, 400)}), IsEmpty()) << "it took over old blocks";
}

TEST(RetentionHistory, SearchesAfreshOnceItsTypesAreNoLongerMostOfTheGrowth) {
  HeapFindings found{.growing = {{"Order", 100, 4 * kMiB, {4 * kMiB}}}};
  RetentionHistory history;
  EXPECT_THAT(history.plan_search(found).value().types, ElementsAre("Order"));
  found.growing.push_back({"Note", 100, kMiB, {kMiB}});
  EXPECT_THAT(history.plan_search(found).value().types, ElementsAre("Order"));
  found.growing.push_back({"Item", 100, kMiB, {kMiB}});
  EXPECT_THAT(history.plan_search(found).value().types, ElementsAre("Item", "Note", "Order"));
}

}  // namespace
}  // namespace memscout::heaps
