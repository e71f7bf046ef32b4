#include "agent/analysis/verdict/settle.h"

#include <gtest/gtest.h>

#include "agent/analysis/holdings/spent_limits.h"

namespace memscout::analysis {
namespace {

/// A target of 500 MiB under a limit of 1 GiB, which the detector finds level.
class Settle : public ::testing::Test {
 protected:
  static DetectorVerdict leak(Shape shape = Shape::steady) {
    return {.state = State::leaking, .shape = shape, .growth = Growth{.per_second = 1, .observed = Seconds(1000)}};
  }
  [[nodiscard]] DetectorVerdict settled(Resource resource = Resource::memory) const {
    return settle(facts).verdicts.at(resource);
  }

  /// Its process has grown by 100 MiB while it was profiled.
  State state_with_heap(HeapSummary heap, Shape shape = Shape::steady) {
    heap.managed = true;
    const Profile profile{.processes = {{.growth_bytes = 100 * kMiB}}, .heaps = {heap}};
    facts.curves[Resource::memory] = leak(shape);
    facts.evidence.profile = &profile;
    const auto state = settled().state;
    facts.evidence.profile = nullptr;
    return state;
  }

  DetectorVerdict mappings_with(Bytes each, State memory, std::uint64_t left = 60000) {
    sample.rooms = {{Bound::mappings, left, 65530}};
    facts.curves = {{Resource::memory, {.state = memory}}, {Resource::mappings, leak()}};
    facts.held_gained_with_mappings = static_cast<double>(1000 * each);
    return settled(Resource::mappings);
  }

  TargetSample sample{.identity = {.name = "api"},
                      .memory = MemoryUse{.anon = 500 * kMiB, .kernel = 0},
                      .rooms = {{Bound::container, 524 * kMiB, kGiB}}};
  Facts facts{.sample = sample, .curves = {{Resource::memory, {.state = State::stable}}}};
};

TEST_F(Settle, GrowthThatIsAllGarbageRaisesNoAlarm) {
  EXPECT_EQ(state_with_heap({.garbage_growth = 90 * kMiB}), State::suspect);
  EXPECT_EQ(state_with_heap({.used_growth = kMiB, .garbage_growth = 90 * kMiB}), State::suspect);
}

TEST_F(Settle, ALeakAmongGarbageOrOutsideTheHeapIsAnAlarm) {
  EXPECT_EQ(state_with_heap({.used_growth = 9 * kMiB, .garbage_growth = 90 * kMiB}), State::leaking);
  EXPECT_EQ(state_with_heap({.garbage_growth = 30 * kMiB}), State::leaking);
  EXPECT_EQ(state_with_heap({}), State::leaking);
}

TEST_F(Settle, GarbageThatKillsOrIsAboutToIsAnAlarm) {
  EXPECT_EQ(state_with_heap({.garbage_growth = 90 * kMiB}, Shape::crash_loop), State::leaking);
  sample.rooms.front().left = 50 * kMiB;
  EXPECT_EQ(state_with_heap({.garbage_growth = 90 * kMiB}), State::leaking);
}

TEST_F(Settle, ADoubtNeverTakesAnAlarmBack) {
  facts.last_words[Resource::memory] = {.state = State::leaking};
  EXPECT_EQ(state_with_heap({.garbage_growth = 90 * kMiB}), State::leaking);
}

TEST_F(Settle, AProcessThatStaysAtItsLimitIsLeakingThoughItsCountIsLevel) {
  SpentLimits limits;
  facts.curves[Resource::descriptors] = {.state = State::stable};
  const auto judge = [&](double at, std::uint64_t left, std::uint64_t limit = 1024) {
    sample.rooms = {{Bound::descriptors, left, limit}};
    facts.now = Time(Seconds(at));
    limits.follow(facts.now, {&sample, 1});
    facts.evidence.at_limit_since = limits.of("api");
    return settled(Resource::descriptors);
  };
  EXPECT_EQ(judge(0, 0).state, State::stable);
  EXPECT_EQ(judge(60, 100).state, State::stable) << "a burst";
  EXPECT_EQ(judge(130, 1).state, State::stable);
  const auto spent = judge(9000, 2);
  EXPECT_EQ(spent.state, State::leaking);
  EXPECT_EQ(spent.exhaustion.value().left, Seconds::zero());
  EXPECT_EQ(judge(9010, 0, 0).state, State::stable) << "a sandbox";
  for (const double at : {9020, 20000}) EXPECT_EQ(judge(at, 24).state, State::stable) << "a full pool";
}

TEST_F(Settle, MappingsThatComeWithAGrowingHeapAreNoLeakOfTheirOwn) {
  EXPECT_EQ(mappings_with(256 * kKiB, State::stable).state, State::stable);
  EXPECT_EQ(mappings_with(256 * kKiB, State::suspect).explained_by, Resource::memory);
  EXPECT_EQ(mappings_with(256 * kKiB, State::stable, 9000).state, State::leaking) << "the limit is near all the same";
  EXPECT_EQ(mappings_with(4 * kKiB, State::stable).state, State::leaking);
}

}  // namespace
}  // namespace memscout::analysis
