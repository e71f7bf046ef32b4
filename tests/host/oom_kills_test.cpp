#include "agent/host/cgroup/oom_kills.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/declared_node.h"

namespace memscout::host {
namespace {

/// A container that no walk ever saw, in a pod that one did.
class KillOfAYoungContainer : public ::testing::Test {
 protected:
  static constexpr CgroupId kContainer = 3;

  void SetUp() override {
    node_.set_memory(testing::kPodCgroup, 0);
    node_.log({"shop", "cart-0", "app"}, testing::kPodUid, testing::kAppId);
    catalogue_ = Catalogue::open(node_.roots()).value();
    ASSERT_TRUE(catalogue_->refresh());
    for (const auto& [id, owner] : catalogue_->owners()) pod_ = owner.path == testing::kPodCgroup ? id : pod_;
    traced_ = {.cgroups = {{pod_, "pod"}, {kContainer, "cri-containerd-" + testing::kAppId + ".scope"}, {4, "child"}},
               .tightest_cgroup = kContainer,
               .tightest_usage = kGiB,
               .tightest_limit = kGiB,
               .trigger_cgroup = 4,
               .trigger_nodes = {0, 1}};
  }

  std::optional<OomKill> explain() {
    return explain_kill(traced_, *catalogue_, {{0, {.total = kGiB}}, {1, {.total = kGiB}}}, {});
  }

  testing::DeclaredNode node_;
  std::optional<Catalogue> catalogue_;
  CgroupId pod_ = 0;
  TracedOomKill traced_;
};

TEST_F(KillOfAYoungContainer, IsNamedAndPutDownToItsOwnLimit) {
  const auto kill = explain();
  EXPECT_EQ(kill->target.name, "shop/cart-0/app");
  EXPECT_EQ(kill->target.id, kContainer);
  EXPECT_EQ(kill->bound, Bound::container);
  EXPECT_EQ(kill->limit, kGiB);
}

TEST_F(KillOfAYoungContainer, IsNamedEvenBeforeItsLogIsLinked) {
  node_.remove("log/containers");
  EXPECT_EQ(explain()->target.name, "shop/cart-0/app");
}

TEST_F(KillOfAYoungContainer, CanBeThePodsLimit) {
  traced_.tightest_cgroup = pod_;
  EXPECT_EQ(explain()->bound, Bound::pod);
}

TEST_F(KillOfAYoungContainer, FarFromAnyLimitIsTheNodesOrOneNumaNodes) {
  traced_.tightest_usage = kMiB;
  EXPECT_EQ(explain()->bound, Bound::node);
  traced_.trigger_nodes = {1};
  EXPECT_EQ(explain()->bound, Bound::numa_node);
  EXPECT_EQ(explain()->numa_nodes, std::vector{1});
}

TEST_F(KillOfAYoungContainer, NearALimitButNotAtItIsUnknown) {
  traced_.tightest_usage = kGiB - 20 * kMiB;
  EXPECT_FALSE(explain()->bound);
}

TEST_F(KillOfAYoungContainer, OutsideWhatIsWatchedIsLeftOut) {
  traced_.cgroups.erase(traced_.cgroups.begin());
  EXPECT_FALSE(explain());
}

}  // namespace
}  // namespace memscout::host
