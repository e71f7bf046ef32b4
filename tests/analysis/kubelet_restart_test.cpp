#include "agent/analysis/kubelet/restart.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "tests/support/numa_machines.h"

namespace memscout::analysis {
namespace {

using ::testing::ElementsAre;
using testing::RunningKubelet;

class KubeletRestart : public ::testing::Test {
 protected:
  static constexpr auto kOk = RestartOutcome::ok;
  static constexpr auto kMayFail = RestartOutcome::may_fail;
  static constexpr auto kFails = RestartOutcome::fails;

  /// Before and since 1.32.
  std::pair<RestartOutcome, RestartOutcome> outcomes() {
    prediction = predict_restart(kubelet.checkpoint, nodes);
    return {prediction.before_1_32, prediction.since_1_32};
  }

  static NumaNodes four_nodes() {
    auto result = testing::numa_machine({0, 1, 2, 5}).nodes;
    result[2].huge_pages["hugepages-2Mi"] = result[5].huge_pages["hugepages-2Mi"] = {kGiB, kGiB};
    return result;
  }

  NumaNodes nodes = four_nodes();
  RunningKubelet kubelet{nodes};
  RestartPrediction prediction;
};

TEST_F(KubeletRestart, RemovingAContainerThatSpansNodesBlocksOnlyOldKubelets) {
  EXPECT_EQ(outcomes(), std::pair(kOk, kOk));
  kubelet.add("elsewhere", {2}, kGiB).add("big", {0, 1}, 20 * kGiB).add("brief", {0, 1}, 300 * kMiB);
  EXPECT_EQ(outcomes(), std::pair(kOk, kOk));

  kubelet.remove("brief").add("small", {0, 1}, 150 * kMiB);
  EXPECT_EQ(outcomes(), std::pair(kFails, kOk));
  EXPECT_THAT(prediction.causes, ElementsAre(RestartCause::uneven_release));
  EXPECT_EQ(prediction.stored.at(0).resources.at("memory").free, 150 * kMiB);
  EXPECT_EQ(prediction.expected.at(0).resources.at("memory").free, 0);
  ASSERT_EQ(prediction.involved.size(), 2);
  EXPECT_EQ(prediction.involved[0].pod_uid, "big");
  EXPECT_EQ(prediction.involved[1].pod_uid, "small");

  kubelet.add("healer", {0, 1}, 150 * kMiB);
  EXPECT_EQ(outcomes(), std::pair(kOk, kOk));
}

TEST_F(KubeletRestart, OverlapsOnTheLargestMachineAreJudgedWithoutTryingEveryOrder) {
  std::vector<int> ids(64);
  std::iota(ids.begin(), ids.end(), 0);
  nodes = testing::numa_machine(ids).nodes;
  kubelet = RunningKubelet(nodes);
  for (int pod = 0; pod < 6; ++pod) kubelet.add(std::to_string(pod), {ids.begin() + pod, ids.end()}, 20 * kGiB);
  EXPECT_EQ(outcomes(), std::pair(kMayFail, kMayFail));
  EXPECT_THAT(prediction.causes, ElementsAre(RestartCause::overlapping_affinities));
}

TEST_F(KubeletRestart, HugePagesAreReplayedLikeMemory) {
  kubelet.add("a", {2, 5}, 1500 * kMiB, "hugepages-2Mi").add("a", {2, 5}, kGiB);
  kubelet.add("b", {2, 5}, 100 * kMiB, "hugepages-2Mi");
  EXPECT_EQ(outcomes(), std::pair(kOk, kOk));
  kubelet.remove("b");
  EXPECT_EQ(outcomes(), std::pair(kFails, kOk));
}

TEST_F(KubeletRestart, OverlappingAffinitiesDependOnTheOrder) {
  kubelet.add("wide", {0, 1}, 2 * kGiB).add("narrow", {0}, kGiB);
  EXPECT_EQ(outcomes(), std::pair(kMayFail, kMayFail));
  EXPECT_THAT(prediction.causes, ElementsAre(RestartCause::overlapping_affinities));
  EXPECT_NE(prediction.expected, prediction.stored) << "the order that fails is the one to show";
}

TEST_F(KubeletRestart, OverlappingAffinitiesAmongManyPodsDependOnTheOrder) {
  for (int i = 0; i < 200; ++i) kubelet.add("narrow" + std::to_string(i), {0}, kMiB);
  kubelet.add("wide", {0, 1}, 2 * kGiB);
  EXPECT_EQ(outcomes(), std::pair(kMayFail, kMayFail));
  kubelet.checkpoint.nodes[0].cells = {0, 2};
  EXPECT_EQ(outcomes(), std::pair(kFails, kFails));
}

TEST_F(KubeletRestart, OverlappingAffinitiesThatNoOrderExplainsFail) {
  kubelet.add("narrow", {0}, kGiB).add("wide", {0, 1}, 2 * kGiB);
  kubelet.checkpoint.containers["wide"]["app"][0].size += kMiB;
  EXPECT_EQ(outcomes(), std::pair(kFails, kFails));
}

TEST_F(KubeletRestart, CellsLeftByARemovedContainerFailEveryKubelet) {
  kubelet.add("narrow", {0}, kGiB).add("wide", {0, 1}, 2 * kGiB).remove("wide");
  EXPECT_EQ(outcomes(), std::pair(kFails, kFails));
  EXPECT_THAT(prediction.causes, ElementsAre(RestartCause::inconsistent));
}

TEST_F(KubeletRestart, AnyChangeOfTheMachineFailsEveryKubelet) {
  const std::vector<void (*)(NumaNodes&)> changes{
      [](NumaNodes& changed) { changed[1].total -= 4 * kKiB; },
      [](NumaNodes& changed) { changed[2].huge_pages["hugepages-2Mi"].total += 2 * kMiB; },
      [](NumaNodes& changed) { changed[0].huge_pages["hugepages-1Gi"] = {}; },
      [](NumaNodes& changed) { changed.erase(5); }, [](NumaNodes& changed) { changed[6] = {}; }};
  for (const auto change : changes) {
    nodes = four_nodes();
    change(nodes);
    EXPECT_EQ(outcomes(), std::pair(kFails, kFails));
    EXPECT_THAT(prediction.causes, ElementsAre(RestartCause::machine_changed));
  }
}

TEST_F(KubeletRestart, OfflineTheFileDescribesTheMachine) {
  auto& memory = kubelet.checkpoint.nodes[2].resources["memory"];
  memory.system_reserved = kGiB;
  memory.free = memory.allocatable = 14 * kGiB;
  EXPECT_EQ(outcomes(), std::pair(kOk, kOk));
  nodes.clear();
  EXPECT_EQ(outcomes(), std::pair(kOk, kOk));
}

TEST_F(KubeletRestart, BlocksOnWhatDoesNotExistFail) {
  kubelet.checkpoint.containers["a"]["app"] = {{{9}, "memory", kGiB}};
  EXPECT_EQ(outcomes(), std::pair(kFails, kFails));
  kubelet.checkpoint.containers["a"]["app"] = {{{0}, "hugepages-1Gi", 0}};
  EXPECT_EQ(outcomes(), std::pair(kFails, kFails));
}

TEST_F(KubeletRestart, APodsOwnBlocksStandForItsContainers) {
  kubelet.add("pod", {0}, 4 * kGiB);
  kubelet.checkpoint.pods["pod"] = kubelet.checkpoint.containers["pod"]["app"];
  kubelet.checkpoint.containers["pod"] = {{"app", {{{0}, "memory", kGiB}}}, {"helper", {{{0}, "memory", 3 * kGiB}}}};
  EXPECT_EQ(outcomes(), std::pair(kOk, kOk));
}

TEST_F(KubeletRestart, NothingStoredIsNothingToRefuse) {
  kubelet.checkpoint = {.policy = "None"};
  EXPECT_EQ(outcomes(), std::pair(kOk, kOk));
  kubelet.checkpoint = {.policy = "Static"};
  EXPECT_EQ(outcomes(), std::pair(kOk, kOk));
  kubelet.checkpoint.containers["a"]["app"] = {{{0}, "memory", kGiB}};
  EXPECT_EQ(outcomes(), std::pair(kFails, kFails));
}

// On a pair of nodes, a replay leaves nothing free on the first unless the second is untouched.
TEST_F(KubeletRestart, RandomSequencesOnAPairBlockOldKubeletsExactlyWhenTheFirstNodeHasAHole) {
  std::mt19937 random(1);
  int blocked = 0;
  for (int step = 0; step < 300; ++step) {
    const auto uid = std::to_string(random() % 6);
    kubelet.checkpoint.containers.contains(uid) ? kubelet.remove(uid)
                                                : kubelet.add(uid, {0, 1}, (3000 + random() % 2400) * kMiB);
    const auto& stored = kubelet.checkpoint.nodes;
    const bool hole = stored.at(0).resources.at("memory").free > 0 && stored.at(1).resources.at("memory").reserved > 0;
    ASSERT_EQ(outcomes(), std::pair(hole ? kFails : kOk, kOk)) << "step " << step;
    blocked += hole ? 1 : 0;
  }
  EXPECT_GT(blocked, 10);
  EXPECT_LT(blocked, 290);
}

}  // namespace
}  // namespace memscout::analysis
