#include "agent/analysis/verdict/explained_growth.h"

#include <gtest/gtest.h>

namespace memscout::analysis {
namespace {

DetectorVerdict growing_towards(Bound bound, double seconds_left, double per_second, State state = State::leaking) {
  return {.state = state,
          .growth = Growth{.per_second = per_second},
          .exhaustion = Exhaustion{bound, Seconds(seconds_left)}};
}

DetectorVerdicts explained_with_a_thread_a_second(const DetectorVerdict& memory, State threads = State::leaking) {
  DetectorVerdicts verdicts{{Resource::memory, memory},
                            {Resource::threads, growing_towards(Bound::pids, 7200, 1, threads)}};
  explain_growth(verdicts);
  return verdicts;
}

TEST(ExplainedGrowth, StacksGoUnderTheirThreadsAndRaiseNoAlarmOfTheirOwn) {
  const auto verdicts = explained_with_a_thread_a_second(growing_towards(Bound::node, 500'000, 40 * kKiB));
  EXPECT_EQ(verdicts.at(Resource::memory).explained_by, Resource::threads);
  EXPECT_EQ(verdicts.at(Resource::memory).state, State::suspect);
  EXPECT_FALSE(verdicts.at(Resource::memory).exhaustion);
  EXPECT_EQ(verdicts.at(Resource::threads).exhaustion->bound, Bound::pids);
}

TEST(ExplainedGrowth, TheCauseTakesOverAForecastThatIsSooner) {
  const auto verdicts = explained_with_a_thread_a_second(growing_towards(Bound::container, 600, 40 * kKiB));
  EXPECT_EQ(verdicts.at(Resource::threads).exhaustion->bound, Bound::container);
  EXPECT_EQ(verdicts.at(Resource::threads).exhaustion->left, Seconds(600));
}

TEST(ExplainedGrowth, MoreThanThreadsCostOrASurerLeakStandsAlone) {
  for (const auto& verdicts :
       {explained_with_a_thread_a_second(growing_towards(Bound::node, 600, kMiB)),
        explained_with_a_thread_a_second(growing_towards(Bound::node, 600, kKiB), State::suspect)}) {
    EXPECT_FALSE(verdicts.at(Resource::memory).explained_by);
    EXPECT_EQ(verdicts.at(Resource::memory).state, State::leaking);
    EXPECT_TRUE(verdicts.at(Resource::memory).exhaustion);
  }
}

TEST(ExplainedGrowth, AChainEndsAtItsFirstCause) {
  DetectorVerdicts verdicts{{Resource::memory, growing_towards(Bound::container, 60, 100 * kKiB)},
                            {Resource::threads, growing_towards(Bound::pids, 7200, 1)},
                            {Resource::processes, growing_towards(Bound::pids, 7200, 1)}};
  explain_growth(verdicts);
  EXPECT_EQ(verdicts.at(Resource::memory).explained_by, Resource::processes);
  EXPECT_EQ(verdicts.at(Resource::threads).explained_by, Resource::processes);
  EXPECT_EQ(verdicts.at(Resource::processes).exhaustion->bound, Bound::container);
}

TEST(ExplainedGrowth, TwoResourcesNeverExplainEachOther) {
  DetectorVerdicts verdicts{{Resource::memory, growing_towards(Bound::container, 600, kKiB)},
                            {Resource::mappings, growing_towards(Bound::mappings, 7200, 1)}};
  verdicts.at(Resource::mappings).explained_by = Resource::memory;
  explain_growth(verdicts);
  EXPECT_FALSE(verdicts.at(Resource::memory).explained_by);
  EXPECT_EQ(verdicts.at(Resource::memory).state, State::leaking);
}

}  // namespace
}  // namespace memscout::analysis
