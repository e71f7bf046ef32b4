#include "agent/analysis/deaths/death_log.h"

#include <gtest/gtest.h>

namespace memscout::analysis {
namespace {

PostMortem kill_of(CgroupId cgroup, int pid, double at_seconds) {
  return {.kill = {.target = {.name = "app", .id = cgroup},
                   .time = WallTime(Seconds(at_seconds)),
                   .victim = OomVictim{.pid = pid}}};
}

TEST(DeathLog, CountsAcrossRestartsAndOutlivesTheTarget) {
  DeathLog log(Seconds(900));
  log.record(Time{}, kill_of(1, 10, 0));
  log.record(Time{}, kill_of(2, 11, 30));
  std::vector<TargetSample> live{{.identity = {.name = "app", .id = 3}}, {.identity = {.name = "other"}}};
  log.count(Time(Seconds(5000)), live, true);
  EXPECT_EQ(live[0].oom_kills, 2);
  EXPECT_EQ(live[1].oom_kills, 0);
  log.count(Time(Seconds(5900)), {}, true);
  ASSERT_NE(log.find("app"), nullptr);
  log.count(Time(Seconds(5901)), {}, true);
  EXPECT_EQ(log.find("app"), nullptr);
}

TEST(DeathLog, KillsInQuickSuccessionCountEachProcessOnceAndKeepTheFirstVictim) {
  DeathLog log(Seconds(900));
  EXPECT_TRUE(log.record(Time{}, kill_of(1, 10, 100)));
  for (const int pid : {11, 11, 10, 12}) EXPECT_FALSE(log.record(Time{}, kill_of(1, pid, 100.1)));
  EXPECT_EQ(log.find("app")->kills, 3);
  EXPECT_EQ(log.find("app")->kill.victim->pid, 10);
}

TEST(DeathLog, AKillOfAWholeGroupIsOneKill) {
  DeathLog log(Seconds(900));
  for (const double time : {100, 200}) {
    for (int pid = 10; pid < 19; ++pid) {
      auto death = kill_of(1, pid, time);
      death.kill.whole_group = true;
      log.record(Time{}, death);
    }
  }
  EXPECT_EQ(log.find("app")->kills, 2);
}

TEST(DeathLog, WithoutTracingATargetThatHasNoCounterHasNoCount) {
  std::vector<TargetSample> live{{.identity = {.name = "app"}, .oom_kills = 0}, {.identity = {.name = "other"}}};
  DeathLog(Seconds(900)).count(Time{}, live, false);
  EXPECT_EQ(live[0].oom_kills, 0);
  EXPECT_FALSE(live[1].oom_kills);
}

TEST(DeathLog, IsBounded) {
  DeathLog log(Seconds(900));
  for (int i = 0; i < 1100; ++i)
    log.record(Time(Seconds(i)), {.kill = {.target = {.name = std::to_string(i)}, .time = WallTime(Seconds(9))}});
  EXPECT_EQ(log.all().size(), DeathLog::kMostEntries);
  EXPECT_NE(log.find("1099"), nullptr);
}

}  // namespace
}  // namespace memscout::analysis
