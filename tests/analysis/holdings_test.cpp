#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "agent/analysis/holdings/nearest_processes.h"
#include "agent/analysis/holdings/pile_growth.h"

namespace memscout::analysis::holdings_test {

using ::testing::ElementsAre;

ProcessUse with_descriptors(int pid, std::uint64_t count, std::uint64_t limit) {
  return {.cgroup = 11, .pid = pid, .descriptors = count, .descriptor_limit = limit};
}

int nearest_by_descriptors(const std::vector<ProcessUse>& processes) {
  const auto* nearest = nearest_processes(processes, {{11, 10}}).at(10).descriptors;
  return nearest == nullptr ? 0 : nearest->pid;
}

TEST(NearestProcesses, DescriptorsGoByTheShareOfEachOnesOwnLimit) {
  EXPECT_EQ(nearest_by_descriptors({with_descriptors(2, 5000, 1 << 20), with_descriptors(3, 200, 1024)}), 3);
}

TEST(NearestProcesses, NeitherAShellNorASandboxHidesAServer) {
  EXPECT_EQ(nearest_by_descriptors(
                {with_descriptors(2, 4, 1024), with_descriptors(3, 40, 1 << 20), with_descriptors(4, 5, 0)}),
            3);
}

TEST(NearestProcesses, OneThatCouldNotBeCountedLeavesNoReading) {
  EXPECT_EQ(nearest_by_descriptors({with_descriptors(2, 4, 1024), {.cgroup = 11, .pid = 3}}), 0);
}

TEST(NearestProcesses, ANamespaceCountsOnlyForItsOldestProcessAndTheHostsForNone) {
  const std::vector<ProcessUse> processes{
      {.cgroup = 1, .pid = 1, .started = Seconds(0), .mount_namespace = 7, .mounts = 900},
      {.cgroup = 2, .pid = 20, .started = Seconds(5), .mount_namespace = 7, .mounts = 900},
      {.cgroup = 3, .pid = 90, .started = Seconds(6), .mount_namespace = 8, .mounts = 30},
      {.cgroup = 4, .pid = 40, .started = Seconds(9), .mount_namespace = 8, .mounts = 30}};
  const auto nearest = nearest_processes(processes, {{1, 1}, {2, 2}, {3, 3}, {4, 4}});
  EXPECT_EQ(nearest.at(3).mounts, &processes[2]);
  for (const CgroupId innocent : {1, 2, 4}) EXPECT_EQ(nearest.at(innocent).mounts, nullptr);
}

std::vector<std::string> paths_and_growth(const Piles& piles) {
  std::vector<std::string> lines;
  lines.reserve(piles.largest.size());
  for (const auto& pile : piles.largest) lines.push_back(fmt::format("{} {:+}", pile.name.path, pile.growth));
  return lines;
}

TEST(PileGrowth, WhatGrowsComesBeforeALargerPool) {
  const auto piles = compare_piles({{{.path = "/pool"}, 900}, {{.path = "/leak"}, 10}, {{.path = "/closed"}, 3}},
                                   {{{.path = "/pool"}, 900}, {{.path = "/leak"}, 60}});
  EXPECT_THAT(paths_and_growth(piles), ElementsAre("/leak +50", "/pool +0"));
  EXPECT_EQ(piles.amount, 960);
  EXPECT_EQ(piles.growth, 47);
}

TEST(PileGrowth, GeneratedNamesBecomeAStarAtAnyDepthAndANotableOneStays) {
  PileCounts first{{{.path = "/pods/big/data"}, 1}};
  PileCounts last{{{.path = "/pods/big/data"}, 41}};
  for (int pod = 0; pod < 60; ++pod) {
    const PileName name{.path = fmt::format("/pods/{}/token", pod)};
    if (pod < 10) first[name] = 1;
    last[name] = 1;
  }
  EXPECT_THAT(paths_and_growth(compare_piles(first, last)), ElementsAre("/pods/*/token +50", "/pods/big/data +40"));
}

TEST(PileGrowth, SocketsToManyPortsAreOnePile) {
  PileCounts last;
  for (std::uint16_t port = 40000; port < 40050; ++port) last[{.kind = PileKind::socket, .remote_port = port}] = 1;
  const auto piles = compare_piles({}, last);
  ASSERT_EQ(piles.largest.size(), 1);
  EXPECT_EQ(piles.largest[0].name.remote_port, std::nullopt);
  EXPECT_EQ(piles.largest[0].amount, 50);
}

}  // namespace memscout::analysis::holdings_test
