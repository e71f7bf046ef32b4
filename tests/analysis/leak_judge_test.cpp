#include <gtest/gtest.h>

#include "tests/analysis/leak_node.h"

namespace memscout::testing {
namespace {

TEST(LeakJudge, ForecastsTheNodeWithoutALimitAndElseTheNearestBound) {
  LeakNode node;
  node.start("unlimited", leaks_at_reloads);
  node.start("limited", [](double age, TargetSample& sample) {
    leaks_at_reloads(age, sample);
    sample.rooms = {{Bound::container, 8 * kGiB - sample.memory->held(), 8 * kGiB},
                    {Bound::pod, 4 * kGiB - sample.memory->held(), 9 * kGiB}};
  });
  node.run(30 * kMinute);
  const auto& verdict = node.memory["unlimited"].last();
  ASSERT_EQ(verdict.state, State::leaking);
  EXPECT_EQ(verdict.shape, Shape::staircase);
  EXPECT_EQ(verdict.exhaustion->bound, Bound::node);
  EXPECT_NEAR(verdict.exhaustion->left.count() / kHour, 8.1, 0.4);
  EXPECT_EQ(node.memory["limited"].last().exhaustion->bound, Bound::pod);
  EXPECT_EQ(node.threads["unlimited"].last().state, State::stable);
}

TEST(LeakJudge, SaysWhichTypeGrowsAndNotWhichWarmedUp) {
  for (const auto type : {MemoryType::anon, MemoryType::shmem, MemoryType::kernel, MemoryType::swap}) {
    LeakNode node;
    node.start("app", [type](double age, TargetSample& sample) {
      auto& use = *sample.memory;
      use.anon += mebibytes(std::min(age, 120.0) * 10);
      use.cache = mebibytes(age);
      *std::array{&use.anon, &use.shmem, &*use.kernel, &*use.swap}[static_cast<int>(type)] += mebibytes(age / 10);
    });
    node.run(2 * kHour);
    EXPECT_EQ(node.memory["app"].last().state, State::leaking);
    EXPECT_EQ(node.memory["app"].last().growing_type, type) << name_of(type);
  }
}

TEST(LeakJudge, GrowingCacheIsNoLeakButAHeapThatDisplacesItIs) {
  LeakNode node;
  node.start("logger", [](double age, TargetSample& sample) { sample.memory->cache = mebibytes(age / 2); });
  node.start("displacer", [](double age, TargetSample& sample) {
    sample.memory->anon += mebibytes(age / 20);
    sample.memory->cache = kGiB - sample.memory->held();
  });
  node.run(3 * kHour);
  EXPECT_EQ(node.memory["logger"].until(State::suspect), kNever);
  EXPECT_EQ(node.memory["logger"].last().shape, Shape::cache);
  EXPECT_EQ(node.memory["displacer"].last().state, State::leaking);
}

TEST(LeakJudge, ThreadsKeptAfterABurstAreAPlateau) {
  LeakNode node;
  node.start("daemon", [](double age, TargetSample& sample) {
    const auto extra = static_cast<std::uint64_t>(std::clamp((age - kHour) * 4, 0.0, 400.0));
    sample.tasks->threads += extra;
    sample.memory->anon += extra * 200 * kKiB;
  });
  node.start("earlier", [](double, TargetSample& sample) { sample.tasks = {.threads = 408, .idle = 400}; });
  node.run(3 * kHour);
  for (const auto* log : {&node.threads["daemon"], &node.threads["earlier"], &node.memory["daemon"]}) {
    EXPECT_EQ(log->alarms(), 0);
    EXPECT_EQ(log->last().shape, Shape::plateau);
  }
  EXPECT_EQ(node.threads["daemon"].last().plateau_rise, 400);
  EXPECT_NEAR(*node.memory["daemon"].last().plateau_rise, 400 * 200 * kKiB, kMiB);
  EXPECT_FALSE(node.processes.contains("earlier")) << "nothing counted its processes";
}

TEST(LeakJudge, ThreadsAndZombiesThatPileUpLeakTowardsThePidLimit) {
  LeakNode node;
  node.start("threads", [](double age, TargetSample& sample) { sample.tasks->threads += static_cast<int>(age / 10); });
  node.start("zombies", [](double age, TargetSample& sample) { sample.tasks->zombies = static_cast<int>(age / 10); });
  node.run(kHour);
  for (const auto* log : {&node.threads["threads"], &node.processes["zombies"]}) {
    EXPECT_LE(log->until(State::leaking), 30 * kMinute);
    EXPECT_EQ(log->last().exhaustion->bound, Bound::pids);
    EXPECT_NEAR(log->last().exhaustion->left.count(), (4096 - 368) * 10, 1000);
  }
  for (const auto* log : {&node.processes["threads"], &node.threads["zombies"], &node.memory["threads"]}) {
    EXPECT_EQ(log->last().state, State::stable);
  }
}

TEST(LeakJudge, KillsWithinSecondsOfEachStartAreACrashLoop) {
  LeakNode node;
  node.run(kMinute);
  for (std::uint64_t kills = 0; kills < 5; ++kills) {
    node.start("app", [kills](double, TargetSample& sample) {
      sample.memory.reset();
      sample.oom_kills = kills;
    });
    node.run(10);
    EXPECT_EQ(node.memory["app"].last().shape == Shape::crash_loop, kills >= 3) << kills;
    node.stop("app");
    node.run(5 * kMinute);
  }
  const double recovered = node.now;
  node.start("app", [](double, TargetSample& sample) { sample.oom_kills = 5; });
  node.run(kHour);
  EXPECT_EQ(node.memory["app"].alarms(), 1);
  EXPECT_LE(node.memory["app"].until(State::stable, recovered), 20 * kMinute);
}

TEST(LeakJudge, OldKillsAndOneKillOfManyProcessesAreNoLoop) {
  LeakNode node;
  node.start("app", [](double age, TargetSample& sample) {
    sample.oom_kills = age < kHour ? 40 : age < 2 * kHour ? 50 : 60;
  });
  node.run(3 * kHour);
  EXPECT_EQ(node.memory["app"].alarms(), 0);
}

TEST(LeakJudge, AnAlarmOutlastsTheKillThatTheLeakCauses) {
  LeakNode node;
  node.start("app", leaks_at_reloads);
  node.run(kHour);
  node.start("app", [](double age, TargetSample& sample) {
    leaks_at_reloads(age, sample);
    sample.oom_kills = 1;
  });
  node.run(kHour);
  EXPECT_EQ(node.memory["app"].alarms(), 1);
  EXPECT_EQ(node.memory["app"].last().state, State::leaking);
  EXPECT_EQ(node.memory["app"].last().restarts, 1);
}

TEST(LeakJudge, TheEmptyCgroupThatAStopLeavesIsNeitherAFixNorARestart) {
  LeakNode node;
  node.start("app", [](double age, TargetSample& sample) {
    leaks_at_reloads(age, sample);
    if (age < kHour) return;
    sample.memory = MemoryUse{.kernel = kMiB};
    sample.tasks = TaskCounts{};
  });
  node.run(kHour + 20 * kMinute);
  EXPECT_EQ(node.memory["app"].until(Shape::fixed), kNever);
  node.start("app", idles);
  node.run(20 * kMinute);
  EXPECT_EQ(node.memory["app"].last().shape, Shape::fixed);
  EXPECT_EQ(node.memory["app"].last().restarts, 1);
}

TEST(LeakJudge, FollowsAWorkloadThroughEveryKindOfReplacement) {
  struct Replacement {
    const char* name;
    double overlap;  ///< Negative for a time with neither.
  };
  for (const auto& [name, overlap] :
       {Replacement{"web-a", 0}, {"web-b", 0}, {"web-b", -kHour}, {"web-b", 2 * kMinute}}) {
    for (const bool mended : {true, false}) {
      SCOPED_TRACE(::testing::Message() << name << ", overlap " << overlap << ", mended " << mended);
      LeakNode node;
      node.start("web-a", leaks_at_reloads);
      node.start("other-a", idles);
      node.run(kHour);
      if (overlap <= 0) node.stop("web-a");
      node.run(-overlap);
      const double started = node.now;
      node.start(name, mended ? idles : leaks_at_reloads);
      node.run(overlap);
      if (overlap > 0) node.stop("web-a");
      node.run(30 * kMinute);

      const auto& log = node.memory[name];
      EXPECT_LE(mended ? log.until(Shape::fixed, started) : log.until(State::leaking, started), 18 * kMinute);
      EXPECT_EQ(log.last().state, mended ? State::stable : State::leaking);
      EXPECT_EQ(log.last().restarts, 1);
      EXPECT_EQ(node.chart(name).front().time, WallTime{});
      EXPECT_EQ(node.memory["other-a"].last().shape, Shape::flat);
    }
  }
}

TEST(LeakJudge, ReplicasAreJudgedApartAndScalingDownFixesNothing) {
  LeakNode node;
  node.start("web-a", leaks_at_reloads);
  node.start("web-b", idles);
  node.run(40 * kMinute);
  EXPECT_EQ(node.memory["web-a"].last().state, State::leaking);
  node.stop("web-a");
  node.run(kHour);
  EXPECT_EQ(node.memory["web-b"].until(State::suspect), kNever);
  EXPECT_EQ(node.memory["web-b"].last().shape, Shape::flat);
}

TEST(LeakJudge, EachOldReplicaHasOneSuccessor) {
  LeakNode node;
  for (const auto* name : {"web-a", "web-b"}) node.start(name, leaks_at_reloads);
  node.run(kHour);
  for (const auto* name : {"web-c", "web-d"}) node.start(name, idles);
  node.run(kMinute);
  for (const auto* name : {"web-a", "web-b"}) node.stop(name);
  node.run(30 * kMinute);
  for (const auto* name : {"web-c", "web-d"}) {
    EXPECT_EQ(node.memory[name].last().shape, Shape::fixed);
    EXPECT_EQ(node.memory[name].last().restarts, 1);
  }
}

TEST(LeakJudge, MeetsItsTimesWhenATargetIsReadOnceAMinute) {
  LeakNode node;
  node.start("app", [](double age, TargetSample& sample) {
    leaks_at_reloads(age - kHour, sample);
    if (std::fmod(age, kMinute) == 0) return;
    sample.memory.reset();
    sample.tasks.reset();
  });
  node.run(2 * kHour);
  EXPECT_LE(node.memory["app"].until(State::suspect, kHour), 10 * kMinute);
  EXPECT_LE(node.memory["app"].until(State::leaking, kHour), 15 * kMinute);
  EXPECT_EQ(node.threads["app"].last().state, State::stable);
}

TEST(LeakJudge, IgnoresTargetsByNameOrWorkload) {
  LeakNode node({.ignore = {"ci/*", "redis"}});
  for (const auto* name : {"ci/job/main", "redis-0", "redisproxy-0"}) node.start(name, leaks_at_reloads);
  node.run(kMinute);
  ASSERT_EQ(node.memory.size(), 1);
  EXPECT_TRUE(node.memory.contains("redisproxy-0"));
  EXPECT_TRUE(node.chart("redis-0").empty());
}

TEST(LeakJudge, TheFirstPatternThatMatchesGivesAWorkloadItsSettings) {
  LeakNode node(
      {.workloads = {{"cache-1", {}}, {"cache", {.expected_size = 8 * kGiB}}, {"j?m", {.warm_up = Seconds{kHour}}}}});
  for (const auto* name : {"cache-0", "cache-1", "jvm-0", "web-0"}) node.start(name, leaks_at_reloads);
  node.run(70 * kMinute);
  EXPECT_EQ(node.memory["cache-0"].until(State::suspect), kNever);
  EXPECT_NEAR(node.memory["jvm-0"].until(State::leaking), kHour, 5 * kMinute);
  for (const auto* name : {"cache-1", "web-0"}) EXPECT_LE(node.memory[name].until(State::leaking), 30 * kMinute);
}

TEST(LeakJudge, NewSettingsApplyToStandingVerdicts) {
  LeakNode node;
  for (const auto* name : {"cache-0", "jvm-0", "strict-0", "web-0"}) node.start(name, leaks_at_reloads);
  node.run(40 * kMinute);
  node.judge.change_settings({.workloads = {{"cache", {.expected_size = 8 * kGiB}},
                                            {"jvm", {.warm_up = Seconds{2 * kHour}}},
                                            {"strict", {.min_growth_bytes = kMiB}}}});
  node.run(kMinute);
  EXPECT_EQ(node.memory["cache-0"].last().state, State::stable);
  EXPECT_EQ(node.memory["jvm-0"].last().state, State::suspect);
  for (const auto* name : {"strict-0", "web-0"}) {
    EXPECT_EQ(node.memory[name].last().state, State::leaking);
    EXPECT_EQ(node.memory[name].alarms(), 1);
  }
}

TEST(LeakJudge, RemembersABoundedNumberOfEndedTargetsAndNoBriefOnes) {
  LeakNode node;
  node.start("leaker", leaks_at_reloads);
  node.run(kHour, kMinute);
  node.stop("leaker");
  node.start("brief", idles);
  node.run(5 * kMinute);
  node.stop("brief");
  node.run(10);
  EXPECT_TRUE(node.chart("brief").empty());

  const auto each_job = [](const auto& act) {
    for (std::size_t i = 0; i < 2 * analysis::LeakJudge::kMostEnded; ++i) act("job" + std::to_string(i));
  };
  each_job([&](const std::string& name) { node.start(name, idles); });
  node.run(20 * kMinute, 5 * kMinute);
  each_job([&](const std::string& name) { node.stop(name); });
  node.run(10);
  std::size_t remembered = 0;
  each_job([&](const std::string& name) { remembered += node.chart(name).empty() ? 0 : 1; });
  EXPECT_EQ(remembered, analysis::LeakJudge::kMostEnded - 1);
  EXPECT_FALSE(node.chart("leaker").empty());
  node.run(15 * kDay, kDay);
  EXPECT_TRUE(node.chart("leaker").empty());
}

}  // namespace
}  // namespace memscout::testing
