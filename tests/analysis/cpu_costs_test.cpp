// `fault_storm`, `thread_churn`, `oversized_pool` and `compaction_stalls`.

#include <gmock/gmock.h>

#include "tests/analysis/judged_target.h"

namespace memscout::analysis {
namespace {

using namespace std::chrono_literals;

/// What a target does in a second. Times are in CPUs, and those of its own are of one long-lived process.
struct CpuLoad {
  double user = 0;
  double kernel = 0;
  double children_user = 0;
  double children_kernel = 0;
  std::uint64_t faults = 0;
  Bytes growth = 0;
  std::uint64_t threads = 0;
  std::uint64_t forks = 0;
  bool has_clients = false;
  std::uint32_t runnable = 0;  ///< Under a quota of two CPUs, which it always uses up.
  double compaction = 0;
};

class CpuCosts : public ::testing::Test {
 protected:
  std::string run(const CpuLoad& load, Seconds duration = 7min) {
    constexpr std::uint64_t kPass = 10;
    auto& sample = cart.target.sample;
    return cart.run(duration, [&] {
      auto& times = activity.processes.front();
      times.user += Seconds(kPass * load.user);
      times.kernel += Seconds(kPass * load.kernel);
      sample.traced.short_lived_user = children_user += Seconds(kPass * load.children_user);
      sample.traced.short_lived_kernel = children_kernel += Seconds(kPass * load.children_kernel);
      times.minor_faults += kPass * load.faults;
      activity.forks_for_clients = load.has_clients;
      activity.runnable = {load.runnable, "worker-N", "Set it."};
      quota = {2, quota.periods + 100, quota.throttled_periods + 100};
      if (load.runnable > 0) activity.quota = quota;
      sample.activity = std::make_shared<CpuActivity>(activity);
      sample.placement.cpu_time[0] =
          Seconds(kPass * (load.user + load.kernel + load.children_user + load.children_kernel));
      sample.memory->anon += kPass * load.growth;
      sample.traced.threads_by_long_lived = sample.traced.threads_by_long_lived.value_or(0) + kPass * load.threads;
      sample.traced.forks_by_long_lived = sample.traced.forks_by_long_lived.value_or(0) + kPass * load.forks;
      stalls.compaction += Seconds(kPass * load.compaction);
      sample.traced.stalls = stalls;
      sample.limit.reset();
      sample.rooms.clear();
    });
  }

  JudgedTarget cart;
  CpuActivity activity{.processes = {{.id = {412}}}, .fault_cost = 1us, .allocator_setting = "Keep it."};
  CpuQuota quota;
  StallTimes stalls;
  Seconds children_user{}, children_kernel{};
};

constexpr CpuLoad kStorm{.user = 0.1, .kernel = 0.4, .faults = 300'000};

TEST_F(CpuCosts, AStormIsADoubtUntilItHasLasted) {
  EXPECT_EQ(run(kStorm, 3min), "");
  EXPECT_THAT(cart.target.blind_spots.at(0).what, ::testing::HasSubstr("storm of page faults"));
  ASSERT_EQ(run(kStorm, 3min), "fault_storm");
  EXPECT_NEAR(cart.figures<FaultStorm>().cost_ratio, 0.6, 0.01);
  EXPECT_TRUE(cart.target.blind_spots.empty());
  EXPECT_EQ(run({.user = 0.1}, 2min), "");
}

TEST_F(CpuCosts, TheCodeThatWasNamedStaysAlsoThroughARestartOfTheAgent) {
  const BusyCodeByTarget named{{"cart", {.faulting = "render"}}};
  cart.now.busy_code = &named;
  run(kStorm);
  cart.now.busy_code = nullptr;
  cart.restart_agent();
  ASSERT_EQ(run(kStorm), "fault_storm");
  EXPECT_EQ(cart.figures<FaultStorm>().code, "render");
}

TEST_F(CpuCosts, FaultsThatAreCheapFillMemoryOrAreChildrensAreNoStorm) {
  EXPECT_EQ(run({.user = 4, .kernel = 0.4, .faults = 300'000}), "");
  EXPECT_EQ(run({.user = 0.1, .kernel = 0.9, .faults = 5'000}), "") << "its kernel time is for something else";
  EXPECT_EQ(run({.user = 0.01, .kernel = 0.02, .faults = 10'000, .growth = 30 * kMiB}), "");
  EXPECT_EQ(
      run({.user = 0.01, .kernel = 0.02, .children_user = 1, .children_kernel = 1, .faults = 10'000, .forks = 100}),
      "");
}

TEST_F(CpuCosts, ChurnNeedsMostOfItsTimeInTheKernel) {
  EXPECT_EQ(run({.user = 0.5, .kernel = 0.05, .threads = 500}), "");
  EXPECT_EQ(run({.user = 0.1, .kernel = 0.9, .threads = 20}), "") << "starting them cannot take that long";
  ASSERT_EQ(run({.user = 0.01, .kernel = 0.04, .faults = 2'000, .threads = 500}), "thread_churn");
  EXPECT_NEAR(cart.figures<ThreadChurn>().cost_ratio, 0.8, 0.01);
  EXPECT_EQ(cart.figures<ThreadChurn>().starts_per_second, 500);
}

TEST_F(CpuCosts, AServerThatForksChurnsAndAScriptDoesNot) {
  CpuLoad forking{.kernel = 0.02, .children_user = 0.02, .children_kernel = 0.08, .forks = 100};
  EXPECT_EQ(run(forking), "");
  forking.has_clients = true;
  ASSERT_EQ(run(forking), "thread_churn");
  EXPECT_TRUE(cart.figures<ThreadChurn>().of_processes);
}

TEST_F(CpuCosts, APoolIsOversizedByItsBusyThreadsAndNotByThrottling) {
  EXPECT_EQ(run({.user = 2, .runnable = 4}), "");
  ASSERT_EQ(run({.user = 2, .runnable = 32}), "oversized_pool");
  EXPECT_NEAR(cart.figures<OversizedPool>().cost_ratio, 15, 0.1);
  EXPECT_EQ(cart.figures<OversizedPool>().thread_name, "worker-N");
  EXPECT_EQ(run({.user = 2, .runnable = 2}, 3min), "");
}

TEST_F(CpuCosts, CompactionIsWeighedAgainstItsCpuTime) {
  EXPECT_EQ(run({.user = 8, .compaction = 0.1}), "");
  ASSERT_EQ(run({.user = 0.1, .kernel = 0.1, .compaction = 0.1}), "compaction_stalls");
  EXPECT_NEAR(cart.figures<CompactionStalls>().cost_ratio.value(), 0.5, 0.01);
}

}  // namespace
}  // namespace memscout::analysis
