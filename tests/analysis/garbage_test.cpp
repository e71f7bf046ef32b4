#include "agent/analysis/heap/garbage.h"

#include <gtest/gtest.h>

#include <chrono>
#include <memory>

namespace memscout::analysis {
namespace {

using namespace std::chrono_literals;

/// The state of a leaking target whose process has grown by 100 MiB while it was profiled.
State state_with_heap(HeapSummary heap, Seconds profiled_for = 10min, Shape shape = Shape::steady) {
  heap.managed = true;
  TargetReport target;
  target.verdicts[Resource::memory] = {.state = State::leaking, .shape = shape};
  target.profile = std::make_shared<Profile>(Profile{.processes = {{.growth_bytes = 100 * kMiB}}, .heaps = {heap}});
  wait_for_collector(target.profile->started + profiled_for, target);
  return target.verdicts.at(Resource::memory).state;
}

TEST(WaitForCollector, GrowthThatIsAllGarbageRaisesNoAlarm) {
  EXPECT_EQ(state_with_heap({.garbage_growth = 90 * kMiB}), State::suspect);
  EXPECT_EQ(state_with_heap({.used_growth = kMiB, .garbage_growth = 90 * kMiB}), State::suspect);
}

TEST(WaitForCollector, ALeakUnderTenTimesAsMuchGarbageIsAnAlarm) {
  EXPECT_EQ(state_with_heap({.used_growth = 9 * kMiB, .garbage_growth = 90 * kMiB}), State::leaking);
}

TEST(WaitForCollector, GrowthOutsideTheHeapIsAnAlarm) {
  EXPECT_EQ(state_with_heap({.garbage_growth = 30 * kMiB}), State::leaking);
  EXPECT_EQ(state_with_heap({}), State::leaking);
}

TEST(WaitForCollector, ItWaitsNeitherForEverNorThroughACrashLoop) {
  EXPECT_EQ(state_with_heap({.garbage_growth = 90 * kMiB}, 61min), State::leaking);
  EXPECT_EQ(state_with_heap({.garbage_growth = 90 * kMiB}, 10min, Shape::crash_loop), State::leaking);
}

}  // namespace
}  // namespace memscout::analysis
