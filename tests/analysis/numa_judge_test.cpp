#include "agent/analysis/numa/numa_judge.h"

#include <numeric>

#include "tests/analysis/numa_verdicts.h"

namespace memscout::analysis {
namespace {

TEST_F(NumaVerdicts, RemoteIsRaisedOnceItLastsAndClearsWhenThePagesMove) {
  targets = {placed_target({{1, 128}}, {{0, 1}})};
  EXPECT_EQ(after_minutes(4.5), Reasons{});
  EXPECT_EQ(verdict().remote_ratio, 1);
  EXPECT_EQ(after_minutes(1), Reasons{NumaReason::remote});
  EXPECT_EQ(verdict().remote->memory_nodes, std::vector{1});
  EXPECT_EQ(verdict().remote->cpu_nodes, std::vector{0});
  EXPECT_FALSE(verdict().pinned);

  targets = {placed_target({{0, 128}}, {{0, 1}})};
  EXPECT_EQ(after_minutes(0.5), Reasons{NumaReason::remote});
  EXPECT_EQ(after_minutes(1), Reasons{});
}

TEST_F(NumaVerdicts, WhatComesAndGoesIsNotRaised) {
  for (int round = 0; round < 20; ++round) {
    targets = {placed_target({{1, 128}}, {{0, 1}})};
    ASSERT_EQ(after_minutes(3), Reasons{});
    targets = {placed_target({{0, 128}}, {{0, 1}})};
    ASSERT_EQ(after_minutes(1), Reasons{});
  }
}

TEST_F(NumaVerdicts, ABurstElsewhereDoesNotOutweighAQuietTargetsOwnThreads) {
  settled(placed_target({{0, 128}}, {{0, 0.001}}));
  placement().cpu_time[1] = Seconds{10};
  after_minutes(0.5);
  placement().cpu_time.erase(1);
  for (int minute = 0; minute < 10; ++minute) ASSERT_EQ(after_minutes(1), Reasons{});
}

TEST_F(NumaVerdicts, WorkThatComesInBurstsOutweighsAHousekeepingThread) {
  targets = {placed_target({{0, 128}}, {{0, 0.001}})};
  for (int minute = 0; minute < 7; ++minute) {
    placement().cpu_time[1] = Seconds{10};
    after_minutes(0.1);
    placement().cpu_time.erase(1);
    after_minutes(0.8);
  }
  EXPECT_EQ(verdict().reasons(), Reasons{NumaReason::remote});
}

TEST_F(NumaVerdicts, OneReadingAfterAStallIsNotRaised) {
  after_minutes(1);
  targets = {placed_target({{1, 128}}, {{0, 1}})};
  now += Seconds{3600};
  EXPECT_EQ(after_minutes(0.1), Reasons{});
}

TEST_F(NumaVerdicts, ARestartedOrVanishedTargetStartsAfresh) {
  ASSERT_EQ(settled(placed_target({{1, 128}}, {{0, 1}})), Reasons{NumaReason::remote});
  ++targets[0].identity.id;
  EXPECT_EQ(after_minutes(1), Reasons{});
  --targets[0].identity.id;
  EXPECT_EQ(after_minutes(1), Reasons{});
}

TEST_F(NumaVerdicts, ASleepingTargetIsWhereItLastRan) {
  targets = {placed_target({{1, 128}}, {{0, 1}})};
  after_minutes(0.1);
  EXPECT_EQ(settled(placed_target({{1, 128}}, {})), Reasons{NumaReason::remote});
  placement().allowed_cpus = machine.nodes[1].cpus;
  EXPECT_EQ(after_minutes(2), Reasons{});
}

TEST_F(NumaVerdicts, WithoutCpuTimesOnlyACpusetLocatesTheThreads) {
  EXPECT_EQ(settled(placed_target({{1, 128}}, {})), Reasons{});
  EXPECT_FALSE(verdict().remote_ratio);
  placement().allowed_cpus = {{0, 1}};
  EXPECT_EQ(after_minutes(6), Reasons{NumaReason::remote});
  EXPECT_TRUE(verdict().pinned);
  EXPECT_NE(verdict().remote->cause, RemoteCause::confined);
  placement().bound_nodes = {1};
  after_minutes(1);
  EXPECT_EQ(verdict().remote->cause, RemoteCause::confined);
}

TEST_F(NumaVerdicts, RemotePageCacheIsReportedApart) {
  placement().memory[1].file = 4 * kGiB;
  EXPECT_EQ(after_minutes(10), Reasons{});
  EXPECT_EQ(verdict().remote_ratio, 0);
  EXPECT_EQ(verdict().file_remote_ratio, 1);
}

TEST_F(NumaVerdicts, ATinyTargetRaisesNothing) {
  machine.nodes[1].free = machine.nodes[1].reclaimable = 0;
  pages_a_pass = 100'000;
  auto tiny = placed_target({{1, 20}}, {{0, 1}});
  tiny.placement.allowed_nodes = {{1}};
  EXPECT_EQ(settled(tiny), Reasons{});
  placement().memory[1].anon = 200 * kMiB;
  EXPECT_EQ(after_minutes(6).size(), 3);
}

TEST_F(NumaVerdicts, AOneNodeMachineRaisesNothing) {
  machine = numa_machine({0});
  machine.nodes[0].free = machine.nodes[0].reclaimable = 0;
  placement().allowed_nodes = {{0}};
  pages_a_pass = 100'000;
  EXPECT_EQ(after_minutes(10), Reasons{});
  EXPECT_EQ(verdict().remote_ratio, 0);
  EXPECT_FALSE(result.skew);
}

TEST_F(NumaVerdicts, InterleavingRaisesNothing) {
  machine = numa_machine({0, 1, 2, 3});
  EXPECT_EQ(settled(placed_target({{0, 500}, {1, 520}, {2, 500}, {3, 480}}, {{0, 1}})), Reasons{});
  EXPECT_GT(verdict().remote_ratio, 0.7);

  auto over_some = placed_target({{1, 500}, {2, 500}}, {{0, 1}});
  EXPECT_EQ(settled(over_some), Reasons{NumaReason::remote});
  over_some.placement.interleaving_cpu_time = Seconds{1};
  ASSERT_EQ(settled(over_some), Reasons{NumaReason::remote}) << "it does not run among them";
  EXPECT_EQ(verdict().remote->cause, RemoteCause::interleaved);
  over_some.placement.memory[0].anon = 500 * kMiB;
  EXPECT_EQ(settled(over_some), Reasons{});
  EXPECT_TRUE(verdict().interleaved);
}

TEST_F(NumaVerdicts, MemorySpreadOverAnotherSocketIsStillRemote) {
  machine = numa_machine({0, 1, 2, 3}, 2);
  auto target = placed_target({{2, 500}, {3, 500}}, {{0, 1}});
  target.placement.allowed_nodes = {{2, 3}};
  EXPECT_EQ(settled(target), Reasons{NumaReason::remote});
}

TEST_F(NumaVerdicts, SixteenNodesWith512Cpus) {
  std::vector<int> ids(16);
  std::iota(ids.begin(), ids.end(), 0);
  machine = numa_machine(ids, 4, 32);
  auto spread = placed_target({}, {});
  for (const int id : ids) {
    spread.placement.memory[id].anon = (100 + 50 * id) * kMiB;
    spread.placement.cpu_time[id] = Seconds{2.0 + id};
  }
  EXPECT_EQ(settled(spread), Reasons{});
  EXPECT_NEAR(*verdict().remote_ratio, 0, 0.01);

  EXPECT_EQ(settled(placed_target({{14, 900}}, {{15, 1}})), Reasons{}) << "a neighbour in the same socket";
  EXPECT_NEAR(*verdict().remote_ratio, 0.1, 0.01);
  EXPECT_EQ(settled(placed_target({{3, 900}}, {{15, 1}})), Reasons{NumaReason::remote});

  spread.placement.memory = {{0, {.anon = kGiB}}};
  EXPECT_EQ(settled(spread), Reasons{NumaReason::remote}) << "one thread touched it all, and all threads use it";
}

TEST_F(NumaVerdicts, SparseNodesWithoutCpusOrMemory) {
  machine = numa_machine({0, 8, 252, 255});
  machine.nodes[8].total = machine.nodes[8].free = machine.nodes[8].reclaimable = 0;
  machine.nodes[8].distances[0] = 20;
  machine.nodes[8].distances[252] = machine.nodes[8].distances[255] = 40;
  machine.nodes[255].cpus.clear();
  machine.nodes[255].free = 14 * kGiB;

  auto homeless = placed_target({{0, 500}}, {{8, 1}});
  homeless.placement.allowed_nodes = {{0, 252, 255}};
  EXPECT_EQ(settled(homeless), Reasons{}) << "node 0 is the nearest memory that it can have";
  EXPECT_FALSE(verdict().pinned);
  EXPECT_FALSE(numa_room(machine, placement()));
  EXPECT_EQ(result.skew->ratio, 0);
  EXPECT_EQ(settled(placed_target({{255, 500}}, {{8, 1}})), Reasons{NumaReason::remote});
}

TEST_F(NumaVerdicts, AnOverwrittenCpusetIsOutsideThePromise) {
  promise_memory_on_node_0();
  placement().allowed_nodes = {{0}};
  EXPECT_EQ(after_minutes(10), Reasons{});
  placement().allowed_nodes = {{0, 1}};
  placement().memory[0].anon = kMiB;  // it has yet to use what it was promised
  ASSERT_EQ(after_minutes(6), Reasons{NumaReason::outside_promise});
  EXPECT_EQ(verdict().outside_promise->promised_nodes, std::vector{0});
  EXPECT_FALSE(verdict().outside_promise->outside_bytes);
  placement().allowed_nodes = {{0}};
  EXPECT_EQ(after_minutes(2), Reasons{});
}

TEST_F(NumaVerdicts, AnonymousPagesElsewhereAreOutsideThePromise) {
  promise_memory_on_node_0();
  placement().memory[1] = {.anon = 4 * kMiB, .file = kGiB};
  EXPECT_EQ(after_minutes(10), Reasons{});
  placement().memory[1].anon = 200 * kMiB;
  ASSERT_EQ(after_minutes(6), Reasons{NumaReason::outside_promise});
  EXPECT_EQ(verdict().outside_promise->outside_bytes, 200 * kMiB);
  targets[0].identity.pod->container = "sidecar";
  EXPECT_EQ(after_minutes(2), Reasons{});
}

TEST_F(NumaVerdicts, CpusAreComparedWithTheCpuManager) {
  machine.cpu_checkpoint = checkpoint(CpuCheckpoint{"static", {0, 1, 4, 5, 6, 7}, {{"uid", {{"app", {2, 3}}}}}});
  placement().allowed_cpus = {{2, 3}};
  EXPECT_EQ(after_minutes(10), Reasons{});
  placement().allowed_cpus = {{0, 1, 2, 3}};
  EXPECT_EQ(after_minutes(6), Reasons{NumaReason::outside_promise});

  targets[0].identity.pod_uid = "burstable";
  ASSERT_EQ(after_minutes(6), Reasons{NumaReason::outside_promise}) << "it runs on another container's CPUs";
  EXPECT_TRUE(verdict().outside_promise->shared_pool);
  placement().allowed_cpus = {{0, 1}};
  EXPECT_EQ(after_minutes(2), Reasons{});
}

TEST_F(NumaVerdicts, PressureNeedsAFullNodeABoundTargetAndRoomElsewhere) {
  machine.nodes[0] = {.cpus = {0}, .total = 16 * kGiB, .free = 300 * kMiB, .kernel_reserve = 100 * kMiB};
  machine.nodes[0].huge_pages["hugepages-1Gi"] = {4 * kGiB, 4 * kGiB};
  EXPECT_EQ(after_minutes(10), Reasons{});

  placement().bound_nodes = {0};
  ASSERT_EQ(after_minutes(6), Reasons{NumaReason::node_pressure});
  EXPECT_EQ(verdict().node_pressure->available_elsewhere, 8 * kGiB);
  const auto room = numa_room(machine, placement());
  EXPECT_EQ(std::tuple(room->bound, room->left, room->limit), std::tuple(Bound::numa_node, 200 * kMiB, 12 * kGiB));

  machine.nodes[0].reclaimable = 5 * kGiB;
  EXPECT_EQ(after_minutes(2), Reasons{}) << "a node full of cache is not full";
  machine.nodes[0].reclaimable = machine.nodes[1].free = 0;
  EXPECT_EQ(after_minutes(10), Reasons{}) << "the whole machine is full";
}

TEST_F(NumaVerdicts, BalancingThatSettlesIsNoStorm) {
  placement().memory[0].anon = 12 * kGiB;
  pages_a_pass = 12 * kGiB / (4 * kKiB) / 120;
  EXPECT_EQ(after_minutes(20), Reasons{}) << "every page has moved once";
  EXPECT_EQ(after_minutes(30), Reasons{NumaReason::migration_storm});
  EXPECT_NEAR(verdict().migration_storm->bytes_per_second, 12.0 * kGiB / 1200, kMiB / 10.0);
  pages_a_pass = 100;
  EXPECT_EQ(after_minutes(5), Reasons{});
}

TEST_F(NumaVerdicts, TasksThatKeepMovingAreAStorm) {
  targets[0].tasks = TaskCounts{.threads = 64};
  tasks_a_pass = 5;
  EXPECT_EQ(after_minutes(30), Reasons{});
  tasks_a_pass = 200;
  EXPECT_EQ(after_minutes(7), Reasons{NumaReason::migration_storm});
}

TEST_F(NumaVerdicts, MigrationRatesAreInRealSeconds) {
  speedup = 10;
  pages_a_pass = 2'560;
  ASSERT_EQ(after_minutes(30), Reasons{NumaReason::migration_storm});
  EXPECT_NEAR(verdict().migration_storm->bytes_per_second, 10 * kMiB, kKiB);
}

TEST_F(NumaVerdicts, SkewIsFlaggedWithThoseMostResponsible) {
  machine.nodes[0].free = 13 * kGiB;
  machine.nodes[1].free = kGiB;
  targets = {placed_target({{1, 3000}}, {}), placed_target({{0, 400}, {1, 400}}, {}), placed_target({{1, 8000}}, {})};
  for (std::size_t i = 0; i < targets.size(); ++i) targets[i].identity.name = std::to_string(i);
  after_minutes(1);
  EXPECT_EQ(result.skew->ratio, 0.75);
  EXPECT_FALSE(result.skew->flagged);
  after_minutes(5);
  EXPECT_TRUE(result.skew->flagged);
  ASSERT_EQ(result.skew->responsible.size(), 2);
  EXPECT_EQ(result.skew->responsible[0].target, "2");
  EXPECT_EQ(result.targets[0].skew_bytes, 3000 * kMiB);
  EXPECT_FALSE(result.targets[1].skew_bytes);
}

TEST_F(NumaVerdicts, ACheckpointCaughtBetweenTwoWritesDoesNotBlock) {
  const auto blocked = [&] { return judge.judge(now, machine, targets).restart.value().blocked(); };
  promise_memory_on_node_0();
  EXPECT_FALSE(blocked());
  auto half_written = *machine.memory_checkpoint.content;
  half_written.containers.clear();
  machine.memory_checkpoint = checkpoint(half_written);
  EXPECT_FALSE(blocked());
  EXPECT_TRUE(blocked());
  promise_memory_on_node_0();
  EXPECT_FALSE(blocked());
  machine.nodes[0].total -= kMiB;
  blocked();
  EXPECT_TRUE(blocked()) << "the machine changed and the file did not";
}

TEST_F(NumaVerdicts, TheRestartIsUnknownUnlessTheCheckpointIsReadOrMissing) {
  machine.memory_checkpoint = checkpoint(testing::unevenly_released(machine.nodes));
  EXPECT_EQ(judge.judge(now, machine, targets).restart->involved.at(0).target, "shop/db/app");
  machine.memory_checkpoint = {.state = CheckpointState::malformed};
  EXPECT_FALSE(judge.judge(now, machine, targets).restart);
  machine.memory_checkpoint = {.state = CheckpointState::not_visible};
  EXPECT_FALSE(judge.judge(now, machine, targets).restart);
  machine.memory_checkpoint = {.state = CheckpointState::missing};
  EXPECT_FALSE(judge.judge(now, machine, targets).restart.value().blocked());
}

}  // namespace
}  // namespace memscout::analysis
