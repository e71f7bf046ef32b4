#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <variant>
#include <vector>

#include "agent/analysis/holdings/heap_mappings.h"
#include "agent/analysis/holdings/nearest_processes.h"
#include "agent/analysis/holdings/pile_growth.h"
#include "agent/analysis/holdings/shared_limits.h"
#include "agent/analysis/holdings/spent_limits.h"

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

TargetReport stable_target(const char* name, CgroupId id) {
  return {
      .sample = {.identity = {.name = name, .id = id}},
      .verdicts = {{Resource::memory, {.state = State::stable}}, {Resource::descriptors, {.state = State::stable}}}};
}

TEST(SharedLimits, ThoseWhoShareANearlyFullQuotaAreToldUntilItHasClearlyEased) {
  SharedLimits limits;
  const auto judge = [&](double at, std::uint64_t used) {
    std::vector targets{stable_target("few", 1), stable_target("most", 2), stable_target("none", 3)};
    const UserQuota quota{"fs.inotify.max_user_instances", 1000, used, 128, {{1, 2}, {2, used - 2}}};
    limits.add_findings(WallTime(Seconds(at)), {&quota, 1}, targets);
    EXPECT_TRUE(targets[2].findings.empty());
    EXPECT_EQ(targets[0].findings.size(), targets[1].findings.size());
    return targets[0].findings;
  };
  EXPECT_TRUE(judge(0, 100).empty());
  ASSERT_EQ(judge(10, 120).size(), 1);
  const auto findings = judge(20, 100);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].since, WallTime(Seconds(10)));
  EXPECT_EQ(std::get<SharedLimit>(findings[0].figures).own, 2);
  EXPECT_TRUE(judge(30, 90).empty());
}

TEST(SpentLimits, AProcessThatStaysAtItsLimitIsLeakingThoughItsCountIsLevel) {
  SpentLimits limits;
  const auto judge = [&](double at, std::uint64_t left, std::uint64_t limit = 1024) {
    auto target = stable_target("api", 1);
    target.sample.rooms = {{Bound::descriptors, left, limit}};
    limits.overrule_verdicts({.time = Time(Seconds(at))}, {&target, 1});
    return target.verdicts.at(Resource::descriptors);
  };
  EXPECT_EQ(judge(0, 0).state, State::stable);
  EXPECT_EQ(judge(60, 100).state, State::stable) << "a burst";
  EXPECT_EQ(judge(130, 1).state, State::stable);
  const auto spent = judge(9000, 2);
  EXPECT_EQ(spent.state, State::leaking);
  ASSERT_TRUE(spent.exhaustion);
  EXPECT_EQ(spent.exhaustion->left, Seconds::zero());
  EXPECT_EQ(judge(9010, 0, 0).state, State::stable) << "a sandbox";
  for (const double at : {9020, 20000}) EXPECT_EQ(judge(at, 24).state, State::stable) << "a full pool";
}

Verdict mappings_with(Bytes each, State memory, std::uint64_t left = 60000) {
  auto target = stable_target("node.js", 1);
  target.sample.rooms = {{Bound::mappings, left, 65530}};
  target.verdicts[Resource::memory].state = memory;
  target.verdicts[Resource::mappings] = {.state = State::leaking,
                                         .growth = Growth{.per_second = 1, .observed = Seconds(1000)}};
  const auto point = [](double time, Bytes held) {
    return ChartPoint{WallTime(Seconds(time)), static_cast<double>(held), static_cast<double>(held)};
  };
  target.charts[Resource::memory] = [&] {
    return Chart{point(0, kMiB), point(500, 8 * kGiB), point(1500, 8 * kGiB + 1000 * each)};
  };
  discount_heap_mappings(WallTime(Seconds(1500)), target);
  return target.verdicts.at(Resource::mappings);
}

TEST(HeapMappings, MappingsThatComeWithAGrowingHeapAreNoLeakOfTheirOwn) {
  EXPECT_EQ(mappings_with(256 * kKiB, State::stable).state, State::stable);
  EXPECT_EQ(mappings_with(256 * kKiB, State::suspect).explained_by, Resource::memory);
  EXPECT_EQ(mappings_with(256 * kKiB, State::stable, 9000).state, State::leaking) << "the limit is near all the same";
  EXPECT_EQ(mappings_with(4 * kKiB, State::stable).state, State::leaking);
}

}  // namespace memscout::analysis::holdings_test
