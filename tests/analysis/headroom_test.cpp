// `no_headroom` and `spikes`, and what the judge does for every finding.

#include <gtest/gtest.h>

#include "tests/analysis/judged_target.h"

namespace memscout::analysis {
namespace {

using namespace std::chrono_literals;

TEST(NoHeadroom, IsRaisedWithinATenthAndClearsWithTheSuggestedLimit) {
  JudgedTarget cart;
  cart.hold(900 * kMiB);
  EXPECT_EQ(cart.run(1h), "");
  cart.hold(950 * kMiB);
  EXPECT_EQ(cart.run(30s), "");
  ASSERT_EQ(cart.run(1min), "no_headroom");
  const auto since = cart.target.findings[0].since;
  cart.restart_agent();
  EXPECT_EQ(cart.run(10s), "no_headroom");
  ASSERT_EQ(cart.run(1h), "no_headroom");
  EXPECT_EQ(cart.target.findings[0].since, since);
  EXPECT_EQ(cart.figures<NoHeadroom>().peak, 950 * kMiB);
  const auto suggested = cart.figures<NoHeadroom>().suggested_limit;
  EXPECT_EQ(suggested, 1200 * kMiB);
  cart.hold(950 * kMiB, suggested);
  EXPECT_EQ(cart.run(20s), "");
}

TEST(NoHeadroom, TheSuggestionCoversHistorySinceItWasLevel) {
  JudgedTarget cart;
  cart.verdict().since = WallTime(-100s);
  cart.target.charts[Resource::memory] = [] {
    return Chart{{WallTime(-200s), 0, 4.0 * kGiB}, {WallTime(-50s), 0, 1000.0 * kMiB}};
  };
  cart.hold(950 * kMiB);
  ASSERT_EQ(cart.run(2min), "no_headroom");
  EXPECT_EQ(cart.figures<NoHeadroom>().suggested_limit, 1264 * kMiB);
}

TEST(NoHeadroom, PeaksThatComeBackKeepItRaisedBetweenThem) {
  JudgedTarget cart;
  const auto peak = [&cart] {
    cart.hold(1000 * kMiB);
    cart.run(10s);
    cart.hold(300 * kMiB);
  };
  peak();
  EXPECT_EQ(cart.run(20min), "no_headroom");
  EXPECT_EQ(cart.run(100min), "");
  cart.restart_agent();
  peak();
  EXPECT_EQ(cart.run(2h), "no_headroom");
  EXPECT_EQ(cart.run(2h), "");
}

TEST(NoHeadroom, APeakThatEndsInAKillIsNot) {
  JudgedTarget cart;
  cart.hold(1000 * kMiB);
  cart.run(10s);
  cart.target.sample.oom_kills = 1;  // the reading beside it may be from just before
  cart.run(10s);
  cart.hold(100 * kMiB);
  EXPECT_EQ(cart.run(5min), "");
}

TEST(NoHeadroom, CacheALeakAndASidecarAreNot) {
  JudgedTarget cached;
  cached.target.sample.memory->cache = 920 * kMiB;
  EXPECT_EQ(cached.run(5min), "");

  JudgedTarget leaky;
  leaky.hold(1000 * kMiB);
  leaky.verdict().state = State::leaking;
  EXPECT_EQ(leaky.run(5min), "");
  leaky.hold(100 * kMiB);
  leaky.verdict().state = State::stable;
  EXPECT_EQ(leaky.run(5min), "");

  JudgedTarget sidecar;
  sidecar.target.sample.rooms = {{Bound::pod, kMiB, kGiB}};
  EXPECT_EQ(sidecar.run(5min), "");
  sidecar.target.sample.memory->anon = 900 * kMiB;
  EXPECT_EQ(sidecar.run(5min), "no_headroom");
}

TEST(Spikes, StandFromTheSecondKillAndThroughARestart) {
  JudgedTarget cart;
  cart.target.charts[Resource::memory] = [] {
    return Chart{{{}, 100.0 * kMiB}, {{}, 100.0 * kMiB}, {{}, 900.0 * kMiB}};
  };
  cart.verdict().burst_kills = 1;
  EXPECT_EQ(cart.run(5min), "");
  cart.verdict().burst_kills = 2;
  cart.hold(1000 * kMiB);
  ASSERT_EQ(cart.run(5min), "spikes");
  EXPECT_EQ(cart.figures<Spikes>().floor, 100 * kMiB);

  cart.target = {.sample = {.identity = cart.target.sample.identity}, .gone = true};
  EXPECT_EQ(cart.run(5min), "spikes");
  EXPECT_EQ(cart.run(2min), "");
}

TEST(Spikes, ClearWhenTheKillsStopOrItLeaksAfterAll) {
  JudgedTarget cart;
  cart.verdict().burst_kills = 3;
  ASSERT_EQ(cart.run(10s), "spikes");
  cart.verdict().state = State::leaking;
  EXPECT_EQ(cart.run(10s), "");
  cart.verdict() = {.state = State::stable};
  EXPECT_EQ(cart.run(10s), "");
}

TEST(FindingJudge, DamagedMemoryIsRefused) { EXPECT_FALSE(FindingJudge::restored("\x0a\x7fshort", {})); }

TEST(FindingJudge, AnIgnoredTargetHasNone) {
  JudgedTarget cart;
  cart.verdict().burst_kills = 3;
  ASSERT_EQ(cart.run(10s), "spikes");
  cart.target.verdicts.clear();
  EXPECT_EQ(cart.run(10s), "");
}

}  // namespace
}  // namespace memscout::analysis
