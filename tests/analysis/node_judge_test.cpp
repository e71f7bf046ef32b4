#include "agent/analysis/holdings/node_judge.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

namespace memscout::analysis::node_judge_test {

struct Node {
  NodeJudge judge;
  int minute = 0;
  NodeReport report;
  State gravest = State::learning;  ///< Of its mounts.

  void run(int minutes, const std::function<NodeUse(int minute)>& use_at) {
    for (const int end = minute + minutes; minute < end; ++minute) {
      const Seconds since(60.0 * minute);
      report = judge.judge({.time = Time(since), .wall = WallTime(since)}, use_at(minute));
      if (report.verdicts.contains(Resource::mounts)) gravest = std::max(gravest, state());
    }
  }
  [[nodiscard]] State state() const { return report.verdicts.at(Resource::mounts).state; }
};

NodeUse with_mounts(int mounts, int targets = 40, const char* boot = "first") {
  const auto count = static_cast<std::uint64_t>(mounts);
  return {.boot = boot,
          .held = {{Resource::mounts, count}, {Resource::kernel_memory, 300 * kMiB}},
          .rooms = {{Resource::mounts, {Bound::mounts, 100000 - count, 100000}}},
          .targets = static_cast<std::size_t>(targets)};
}

NodeUse leaking(int minute) { return with_mounts(500 + 10 * minute); }

TEST(NodeJudge, ALeakIsFoundForecastKeptAcrossARestartAndCleared) {
  Node node;
  node.run(120, leaking);
  ASSERT_EQ(node.state(), State::leaking);
  EXPECT_EQ(node.report.verdicts.at(Resource::kernel_memory).state, State::stable);
  EXPECT_NEAR(node.report.verdicts.at(Resource::mounts).exhaustion.value().left.count(), 9831 * 60, 30000);

  const auto saved = node.judge.serialise();
  node.judge = NodeJudge();
  ASSERT_TRUE(node.judge.restore(saved));
  node.run(1, leaking);
  EXPECT_EQ(node.state(), State::leaking);
  EXPECT_EQ(node.report.charts.at(Resource::mounts)().front().floor, 500);

  node.run(240, [](int /*minute*/) { return with_mounts(500); });
  EXPECT_EQ(node.state(), State::stable);
}

TEST(NodeJudge, MountsThatComeWithNewPodsAreNoLeak) {
  Node node;
  node.run(240, [](int minute) { return with_mounts(500 + 10 * minute, 40 + minute); });
  EXPECT_EQ(node.gravest, State::stable);
}

TEST(NodeJudge, ARebootEndsTheAlarm) {
  Node node;
  node.run(120, leaking);
  node.run(1, [](int /*minute*/) { return with_mounts(1700, 40, "second"); });
  EXPECT_LT(node.state(), State::leaking);
}

TEST(NodeJudge, WhatCannotBeReadHasNoVerdict) {
  Node node;
  node.run(120, leaking);
  node.run(1, [](int /*minute*/) { return NodeUse{.unreadable = {{Resource::mounts, "it is hidden"}}}; });
  EXPECT_FALSE(node.report.verdicts.contains(Resource::mounts));
  ASSERT_EQ(node.report.blind_spots.size(), 1);
  EXPECT_EQ(node.report.blind_spots[0].why, "it is hidden");
}

TEST(NodeJudge, DamagedHistoryIsRefused) { EXPECT_FALSE(NodeJudge().restore("\x12\x7fshort")); }

}  // namespace memscout::analysis::node_judge_test
