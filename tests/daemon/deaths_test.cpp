#include <gmock/gmock.h>

#include <csignal>

#include "tests/daemon/scripted_reporter.h"

namespace memscout::daemon {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Deaths : public ScriptedReporter {
 protected:
  void leak_for(const std::string& name, Seconds duration, State reaches) {
    start(name, leaks);
    run(duration);
    ASSERT_EQ(state_of(name), reaches);
  }
  [[nodiscard]] State state_of(const std::string& name) const {
    return worst_verdict(target(name).verdicts).second->state;
  }
};

TEST_F(Deaths, ACrashDuringALeakHasAPostMortemAndTheAlarmPassesOn) {
  leak_for("app", 40min, State::leaking);
  end("app", {.exit_code = 3});
  pass();
  EXPECT_FALSE(target("app").verdicts.at(Resource::memory).exhaustion) << "it is not running";
  EXPECT_THAT(words("app"), AllOf(HasSubstr("It is not running now"), HasSubstr("exited with code 3"),
                                  HasSubstr("then was leaking")));
  EXPECT_THAT(scrape(),
              AllOf(HasSubstr("memscout_last_leak_death_timestamp_seconds{"), Not(HasSubstr("last_oom_kill"))));
  ASSERT_EQ(events<Died>().size(), 1);

  start("app", leaks);
  run(1min);
  restart_agent();
  pass();
  EXPECT_EQ(state_of("app"), State::leaking);
  EXPECT_EQ(target("app").post_mortem->ending->exit_code, 3);
  EXPECT_EQ(target("app").sample.oom_kills, 0);
}

TEST_F(Deaths, ASuspectThatAbortsPassesTheSuspicionOn) {
  leak_for("app", 15min, State::suspect);
  end("app", {.signal = SIGABRT});
  pass();
  start("app", leaks);
  run(30s);
  EXPECT_GE(state_of("app"), State::suspect);
  EXPECT_THAT(words("app"), HasSubstr("was ended by SIGABRT"));
}

TEST_F(Deaths, ALeakOfDescriptorsThatEndsInACrashPassesOnUnderItsOwnName) {
  const auto opens = [](std::uint64_t age, TargetSample& sample) { sample.descriptors = 10 + age; };
  start("app", opens);
  run(40min);
  end("app", {.exit_code = 1});
  pass();
  start("app", opens);
  run(30s);
  EXPECT_EQ(target("app").verdicts.at(Resource::descriptors).state, State::leaking);
  EXPECT_LT(target("app").verdicts.at(Resource::memory).state, State::suspect);
  EXPECT_THAT(words("app"), HasSubstr("The verdict on descriptors then was leaking"));
}

TEST_F(Deaths, ARolloutIsToldButNotPutDownToTheLeak) {
  for (const auto& ending : {Ending{.signal = SIGKILL}, Ending{.exit_code = 143}}) {
    const auto name = fmt::format("app{}", ending.signal.value_or(0));
    leak_for(name, 40min, State::leaking);
    end(name, ending);
    pass();
    start(name, idles);
    pass();
    EXPECT_FALSE(target(name).post_mortem->ran_out);
    EXPECT_EQ(state_of(name), State::suspect);
    run(61min);
    EXPECT_FALSE(target(name).post_mortem);
  }
}

TEST_F(Deaths, AnEvictionAtTheForecastIsPutDownToTheLeakAndFollowedToTheNewPod) {
  const auto nears_eviction = [](std::uint64_t age, TargetSample& sample) {
    leaks(age, sample);
    sample.rooms = {{Bound::eviction, minus_or_zero(2400, age) * 100 * kKiB, 16 * kGiB}};
  };
  start("web-a", nears_eviction);
  run(40min);
  end("web-a", {.signal = SIGKILL});
  pass();
  EXPECT_THAT(words("web-a"), HasSubstr("until the kubelet's eviction threshold"));
  pass();
  start("web-b", leaks);
  pass();
  EXPECT_EQ(state_of("web-b"), State::leaking);
  EXPECT_TRUE(target("web-a").verdicts.empty());
}

TEST_F(Deaths, AHealthyTargetsRestartsAreToldWithoutAPostMortem) {
  for (const int code : {0, 2}) {
    start("app", idles);
    run(15min);
    end("app", {.exit_code = code});
    pass();
  }
  start("app", idles);
  pass();
  EXPECT_FALSE(target("app").post_mortem);
  EXPECT_THAT(words("app"),
              HasSubstr("Recent restarts: its main process exited with code 2 19 s ago, and exited with code 0"));
}

TEST_F(Deaths, ACrashWithoutALeakGetsNoAllClear) {
  for (const int code : {3, 0}) {
    start("app", idles);
    run(15min);
    end("app", {.exit_code = code});
    pass();
    start("app", idles);
    run(20min);
    EXPECT_THAT(words("app"), HasSubstr(code == 0 ? "Nothing needs doing" : "cannot see its cause"));
  }
}

TEST_F(Deaths, HealthChecksAndOrphansAreNotTheMainProcess) {
  leak_for("app", 40min, State::leaking);
  const auto id = running_.at("app").identity.id;
  exits_ = {{.cgroup = id, .lived = 1s, .ending = {.time = now_.wall + 1s, .exit_code = 1}}};
  pass();
  EXPECT_TRUE(target("app").endings.empty());
  end("app", {.signal = SIGSEGV});
  exits_.push_back({.cgroup = id, .lived = 30min, .ending = {.time = now_.wall + 2s, .signal = SIGTERM}});
  pass();
  EXPECT_EQ(target("app").post_mortem->ending->signal, SIGSEGV);
}

TEST_F(Deaths, ARestartInTheSameCgroupIsSeenAndOneLevelDownToo) {
  leak_for("app", 40min, State::leaking);
  auto& app = running_.at("app");
  exits_ = {{.cgroup = 999,
             .parent_cgroup = app.identity.id,
             .lived = 40min,
             .ending = {.time = now_.wall + 1s, .exit_code = 3}}};
  app.started = now_.time;
  pass();
  EXPECT_TRUE(target("app").post_mortem->ran_out);
}

TEST_F(Deaths, AnEndThatTakesTwoPassesIsOneDeath) {
  leak_for("app", 40min, State::leaking);
  auto& app = running_.at("app");
  const auto id = app.identity.id;
  exits_ = {{.cgroup = id, .lived = 40min, .ending = {.time = now_.wall + 9s, .signal = SIGKILL}}};
  app.script = [](std::uint64_t, TargetSample& sample) { sample.memory->anon = kMiB; };
  pass();
  exits_ = {{.cgroup = id, .lived = 30min, .ending = {.time = now_.wall + 1s, .signal = SIGTERM}}};  // an orphan
  running_.erase("app");
  pass();
  EXPECT_EQ(events<Died>().size(), 1);
  EXPECT_EQ(target("app").endings.size(), 1);
  EXPECT_EQ(target("app").post_mortem->ending->signal, SIGKILL);
}

TEST_F(Deaths, AnEvictionHasItsPostMortemThoughTheMemoryWentBeforeTheExit) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    leaks(age, sample);
    sample.rooms = {{Bound::eviction, minus_or_zero(2400, age) * 100 * kKiB, kGiB}};
  });
  run(40min);
  running_.at("app").script = [](std::uint64_t, TargetSample& sample) { sample.memory->anon = 20 * kMiB; };
  pass();
  ASSERT_FALSE(target("app").verdicts.at(Resource::memory).growth);
  end("app", {.signal = SIGKILL});
  pass();
  ASSERT_TRUE(target("app").post_mortem);
  EXPECT_TRUE(target("app").post_mortem->ran_out);
  EXPECT_GT(target("app").post_mortem->memory->anon, 300 * kMiB);
}

TEST_F(Deaths, AnOomKillOfTheMainProcessIsOneDeath) {
  leak_for("app", 40min, State::leaking);
  oom_kill(running_.at("app").identity);
  end("app", {.signal = SIGKILL});
  pass();
  EXPECT_TRUE(target("app").post_mortem->oom_killed);
  EXPECT_EQ(target("app").post_mortem->ending->signal, SIGKILL);
  EXPECT_EQ(events<Died>().size(), 1);
}

TEST_F(Deaths, AJobsRetriesAreOneLoopFlaggedAtTheThirdKill) {
  enum class Life { unseen, seen, cgroup_lingers };
  pass();
  for (const auto life : {Life::unseen, Life::seen, Life::cgroup_lingers}) {
    const auto job = fmt::format("job{}", static_cast<int>(life));
    for (std::uint64_t kills = 1; kills <= 20; ++kills) {
      const auto name = fmt::format("{}-{}", job, kills);
      SCOPED_TRACE(name);
      start(name, [](std::uint64_t age, TargetSample& sample) {
        sample.memory->anon = age * 10 * kMiB;
        sample.rooms = {{Bound::container, 320 * kMiB - sample.memory->anon, 320 * kMiB}};
      });
      if (life != Life::unseen) run(30s);
      oom_kill(running_.at(name).identity);
      running_.at(name).script = [](std::uint64_t, TargetSample& sample) {
        sample = {.identity = sample.identity, .memory = MemoryUse(), .tasks = TaskCounts()};
      };
      if (life != Life::cgroup_lingers) running_.erase(name);
      run(20s);
      const auto* verdict = verdict_on(target(name).verdicts, Resource::memory);
      EXPECT_EQ(verdict != nullptr && verdict->shape == Shape::crash_loop, kills >= 3);
      EXPECT_EQ(target(name).sample.oom_kills, kills);
      EXPECT_EQ(std::ranges::count_if(report_->targets,
                                      [&](const auto& each) { return each.sample.identity.workload == job; }),
                1);
    }
  }
}

TEST_F(Deaths, ReplicasThatAreEachKilledOnceAreNoLoop) {
  const auto replicas = {"web-a", "web-b", "web-c"};
  for (const auto* name : replicas) start(name, idles);
  run(20min);
  for (const auto* name : replicas) {
    oom_kill(running_.at(name).identity);
    end(name, {.signal = SIGKILL});
    pass();
  }
  for (const auto* name : replicas) start(name, idles);
  pass();
  for (const auto* name : replicas) {
    EXPECT_LT(state_of(name), State::suspect) << name;
    EXPECT_EQ(target(name).sample.oom_kills, 1) << name;
  }
}

}  // namespace
}  // namespace memscout::daemon
