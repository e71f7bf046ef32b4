#include "agent/analysis/deaths/counted_kills.h"

#include <gmock/gmock.h>

namespace memscout::analysis {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

/// A pod with a pause container, an app and a sidecar, on cgroup v2. The app has had two kills.
class CountedKills : public ::testing::Test {
 protected:
  CountedKills() {
    before.hierarchical = true;
    before.by_path = {{"/pod", target("pod", 1, 2)},
                      {"/pod/app", target("app", 2, 2)},
                      {"/pod/app/worker", {.id = 3, .is_part = true}},
                      {"/pod/pause", {.id = 4}},
                      {"/pod/side", target("side", 5, 0)}};
    now = before;
  }

  static KillCounter target(const std::string& name, CgroupId id, std::uint64_t victims) {
    return {.id = id, .victims = victims, .target = TargetIdentity{.name = name, .id = id}};
  }
  void kill_in(const std::string& path, std::uint64_t victims) {
    for (auto& [ancestor, counter] : now.by_path) {
      if (now.hierarchical ? path.starts_with(ancestor) : path == ancestor) counter.victims += victims;
    }
  }
  void remove(const std::string& path) {
    std::erase_if(now.by_path, [&](const auto& entry) { return entry.first.starts_with(path); });
  }
  [[nodiscard]] std::vector<std::string> killed() const {
    std::vector<std::string> names;
    for (const auto& kill : kills_between(before, now)) names.push_back(kill.target.name);
    return names;
  }

  KillCounters before, now;
};

TEST_F(CountedKills, OnlyARiseIsAKillAndOnlyForTheInnermostTarget) {
  EXPECT_THAT(killed(), IsEmpty());
  for (const bool hierarchical : {true, false}) {
    now = before;
    now.hierarchical = hierarchical;
    kill_in("/pod/app/worker", 2);
    kill_in("/pod/side", 1);
    EXPECT_THAT(killed(), UnorderedElementsAre("app", "app", "side"));
  }
}

TEST_F(CountedKills, AllVictimsOfAGroupAreOneKill) {
  now.by_path["/pod/app"].whole_group = true;
  kill_in("/pod/app", 9);
  EXPECT_THAT(killed(), ElementsAre("app"));
}

TEST_F(CountedKills, ANewCgroupAtAnOldPathCountsFromZero) {
  remove("/pod/app");
  now.by_path["/pod/app"] = target("app", 6, 0);
  kill_in("/pod/app", 1);
  EXPECT_THAT(killed(), ElementsAre("app"));
}

TEST_F(CountedKills, TheVictimsOfARemovedContainerAreFoundInItsPod) {
  before.by_path["/pod/app"].whole_group = true;
  kill_in("/pod/app", 9);
  remove("/pod/app");
  now.by_path["/pod/restarted"] = target("app", 6, 0);
  ASSERT_THAT(killed(), ElementsAre("app"));
  EXPECT_EQ(kills_between(before, now).front().target.id, 2);
}

TEST_F(CountedKills, NoContainerIsBlamedWhereSeveralHaveGone) {
  kill_in("/pod/app", 1);
  remove("/pod/app");
  remove("/pod/side");
  EXPECT_THAT(killed(), ElementsAre("pod"));
}

TEST_F(CountedKills, AContainerThatOnlyEndedWasNotKilled) {
  remove("/pod/app");
  kill_in("/pod/side", 1);
  EXPECT_THAT(killed(), ElementsAre("side"));
}

}  // namespace
}  // namespace memscout::analysis
