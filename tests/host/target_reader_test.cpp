#include "agent/host/cgroup/target_reader.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/declared_node.h"

namespace memscout::host {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;
using namespace memscout::testing;

class Targets : public ::testing::Test {
 protected:
  std::map<std::string, TargetSample> read(double at_seconds = 0, const ReadHints& hints = {}) {
    if (!catalogue_) catalogue_ = Catalogue::open(node_.roots(), subtree_).value();
    EXPECT_TRUE(catalogue_->refresh());
    std::map<std::string, TargetSample> by_name;
    for (auto& sample : reader_.read(*catalogue_, Time(Seconds(at_seconds)), hints)) {
      EXPECT_TRUE(by_name.emplace(sample.identity.name, sample).second) << "two targets named " << sample.identity.name;
    }
    return by_name;
  }

  std::vector<std::string> names(double at_seconds = 0) {
    std::vector<std::string> result;
    for (const auto& [name, sample] : read(at_seconds)) result.push_back(name);
    return result;
  }

  static std::uint64_t room(const TargetSample& sample, Bound bound) {
    const auto found = std::ranges::find(sample.rooms, bound, &Room::bound);
    return found == sample.rooms.end() ? throw std::out_of_range("no such room") : found->left;
  }

  DeclaredNode node_;
  std::string subtree_;
  std::optional<Catalogue> catalogue_;
  TargetReader reader_;
};

TEST_F(Targets, StallsAreReadAtEveryPassOnlyWhileThereIsReclaim) {
  const auto set = [this](int reclaimed_pages, int stalled_seconds) {
    node_.set("/a", "memory.stat", fmt::format("inactive_anon 0\nactive_anon 1\npgsteal {}\n", reclaimed_pages));
    node_.set("/a", "memory.events", "low 0\nhigh 3\nmax 4\n");
    node_.set("/a", "memory.pressure",
              fmt::format("some avg10=0.00 total=99000000\nfull avg10=0.00 total={}000000\n", stalled_seconds));
  };
  node_.run("/a");
  set(0, 1);
  const auto first = read().at("/a").strain;
  EXPECT_EQ(first, (Strain{.stalled = Seconds(1), .high_events = 3, .limit_events = 4, .reclaimed = 0}));
  set(0, 2);
  EXPECT_EQ(read(-2).at("/a").strain.stalled, Seconds(1));  // before the slow readings are due, however they are spread
  set(5, 3);
  EXPECT_EQ(read(-2).at("/a").strain.stalled, Seconds(3));
  set(5, 4);
  EXPECT_EQ(read(-2).at("/a").strain.stalled, Seconds(4));
}

TEST_F(Targets, WithoutPressureFilesThereIsNoStallTime) {
  node_.run("/a");
  EXPECT_FALSE(read().at("/a").strain.stalled);
}

TEST_F(Targets, AreContainersUnitsAndPlainCgroupsWithProcesses) {
  node_.run("");
  node_.run(kAppCgroup + "/container");
  node_.set_memory(kAppCgroup, kMiB);
  node_.run(kSandboxCgroup);
  node_.run(kPodCgroup + "/crio-conmon-" + kAppId + ".scope");
  node_.log({"shop", "cart-7d9f6c5b84-x2k9p", "app"}, kPodUid, kAppId);
  node_.run("/system.slice/kubelet.service");
  node_.run("/system.slice/data.mount");
  node_.run("/odd/shape");
  node_.set("/empty", "cgroup.procs", "");
  EXPECT_THAT(names(), UnorderedElementsAre("shop/cart-7d9f6c5b84-x2k9p/app", "kubelet.service", "/odd/shape"));
  const auto app = read().at("shop/cart-7d9f6c5b84-x2k9p/app");
  EXPECT_EQ(app.identity.workload, "shop/cart/app");
  EXPECT_EQ(app.identity.cgroup, kAppCgroup);
  EXPECT_EQ(app.tasks->threads, 2);
}

TEST_F(Targets, WithoutLogsAContainerGoesByItsPathAndTheSandboxByItsCommand) {
  node_.run(kAppCgroup);
  node_.run(kSandboxCgroup, kMiB, 7);
  node_.write("proc/7/comm", "pause\n");
  EXPECT_THAT(names(), ElementsAre(kAppCgroup));
  node_.log({"shop", "db-0", "app"}, kPodUid, kAppId);
  EXPECT_THAT(names(), ElementsAre("shop/db-0/app"));
}

TEST_F(Targets, ALinkCutShortStillNamesItsContainer) {
  const std::string pod(190, 'p');
  node_.run(kAppCgroup);
  node_.run(kSandboxCgroup);
  node_.log({"shop", pod, "app"}, kPodUid, kAppId);
  EXPECT_THAT(names(), ElementsAre("shop/" + pod + "/app"));
}

TEST_F(Targets, AnAncestorsLimitCountsLessWhatOthersHoldUnderIt) {
  node_.run(kAppCgroup, 100 * kMiB);
  node_.set(kAppCgroup, "memory.max", std::to_string(kGiB));
  node_.set(kPodCgroup, "memory.max", std::to_string(512 * kMiB));
  node_.set_memory(kPodCgroup, 300 * kMiB, 200 * kMiB);
  node_.set(kPodCgroup, "pids.max", "50\n");
  node_.set(kPodCgroup, "pids.current", "10\n");
  const auto app = read().at(kAppCgroup);
  EXPECT_EQ(app.limit, 512 * kMiB);
  EXPECT_EQ(room(app, Bound::container), 924 * kMiB);
  EXPECT_EQ(room(app, Bound::pod), 212 * kMiB);
  EXPECT_EQ(room(app, Bound::node), 8 * kGiB);
  EXPECT_EQ(room(app, Bound::pids), 40);
}

TEST_F(Targets, WhatCannotBeReadIsAbsent) {
  node_.set("/bare", "cgroup.procs", "1\n");
  const auto bare = read().at("/bare");
  EXPECT_FALSE(bare.memory);
  EXPECT_FALSE(bare.limit);
  EXPECT_FALSE(bare.faults);
  EXPECT_FALSE(bare.tasks->idle);
  EXPECT_TRUE(bare.placement.memory.empty());
}

TEST_F(Targets, AServiceIsNotChargedForTheContainersInsideIt) {
  node_.run("/system.slice/containerd.service", 110 * kMiB);
  node_.run("/system.slice/containerd.service/kubepods-pod" + kPodUid + ".slice:cri-containerd:" + kAppId, 100 * kMiB);
  EXPECT_EQ(read().at("containerd.service").memory->held(), 10 * kMiB);
}

TEST_F(Targets, TwoUnitsOfOneNameStayApart) {
  node_.run("/a.slice/x.service");
  node_.run("/b.slice/x.service");
  EXPECT_THAT(names(), ElementsAre(HasSubstr(".slice/x.service"), "x.service"));
}

TEST_F(Targets, ACpusetIsTheNearestAncestors) {
  node_.run("/a/b");
  node_.set("/a", "cpuset.mems.effective", "1\n");
  node_.set("/a", "cpuset.cpus.effective", "4-5\n");
  const auto placement = read().at("/a/b").placement;
  EXPECT_THAT(*placement.allowed_nodes, ElementsAre(1));
  EXPECT_THAT(*placement.allowed_cpus, ElementsAre(4, 5));
}

TEST_F(Targets, AQuietOneIsReadOnceAMinuteAndABusyOneAtOnce) {
  node_.run("/a");
  const auto id = read().at("/a").identity.id;
  ReadHints quiet{.tasks = TaskSurveys{{id, {.counts = {.threads = 2}}}}};
  read(60, quiet);
  node_.set_memory("/a", 2 * kMiB);
  EXPECT_EQ(read(110, quiet).at("/a").memory->anon, kMiB);
  EXPECT_EQ(read(120, quiet).at("/a").memory->anon, 2 * kMiB);
  node_.set_memory("/a", 3 * kMiB);
  quiet.tasks->at(id).cpu_time[0] = Seconds(0.001);
  EXPECT_EQ(read(130, quiet).at("/a").memory->anon, 3 * kMiB);
}

TEST_F(Targets, AQuietOneIsReadAgainAtOnceAfterAReadingThatFailed) {
  node_.run("/a");
  const ReadHints quiet{.tasks = TaskSurveys{{read().at("/a").identity.id, {.counts = {.threads = 2}}}}};
  node_.set("/a", "memory.stat", "");
  EXPECT_FALSE(read(1000, quiet).at("/a").memory);
  node_.set_memory("/a", 2 * kMiB);
  EXPECT_EQ(read(1010, quiet).at("/a").memory.value().anon, 2 * kMiB);
}

TEST_F(Targets, OneAtRestIsReadInFullOnlyWhenItsChargeMovesOrMinutesHavePassed) {
  node_.run("/a");
  node_.set("/a", "memory.current", "4096\n");
  const ReadHints quiet{.tasks = TaskSurveys{{read().at("/a").identity.id, {.counts = {.threads = 2}}}}};
  read(1000, quiet);
  node_.set_memory("/a", 2 * kMiB);
  EXPECT_EQ(read(1060, quiet).at("/a").memory->anon, kMiB);
  node_.set("/a", "memory.current", "8192\n");
  EXPECT_EQ(read(1120, quiet).at("/a").memory->anon, 2 * kMiB);
  node_.set_memory("/a", 3 * kMiB);
  EXPECT_EQ(read(1180, quiet).at("/a").memory->anon, 2 * kMiB);
  node_.set("/a", "cpuset.mems.effective", "1\n");
  EXPECT_EQ(read(1240, quiet).at("/a").memory->anon, 3 * kMiB);
  node_.set_memory("/a", 4 * kMiB);
  EXPECT_EQ(read(1300, quiet).at("/a").memory->anon, 4 * kMiB);
}

TEST_F(Targets, AreLookedForOnlyInTheTwoPassesAfterACgroupHasChanged) {
  const auto cgroups_after = [this](const char* made, std::uint64_t changes) {
    node_.run(made);
    if (!catalogue_) catalogue_ = Catalogue::open(node_.roots()).value();
    EXPECT_TRUE(catalogue_->refresh(changes));
    return catalogue_->owners().size() - 1;  // less the root
  };
  EXPECT_EQ(cgroups_after("/a", 0), 1);
  EXPECT_EQ(cgroups_after("/b", 0), 2);
  EXPECT_EQ(cgroups_after("/c", 0), 2);
  EXPECT_EQ(cgroups_after("/d", 1), 4);
}

TEST_F(Targets, EndWithTheirCgroupOrAWhileAfterTheirLastProcess) {
  node_.run("/removed");
  node_.run("/emptied");
  EXPECT_EQ(names().size(), 2);
  node_.remove("cgroup/removed");
  node_.set("/emptied", "cgroup.threads", "");
  EXPECT_THAT(names(10), ElementsAre("/emptied"));
  EXPECT_TRUE(names(400).empty());
}

TEST_F(Targets, ASubtreeIsGivenAsAPathOrAFolderAndMayLieInsideAUnit) {
  node_.run("/session.scope/mine/a");
  node_.run("/other");
  for (const auto& subtree : {std::string("session.scope/mine/"), (node_ / "cgroup/session.scope/mine").string()}) {
    subtree_ = subtree;
    catalogue_.reset();
    EXPECT_THAT(names(), ElementsAre("/session.scope/mine/a"));
  }
  EXPECT_THAT(Catalogue::open(node_.roots(), "/absent").error().message, HasSubstr("/absent"));
}

TEST_F(Targets, OnAHybridMachineComeFromTheMemoryHierarchy) {
  node_.remove("cgroup/cgroup.controllers");
  EXPECT_THAT(Catalogue::open(node_.roots()).error().message, HasSubstr("not a cgroup file system"));
  node_.run("/unified/elsewhere");
  node_.set("/memory/docker/" + kAppId, "tasks", "1\n2\n3\n");
  node_.set("/memory/docker/" + kAppId, "memory.stat", "total_active_anon 4096\ntotal_inactive_anon 0\n");
  node_.set("/memory/docker", "memory.limit_in_bytes", "8192\n");
  const auto found = read();
  ASSERT_EQ(found.size(), 1);
  const auto& container = found.at("/docker/" + kAppId);
  EXPECT_EQ(container.identity.kind, "container");
  EXPECT_EQ(container.memory->held(), 4096);
  EXPECT_EQ(container.limit, 8192);
  EXPECT_EQ(container.tasks->threads, 3);
}

}  // namespace
}  // namespace memscout::host
