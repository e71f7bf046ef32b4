// What the judge keeps, how large that gets, and what becomes of it when the agent restarts.

#include <gtest/gtest.h>

#include "agent/history/state_file.h"
#include "tests/analysis/leak_node.h"
#include "tests/support/file_tree.h"

namespace memscout::testing {
namespace {

void restart_agent(LeakNode& node, double downtime) {
  const auto saved = node.judge.serialise();
  node.judge = analysis::LeakJudge();
  ASSERT_TRUE(node.judge.restore(saved));
  EXPECT_EQ(node.judge.serialise(), saved);
  node.now += downtime;
}

/// What the stored files hold: a leak, a fixed leak, and a leak whose pod is gone.
void run_fixture_scene(LeakNode& node) {
  for (const auto* name : {"leaking", "mended", "gone-a"}) node.start(name, leaks_at_reloads);
  node.run(40 * kMinute);
  node.start("mended", idles);
  node.stop("gone-a");
  node.run(20 * kMinute);
}

void expect_fixture_scene_goes_on(LeakNode& node) {
  const double resumed = node.now;
  node.start("gone-b", idles);
  node.run(15 * kMinute);
  const auto& leaking = node.memory["leaking"].at(resumed);
  EXPECT_EQ(leaking.state, State::leaking);
  EXPECT_EQ(leaking.shape, Shape::staircase);
  EXPECT_LT(leaking.since, Time{Seconds{30 * kMinute}});
  EXPECT_EQ(leaking.growing_type, MemoryType::anon);
  EXPECT_EQ(node.memory["leaking"].until(State::stable, resumed), kNever);
  EXPECT_EQ(node.memory["mended"].at(resumed).shape, Shape::fixed);
  EXPECT_EQ(node.memory["gone-b"].last().shape, Shape::fixed);
}

TEST(LeakState, VerdictsSurviveARestartOfTheAgent) {
  for (const double downtime : {0.0, 5 * kMinute, 6 * kHour}) {
    SCOPED_TRACE(downtime);
    LeakNode node;
    run_fixture_scene(node);
    restart_agent(node, downtime);
    expect_fixture_scene_goes_on(node);
  }
}

/// Runs a leak under `before`, restarts the agent, and gives the first verdict on `after`.
State state_after_upgrade(const TargetIdentity& before, const TargetIdentity& after) {
  analysis::LeakJudge judge;
  const auto pass = [&judge](const TargetIdentity& identity, double now) {
    std::array samples{TargetSample{.identity = identity, .memory = MemoryUse{.anon = 100 * kMiB}}};
    leaks_at_reloads(now, samples[0]);
    return judge.judge(Time{Seconds{now}}, samples).at(0).verdicts.at(Resource::memory).state;
  };
  constexpr int kPasses = 240;
  for (int count = 0; count < kPasses; ++count) pass(before, 10.0 * count);
  EXPECT_TRUE(judge.restore(judge.serialise()));
  return pass(after, 10.0 * kPasses);
}

TEST(LeakState, HistoryFollowsAWorkloadWhoseNameAReleaseHasMended) {
  const TargetIdentity stored{.name = "db/redis-6379-x2k9p/redis", .workload = "db/redis/redis", .id = 1};
  EXPECT_EQ(
      state_after_upgrade(stored, {.name = "db/redis-6379-b7wqz/redis", .workload = "db/redis-6379/redis", .id = 2}),
      State::suspect);
  EXPECT_EQ(
      state_after_upgrade(stored, {.name = "db/redis-6380-b7wqz/redis", .workload = "db/redis-6380/redis", .id = 2}),
      State::learning);
}

TEST(LeakState, HistoryFollowsAContainerThatWentByItsPath) {
  EXPECT_EQ(state_after_upgrade({.name = "/docker/abc", .workload = "/docker/abc", .cgroup = "/docker/abc", .id = 1},
                                {.name = "web", .workload = "web", .cgroup = "/docker/abc", .id = 1}),
            State::leaking);
}

TEST(LeakState, TheStoredFileOfEachFormatStillOpens) {
  for (const std::string name : {"state-format-1.bin", "state-format-2.bin"}) {
    SCOPED_TRACE(name);
    const FileTree folder;
    std::filesystem::copy(MEMSCOUT_TESTS_DIR "/history/" + name, folder / "state");
    const auto loaded = history::StateFile::open(folder.root())->load();
    ASSERT_FALSE(loaded.warning) << *loaded.warning;
    LeakNode node;
    run_fixture_scene(node);
    node.judge = analysis::LeakJudge();
    ASSERT_TRUE(node.judge.restore(loaded.sections.at("leaks")));
    expect_fixture_scene_goes_on(node);
  }
}

TEST(LeakState, ARebootAndAClockThatWentBackMakeNoVerdict) {
  const auto warms_up = [](double age, TargetSample& sample) {
    sample.memory->anon += mebibytes(std::min(age, 900.0));
  };
  for (const double downtime : {10 * kMinute, 400 * kDay, -2 * kHour}) {
    LeakNode node;
    node.start("app", warms_up);
    node.run(3 * kHour);
    restart_agent(node, downtime);
    node.start("app", warms_up);
    node.run(kHour);
    EXPECT_EQ(node.memory["app"].alarms(), 0) << downtime;
    EXPECT_EQ(node.chart("app").back().time, WallTime{Seconds{node.now - 10}}) << downtime;
  }
}

TEST(LeakState, WhatCannotBeRestoredChangesNothing) {
  LeakNode node;
  run_fixture_scene(node);
  const auto saved = node.judge.serialise();
  EXPECT_FALSE(node.judge.restore(saved.substr(0, saved.size() - 1)));
  EXPECT_EQ(node.judge.restore(saved + "x").error().message, "its leak history is damaged");
  EXPECT_EQ(node.judge.serialise(), saved);
}

TEST(LeakState, FifteenDaysFitInSixteenKiBWithoutAFalseAlarm) {
  LeakNode node;
  auto load = with_noise([](double t) { return 1 + 0.15 * daily_wave(t) + 0.2 * tooth(t, 170); }, 0.01);
  node.start("app", [&](double age, TargetSample& sample) {
    const double now = load(age) + (tooth(age, 6 * kHour) > 0.98 ? 1 : 0);
    sample.memory->anon = mebibytes(800 * now);
    sample.memory->cache = mebibytes(4000 * tooth(age, 5 * kDay));
    sample.tasks = {.threads = static_cast<std::uint64_t>(300 * now),
                    .processes = static_cast<std::uint64_t>(40 * now)};
  });
  std::size_t largest = 0;
  while (node.now < 15 * kDay) {
    node.run(7 * kHour);
    restart_agent(node, 30);
    largest = std::max(largest, node.judge.serialise().size());
  }
  EXPECT_LE(largest, 16 * kKiB);
  EXPECT_EQ(node.memory["app"].alarms() + node.threads["app"].alarms() + node.processes["app"].alarms(), 0);
  for (const auto resource : {Resource::memory, Resource::threads, Resource::processes}) {
    EXPECT_EQ(node.chart("app", resource).front().time, WallTime{}) << name_of(resource);
  }
}

TEST(LeakState, ALeakOfFourteenDaysIsOneAlarm) {
  LeakNode node;
  auto held = with_noise([](double t) { return 500 + 150 * t / kDay + 50 * daily_wave(t) + 80 * tooth(t, 170); }, 0.01);
  node.start("app", [&](double age, TargetSample& sample) { sample.memory->anon = mebibytes(held(age)); });
  for (int day = 0; day < 14; ++day) {
    node.run(kDay, kMinute);
    restart_agent(node, 10 * kMinute);
  }
  EXPECT_LE(node.memory["app"].until(State::leaking), 4 * kDay);
  EXPECT_EQ(node.memory["app"].alarms(), 1);
  EXPECT_NEAR(node.memory["app"].last().growth->per_second * kDay / kMebi, 150, 15);
}

}  // namespace
}  // namespace memscout::testing
