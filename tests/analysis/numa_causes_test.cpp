// All of a target's memory, why it is remote, full nodes and far devices.

#include "tests/analysis/numa_verdicts.h"

namespace memscout::analysis {
namespace {

using ::testing::ElementsAre;

/// Pinned to the CPUs of node 0.
class PinnedTarget : public NumaVerdicts {
 protected:
  PinnedTarget() {
    placement().allowed_cpus = machine.nodes[0].cpus;
    targets[0].memory = MemoryUse{.anon = 512 * kMiB};
  }

  RemoteCause cause() {
    after_minutes(6);
    return verdict().remote.value().cause;
  }

  void add_neighbour(NodeBytes on_node_0) {
    targets.push_back({.identity = {.name = "backup", .id = 8}, .placement = {.memory = {{0, on_node_0}}}});
  }

  /// A node without CPUs, that far from all others.
  void add_tier(int id, int distance) {
    for (auto& [other, node] : machine.nodes) node.distances[id] = distance;
    machine.nodes[id] = {.total = 64 * kGiB, .free = 60 * kGiB};
  }

  void reread_files() {
    each_pass = [this] {
      auto& strain = targets[0].strain;
      strain.refaulted = strain.reclaimed = strain.refaulted.value_or(0) + 500 * kMiB;
    };
    machine.nodes[0].free = 100 * kMiB;
  }
};

TEST_F(PinnedTarget, SharedMemoryAndHugePagesCountAsItsOwn) {
  for (const auto away : {NodeBytes{.file = 160 * kMiB, .shmem = 160 * kMiB}, NodeBytes{.huge_pages = 160 * kMiB}}) {
    placement().memory = {{0, {.anon = 56 * kKiB}}, {1, away}};
    ASSERT_EQ(after_minutes(6), Reasons{NumaReason::remote});
    EXPECT_NEAR(verdict().remote->apart.ratio, 1, 0.01);
    EXPECT_EQ(verdict().remote->apart.distance, 21);
    EXPECT_FALSE(verdict().file_remote_ratio);
  }
  promise_memory_on_node_0();
  ASSERT_THAT(after_minutes(6), ElementsAre(NumaReason::remote, NumaReason::outside_promise));
  EXPECT_EQ(verdict().outside_promise->outside_bytes, 160 * kMiB);
}

TEST_F(PinnedTarget, HalfRemoteIsAFindingOnlyWhereItIsPinned) {
  placement().memory[1].anon = 512 * kMiB;
  EXPECT_EQ(after_minutes(6), Reasons{NumaReason::remote});
  placement().allowed_cpus.reset();
  EXPECT_EQ(after_minutes(2), Reasons{});
}

TEST_F(PinnedTarget, TheCauseFollowsWhatIsLeftAtHome) {
  placement().memory = {{1, {.anon = kGiB}}};
  targets[0].processes = ProcessTable{.main = {{412}}, .count = 1};
  add_neighbour({.anon = kGiB, .file = 9 * kGiB});
  EXPECT_EQ(cause(), RemoteCause::left_behind);
  EXPECT_THAT(verdict().remote->pids, ElementsAre(412));

  machine.nodes[0].free = 200 * kMiB;
  EXPECT_EQ(cause(), RemoteCause::home_cached);
  EXPECT_EQ(verdict().remote->filler.value().target, "backup");
  EXPECT_EQ(verdict().remote->filler->cache, 9 * kGiB);

  machine.nodes[0].reclaimable = 0;
  EXPECT_EQ(cause(), RemoteCause::home_full);

  placement().memory = {{1, {.huge_pages = kGiB}}};
  EXPECT_EQ(cause(), RemoteCause::no_huge_pages);
  machine.nodes[0].huge_pages["hugepages-2Mi"] = {kGiB, kGiB};
  EXPECT_EQ(cause(), RemoteCause::left_behind);
}

TEST_F(PinnedTarget, AllOnATierIsAllAwayAndADevicesMemoryIsNot) {
  add_tier(2, 14);
  add_tier(3, 80);
  placement().memory = {{2, {.anon = kGiB}}};
  ASSERT_EQ(after_minutes(6), Reasons{NumaReason::remote});
  EXPECT_TRUE(verdict().remote->on_tier);
  EXPECT_EQ(verdict().remote->apart.ratio, 1);
  EXPECT_EQ(verdict().remote->apart.distance, 14);

  placement().memory = {{0, {.anon = kGiB}}, {3, {.anon = 40 * kGiB}}};
  EXPECT_EQ(after_minutes(2), Reasons{});
}

TEST_F(PinnedTarget, ADevicesMemoryIsNoSpareRoom) {
  add_tier(2, 80);
  placement().allowed_nodes = {{0}};
  for (const int id : {0, 1}) machine.nodes[id].free = machine.nodes[id].reclaimable = 0;
  EXPECT_EQ(after_minutes(6), Reasons{});
  machine.nodes[1].free = 8 * kGiB;
  EXPECT_EQ(after_minutes(6), Reasons{NumaReason::node_pressure});
}

TEST_F(PinnedTarget, RereadingOnAFullNodeIsThrashingUnlessALimitPresses) {
  reread_files();
  EXPECT_EQ(after_minutes(7), Reasons{}) << "it may use the other node";
  machine.zone_reclaim = true;
  ASSERT_EQ(after_minutes(7), Reasons{NumaReason::node_thrashing});
  EXPECT_TRUE(verdict().node_thrashing->by_zone_reclaim);

  machine.zone_reclaim = false;
  placement().allowed_nodes = {{0}};
  ASSERT_EQ(after_minutes(7), Reasons{NumaReason::node_thrashing});
  EXPECT_FALSE(verdict().node_thrashing->by_zone_reclaim);
  EXPECT_EQ(verdict().node_thrashing->refault_bytes_per_second, 50 * kMiB);

  each_pass = [this, reread = each_pass] {
    reread();
    targets[0].strain.limit_events = targets[0].strain.limit_events.value_or(0) + 1;
  };
  EXPECT_EQ(after_minutes(3), Reasons{});
}

TEST_F(PinnedTarget, ADeviceIsFarOnlyOnAnotherSocket) {
  machine = numa_machine({0, 1, 2, 3}, 2);
  placement().devices = {{"0000:3b:00.0", "GPU", 1}};
  EXPECT_EQ(after_minutes(6), Reasons{});
  const Device card{"0000:81:00.0", "network card", 2};
  placement().devices.push_back(card);
  ASSERT_EQ(after_minutes(6), Reasons{NumaReason::far_device});
  EXPECT_THAT(verdict().far_device->devices, ElementsAre(card));
  placement().allowed_cpus.reset();
  EXPECT_EQ(after_minutes(2), Reasons{});
}

TEST_F(NumaVerdicts, SampledAccessesOutweighThePlacement) {
  auto crossed = placed_target({{0, 256}, {1, 256}}, {{0, 1}, {1, 1}});
  crossed.placement.accesses = {Seconds(2), Seconds(1.9)};
  ASSERT_EQ(settled(crossed), Reasons{NumaReason::remote});
  EXPECT_EQ(verdict().remote->cause, RemoteCause::crossed);
  EXPECT_NEAR(*verdict().remote_ratio, 0.95, 0.01);

  crossed.placement.accesses.far = Seconds(1.3);
  EXPECT_EQ(settled(crossed), Reasons{}) << "little more than if all threads used all of it";

  auto cold = placed_target({{0, 100}, {1, 900}}, {{0, 1}});
  cold.placement.accesses = {Seconds(1), Seconds(0.02)};
  EXPECT_EQ(settled(cold), Reasons{});
}

TEST_F(NumaVerdicts, HugePagesThatAreTakenCountTowardSkew) {
  for (const int id : {0, 1}) machine.nodes[id] = {.cpus = {id}, .total = 16 * kGiB, .free = 3 * kGiB};
  machine.nodes[0].huge_pages["hugepages-1Gi"] = {12 * kGiB, 12 * kGiB};
  machine.nodes[1].huge_pages["hugepages-1Gi"] = {12 * kGiB, 0};
  placement().memory = {{1, {.huge_pages = 12 * kGiB}}};
  after_minutes(6);
  EXPECT_EQ(verdict().skew_bytes, 12 * kGiB);
}

TEST_F(NumaVerdicts, WhoCausedAKillIsTold) {
  kills = {{.target = {.name = "neighbour"},
            .bound = Bound::numa_node,
            .numa_nodes = {1},
            .caused_by = targets[0].identity.name}};
  after_minutes(1);
  EXPECT_EQ(verdict().caused_kill.value().victim, "neighbour");
  kills[0].target.name = kills[0].caused_by;
  after_minutes(1);
  EXPECT_FALSE(verdict().caused_kill);
}

}  // namespace
}  // namespace memscout::analysis
