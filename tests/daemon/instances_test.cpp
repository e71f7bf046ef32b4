// Restarts, children and limits are facts, and a verdict goes by them.

#include <gmock/gmock.h>

#include <random>

#include "tests/daemon/scripted_reporter.h"

namespace memscout::daemon {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Not;

class Instances : public ScriptedReporter {
 protected:
  static ProcessSample process(int pid, const char* command, Bytes anon, bool is_worker = false) {
    return {{pid, Seconds(pid)}, command, anon, is_worker};
  }

  /// The first is the main one.
  static void runs(TargetSample& sample, std::vector<ProcessSample> processes) {
    ProcessTable table{.main = processes.front(), .count = static_cast<std::uint32_t>(processes.size())};
    for (const auto& each : processes) {
      table.anon += each.anon;
      table.roll += static_cast<std::uint64_t>(each.id.pid);
    }
    table.large = std::move(processes);
    sample.memory->anon = table.anon;
    sample.processes = std::move(table);
  }

  void child_ends(const std::string& name, int pid, Ending ending) {
    ending.time = now_.wall;
    exits_.push_back({.cgroup = running_.at(name).identity.id, .ending = ending, .pid = pid, .is_child = true});
  }

  [[nodiscard]] const Verdict& memory(const std::string& name) const {
    return target(name).verdicts.at(Resource::memory);
  }
};

/// An agent at a speedup of 20 sees an exit of 3 s over six passes.
TEST_F(Instances, FiftyRestartsWithSlowExitsAreEachJudgedRightly) {
  constexpr int kRestarts = 50;
  std::mt19937 random(21);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure can be repeated
  int pid = 100;
  Bytes held = 0;
  Bytes gains = 0;
  start("app",
        [&](std::uint64_t /*age*/, TargetSample& sample) { runs(sample, {process(pid, "app", held += gains)}); });
  bool has_leaked = false;
  for (int instance = 0; instance <= kRestarts; ++instance) {
    const bool does_leak = instance == 0 || random() % 3 != 0;
    ++pid;
    held = 20 * kMiB;
    gains = does_leak ? (200 + random() % 200) * kKiB : 0;
    run(Seconds(2400 + random() % 600));
    EXPECT_EQ(memory("app").state, does_leak ? State::leaking : State::stable) << instance << ": " << words("app");
    EXPECT_EQ(memory("app").restarts, instance);
    if (has_leaked && !does_leak) {
      EXPECT_EQ(memory("app").shape, Shape::fixed) << instance;
    }
    has_leaked = does_leak;

    gains = 0;
    const Bytes at_the_end = held;
    const auto passes = random() % 7;
    for (auto left = passes; left > 0; --left) {
      held = at_the_end * left / (passes + 1);
      pass();
    }
  }
}

TEST_F(Instances, ALeakingChildIsALeakThroughItsKillsAndIsNamed) {
  int child = 200;
  Bytes leaked = 0;
  start("app", [&](std::uint64_t /*age*/, TargetSample& sample) {
    sample.limit = 220 * kMiB;
    runs(sample, {process(1, "supervisor", 30 * kMiB), process(2, "worker", 60 * kMiB),
                  process(child, "encoder", 4 * kMiB + (leaked += 512 * kKiB))});
  });
  for (int kill = 0; kill < 4; ++kill) {
    while (leaked < 120 * kMiB) {
      pass();
      if (kill == 0) continue;
      ASSERT_EQ(memory("app").state, State::leaking) << kill << ": " << words("app");
      ASSERT_THAT(words("app"), Not(HasSubstr("Raise the limit")));
    }
    EXPECT_THAT(words("app"), HasSubstr(fmt::format("The growth is in its process encoder (pid {}).", child)));
    oom_kill(running_.at("app").identity);
    child_ends("app", child++, {.signal = SIGKILL});
    leaked = 0;
  }
}

TEST_F(Instances, WorkersThatAreRecycledAreLevel) {
  constexpr std::uint64_t kWorkers = 4, kLife = 1800;
  start("app", [&](std::uint64_t age, TargetSample& sample) {
    std::vector processes{process(1, "server", 30 * kMiB)};
    for (std::uint64_t slot = 0; slot < kWorkers; ++slot) {
      const auto time = age + slot * kLife / kWorkers;
      const auto pid = static_cast<int>(100 + time / kLife * kWorkers + slot);
      processes.push_back(process(pid, "server", 5 * kMiB + time % kLife * 20 * kKiB, /*is_worker=*/true));
      if (time % kLife == 0) child_ends("app", pid - static_cast<int>(kWorkers), {.exit_code = 0});
    }
    runs(sample, std::move(processes));
  });
  run(1h);
  for (int minute = 0; minute < 120; ++minute) {
    run(1min);
    ASSERT_THAT(words("app"), HasSubstr("Nothing needs doing")) << minute;
  }
}

TEST_F(Instances, KillsAfterALimitWasLoweredAreNoLeak) {
  Bytes limit = 200 * kMiB;
  int pid = 100;
  start("app", [&](std::uint64_t /*age*/, TargetSample& sample) {
    sample.limit = limit;
    runs(sample, {process(pid, "app", 30 * kMiB)});
  });
  run(40min);
  limit = 64 * kMiB;
  for (int kill = 0; kill < 6; ++kill, ++pid) {
    run(2min);
    oom_kill(running_.at("app").identity, {.limit = limit});
  }
  pass();
  EXPECT_LT(memory("app").state, State::suspect);
  EXPECT_THAT(words("app"), HasSubstr("Its limit was lowered from 200 MiB to 64 MiB"));
  EXPECT_THAT(words("app"), HasSubstr("Put the limit back to 200 MiB"));
  ASSERT_EQ(events<LimitChanged>().size(), 1);
}

TEST_F(Instances, ATaskOfAnotherJobInheritsNoLeak) {
  const auto start_task = [this](const std::string& name, const char* command, Bytes per_second) {
    start(name, [=](std::uint64_t age, TargetSample& sample) {
      sample.identity.workload = "nomad/server";
      runs(sample, {process(static_cast<int>(per_second), command, 30 * kMiB + age * per_second)});
    });
  };
  start_task("nomad/a/server", "billing", 100 * kKiB);
  run(1h);
  end("nomad/a/server", {.exit_code = 0});
  start_task("nomad/b/server", "nginx", 0);
  for (int minute = 0; minute < 30; ++minute) {
    run(1min);
    ASSERT_LT(memory("nomad/b/server").state, State::suspect) << minute;
  }
  EXPECT_EQ(memory("nomad/b/server").shape, Shape::flat);
}

TEST_F(Instances, APodWithAnotherNumberInheritsNoLeak) {
  const auto start_pod = [this](const std::string& name, Script script) {
    start(name, std::move(script));
    running_.at(name).identity.workload = "edge/proxy/main";
  };
  start_pod("edge/proxy-80/main", leaks);
  run(1h);
  end("edge/proxy-80/main", {.exit_code = 0});
  start_pod("edge/proxy-443/main", idles);
  run(5min);
  EXPECT_LT(memory("edge/proxy-443/main").state, State::suspect);
  EXPECT_EQ(memory("edge/proxy-443/main").restarts, 0);
}

}  // namespace
}  // namespace memscout::daemon
