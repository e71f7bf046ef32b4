// How much more a target can really hold.

#include <gtest/gtest.h>

#include <algorithm>

#include "agent/host/cgroup/target_reader.h"
#include "tests/support/declared_node.h"

namespace memscout::host {
namespace {

using testing::kAppCgroup;
using testing::kPodCgroup;

/// A container that holds 100 MiB under a limit of 300 MiB.
class RoomsOfAContainer : public ::testing::Test {
 protected:
  void SetUp() override {
    node_.run(kAppCgroup, 100 * kMiB);
    set_mebibytes(kAppCgroup, "memory.max", 300);
  }

  void set_mebibytes(const std::string& cgroup, const std::string& file, Bytes count) const {
    node_.set(cgroup, file, std::to_string(count * kMiB));
  }
  void add_swap() const {
    node_.write("proc/meminfo",
                "MemTotal: 16777216 kB\nMemAvailable: 8388608 kB\nSwapTotal: 1048576 kB\nSwapFree: 1048576 kB\n");
  }

  [[nodiscard]] std::optional<Bytes> mebibytes_left(Bound bound, const std::string& cgroup = kAppCgroup) const {
    auto catalogue = Catalogue::open(node_.roots()).value();
    EXPECT_TRUE(catalogue.refresh());
    for (const auto& sample : TargetReader(configured_).read(catalogue, Time())) {
      const auto room = std::ranges::find(sample.rooms, bound, &Room::bound);
      if (sample.identity.cgroup == cgroup && room != sample.rooms.end()) return room->left / kMiB;
    }
    return std::nullopt;
  }

  testing::DeclaredNode node_;
  std::optional<EvictionThreshold> configured_;
};

TEST_F(RoomsOfAContainer, HugePagesAreBoundByTheirLimitOrTheirPool) {
  const std::string pool = "sys/kernel/mm/hugepages/hugepages-2048kB/";
  node_.write(pool + "nr_hugepages", "500\n");
  node_.write(pool + "free_hugepages", "399\n");
  node_.write(pool + "resv_hugepages", "99\n");
  EXPECT_EQ(mebibytes_left(Bound::huge_pages), std::nullopt);
  set_mebibytes(kAppCgroup, "hugetlb.2MB.current", 202);
  node_.set(kAppCgroup, "hugetlb.2MB.max", "max");
  EXPECT_EQ(mebibytes_left(Bound::huge_pages), 600);
  set_mebibytes(kAppCgroup, "hugetlb.2MB.max", 220);
  EXPECT_EQ(mebibytes_left(Bound::huge_pages), 18);
}

TEST_F(RoomsOfAContainer, MemoryHighIsABoundWhereverItIsSet) {
  EXPECT_EQ(mebibytes_left(Bound::high), std::nullopt);
  set_mebibytes(kAppCgroup, "memory.high", 200);
  EXPECT_EQ(mebibytes_left(Bound::high), 100);
  set_mebibytes(kPodCgroup, "memory.high", 250);
  node_.set_memory(kPodCgroup, 240 * kMiB);
  EXPECT_EQ(mebibytes_left(Bound::high), 10);
  EXPECT_EQ(mebibytes_left(Bound::container), 200);
}

TEST_F(RoomsOfAContainer, HugePagesThatAreChargedTakeUpRoom) {
  set_mebibytes(kAppCgroup, "memory.current", 101);
  EXPECT_EQ(mebibytes_left(Bound::container), 200) << "the files never quite agree";
  set_mebibytes(kAppCgroup, "memory.current", 250);
  EXPECT_EQ(mebibytes_left(Bound::container), 50);
}

TEST_F(RoomsOfAContainer, SwapAddsRoomUnlessSwappinessIsZero) {
  add_swap();
  node_.write("proc/sys/vm/swappiness", "60\n");
  EXPECT_EQ(mebibytes_left(Bound::container), 200 + 1024);
  node_.write("proc/sys/vm/swappiness", "0\n");
  EXPECT_EQ(mebibytes_left(Bound::container), 200);
  EXPECT_EQ(mebibytes_left(Bound::node), 8192 + 1024) << "a node that runs short swaps all the same";
}

TEST_F(RoomsOfAContainer, AnAncestorsSwapLimitIsSharedWithItsOtherChildren) {
  add_swap();
  set_mebibytes("/kubepods.slice", "memory.swap.max", 0);
  EXPECT_EQ(mebibytes_left(Bound::container), 200);
  node_.set_memory("/kubepods.slice", kGiB);
  set_mebibytes("/kubepods.slice", "memory.swap.max", 64);
  set_mebibytes("/kubepods.slice", "memory.swap.current", 24);
  EXPECT_EQ(mebibytes_left(Bound::container), 240);
}

TEST_F(RoomsOfAContainer, APodIsEvictedBeforeAllPodsReachTheirLimit) {
  set_mebibytes("/kubepods.slice", "memory.max", 1000);
  node_.set_memory("/kubepods.slice", 850 * kMiB);
  EXPECT_EQ(mebibytes_left(Bound::node), 150);
  EXPECT_EQ(mebibytes_left(Bound::eviction), 50);
}

class RoomsUntilEviction : public RoomsOfAContainer {
 protected:
  /// 1000 MiB, of which the kubelet takes 900 to be available.
  void SetUp() override {
    RoomsOfAContainer::SetUp();
    node_.write("proc/meminfo", "MemTotal: 1024000 kB\nMemFree: 921600 kB\nAnonPages: 102400 kB\n");
    node_.run("/system.slice/kubelet.service", kMiB, 77);
  }
  void start_kubelet_with(std::string arguments) const {
    std::ranges::replace(arguments, ' ', '\0');
    node_.write("proc/77/cmdline", arguments);
  }
};

TEST_F(RoomsUntilEviction, TheDefaultThresholdBindsPodsOnly) {
  EXPECT_EQ(mebibytes_left(Bound::eviction), 800);
  EXPECT_EQ(mebibytes_left(Bound::eviction, "/system.slice/kubelet.service"), std::nullopt);
}

TEST_F(RoomsUntilEviction, TheKubeletsFileThenItsFlagsThenOurSettingHaveTheLastWord) {
  node_.write("kubelet/config.yaml", "evictionHard: {memory.available: 200Mi}\n");
  EXPECT_EQ(mebibytes_left(Bound::eviction), 700);
  node_.write("other.json",
              R"({"evictionHard": {"memory.available": "10Mi"}, "evictionSoft": {"memory.available": "25%"}})");
  start_kubelet_with("kubelet --config " + (node_ / "other.json").string());
  EXPECT_EQ(mebibytes_left(Bound::eviction), 650);
  start_kubelet_with("kubelet --eviction-hard=nodefs.available<10%,memory.available<750Mi --v=2");
  EXPECT_EQ(mebibytes_left(Bound::eviction), 150);
  configured_ = parse_eviction_threshold("50%").value();
  EXPECT_EQ(mebibytes_left(Bound::eviction), 400);
}

TEST_F(RoomsUntilEviction, DropInsAreMergedInTheOrderOfTheirNames) {
  node_.write("kubelet/config.yaml", "evictionHard: {memory.available: 200Mi}\n");
  node_.write("drop-ins/20-ours.conf", "evictionHard: {memory.available: 400Mi}\n");
  node_.write("drop-ins/10-vendor.conf", "evictionHard: {memory.available: 300Mi}\n");
  node_.write("drop-ins/30-disk.conf", "evictionHard: {nodefs.available: 10%}\n");
  node_.write("drop-ins/40-old.conf.bak", "evictionHard: {memory.available: 1Mi}\n");
  start_kubelet_with("kubelet --config-dir " + (node_ / "drop-ins").string());
  EXPECT_EQ(mebibytes_left(Bound::eviction), 500);
}

TEST_F(RoomsUntilEviction, AListWithoutMemoryTurnsItsThresholdOffAndABrokenFileDoesNot) {
  node_.write("kubelet/config.yaml", "evictionHard: {nodefs.available: 10%}\n");
  EXPECT_EQ(mebibytes_left(Bound::eviction), 900);
  node_.write("kubelet/config.yaml", "evictionHard: {nodefs.available: 10%}\nmergeDefaultEvictionSettings: true\n");
  EXPECT_EQ(mebibytes_left(Bound::eviction), 800);
  for (const char* broken : {"evictionHard: {", "just words", "evictionHard: {memory.available: lots}"}) {
    node_.write("kubelet/config.yaml", broken);
    EXPECT_EQ(mebibytes_left(Bound::eviction), 800) << broken;
  }
}

TEST(Eviction, ActiveCacheCountsAsUsedUnlessReclaimComesFirst) {
  EvictionScope scope{.capacity = 1000, .held = 100, .active_cache = 400, .inactive_cache = 20, .uncounted = 50};
  EXPECT_EQ(room_until_eviction(scope, {.bytes = 200}), 300);
  scope.inactive_cache = 300;
  EXPECT_EQ(room_until_eviction(scope, {.bytes = 200}), 550);
}

TEST(Eviction, RefusesWhatIsNoThreshold) {
  for (const char* text : {"", "%", "101%", "5 apples%", "-1Mi"}) EXPECT_FALSE(parse_eviction_threshold(text)) << text;
}

}  // namespace
}  // namespace memscout::host
