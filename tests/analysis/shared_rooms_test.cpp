#include "agent/analysis/verdict/shared_rooms.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace memscout::analysis::shared_rooms_test {

struct Growing {
  TargetSample sample;
  DetectorVerdict memory;
};

/// With the forecast that the detector would make for it alone, at the first of its rooms.
Growing grows(double per_second, const std::vector<Room>& rooms, const char* cgroup = "/pod/app") {
  const Exhaustion alone{rooms.front().bound, Seconds(static_cast<double>(rooms.front().left) / per_second)};
  return {{.identity = {.cgroup = cgroup}, .rooms = rooms},
          {.state = State::leaking, .growth = Growth{.per_second = per_second}, .exhaustion = alone}};
}

/// "BOUND SECONDS" of the first target.
std::string forecast(std::vector<Growing> targets, double kernel_per_second = 0) {
  Rivals rivals{.kernel_per_second = kernel_per_second};
  for (auto& [sample, memory] : targets) {
    sample.identity.cgroup += std::to_string(rivals.targets.size());
    rivals.targets.push_back(
        {sample.identity.cgroup, memory.state, memory.growth->per_second, memory.exhaustion->left});
  }
  std::ranges::sort(rivals.targets, {}, &Rival::left_alone);
  const auto [bound, left] = forecast_among(rivals, targets.front().sample, targets.front().memory);
  return fmt::format("{} {:.0f}", name_of(bound), left.count());
}

constexpr Room kNode{Bound::node, 1000};

TEST(SharedRooms, ALeakingNodeShortensItsTargetsTimeLeft) {
  const auto limited = grows(1, {{Bound::container, 400}, kNode});
  EXPECT_EQ(forecast({limited}, 3), "node 250");
  EXPECT_EQ(forecast({limited}, 1), "container 400");
}

TEST(SharedRooms, PeaksStillTakeTheirPartOfTheRoom) {
  auto toothed = grows(1, {kNode});
  toothed.memory.exhaustion->left = Seconds(500);
  EXPECT_EQ(forecast({toothed}), "node 500");
  EXPECT_EQ(forecast({toothed}, 3), "node 125");
}

TEST(SharedRooms, TheKernelsLeakBringsNoEvictionNearer) {
  const auto pod = grows(1, {{Bound::eviction, 300}, kNode});
  EXPECT_EQ(forecast({pod}, 1), "eviction 300");
  EXPECT_EQ(forecast({pod}, 4), "node 200");
}

TEST(SharedRooms, ReplicasThatLeakFillTheNodeTogether) {
  const auto pod = grows(1, {{Bound::eviction, 900}, kNode});
  EXPECT_EQ(forecast({pod, pod, pod}), "eviction 300");
  const auto limited = grows(1, {{Bound::container, 600}, kNode});
  EXPECT_EQ(forecast({limited, limited}), "node 500");
}

TEST(SharedRooms, OnlyAPodsOwnContainersFillItsLimit) {
  const std::vector<Room> rooms{{Bound::pod, 100}, kNode};
  EXPECT_EQ(forecast({grows(1, rooms), grows(1, rooms, "/pod/sidecar")}), "pod 50");
  EXPECT_EQ(forecast({grows(1, rooms), grows(1, rooms, "/other/app")}), "pod 100");
}

TEST(SharedRooms, ANeighbourThatEndsFirstOrMayBeWarmingUpIsNoRival) {
  const auto slow = grows(1, {kNode});
  EXPECT_EQ(forecast({slow, grows(1, {{Bound::container, 100}, kNode})}), "node 1000");
  EXPECT_EQ(forecast({slow, grows(9, {kNode})}), "node 1000");
  EXPECT_EQ(forecast({grows(9, {kNode}), slow}), "node 100");
  auto warming = slow;
  warming.memory.state = State::suspect;
  EXPECT_EQ(forecast({slow, warming}), "node 1000");
}

}  // namespace memscout::analysis::shared_rooms_test
