#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "agent/probes/estimator.h"
#include "agent/probes/ration.h"

namespace memscout::probes {
namespace {

constexpr HookCost kCost{.per_event = Seconds(150e-9), .storm_slowdown = 0.2};

/// How much has happened by a time, in seconds.
using Load = std::function<double(double)>;

/// Runs the ration and the estimator over a load of user faults, each of which allocates one page, beside faults in
/// system calls and pages of cache.
HotEstimator estimate(const Load& user, const Load& system, const Load& cache, int seconds, std::uint32_t seed) {
  Ration ration(kCost, SteadyTime{}, seed);
  HotEstimator estimator;
  estimator.advance(0);
  Counts seen{};
  for (int pass = 10; pass <= seconds; pass += 10) {
    const double from = ration.opens().time_since_epoch().count();
    const double until = from + ration.length().count();
    const auto within = [&](const Load& load) { return static_cast<std::uint64_t>(load(until) - load(from)); };
    seen[COUNT_USER_FAULTS] += within(user);
    seen[COUNT_ALLOCATIONS] = seen[COUNT_LOCAL_PAGES] += within(user) + within(system) + within(cache);

    const auto before = estimator;
    estimator.advance(static_cast<std::uint64_t>(user(pass) + system(pass)));
    estimator.settle(seen, within(user) + within(system), 1 / ration.duty());
    EXPECT_GE(estimator.user_faults(), before.user_faults());
    EXPECT_GE(estimator.local_pages(), before.local_pages());
    ration.plan_next(SteadyTime(Seconds(until)));
  }
  return estimator;
}

Load steadily(double per_second) {
  return [=](double time) { return per_second * time; };
}

TEST(Rationing, ScalesASteadyMixOfFaultsAndCache) {
  const auto totals = estimate(steadily(3000), steadily(1000), steadily(6000), 60, 1);
  EXPECT_NEAR(static_cast<double>(totals.user_faults()), 3000 * 60, 3000);
  EXPECT_NEAR(static_cast<double>(totals.local_pages()), 10'000 * 60, 10'000);
  EXPECT_EQ(totals.remote_pages(), 0);
}

TEST(Rationing, IsNotFooledByBurstsInStepWithItsSlots) {
  const Load bursts = [](double time) {
    return 50'000 * (std::floor(time / 10) + std::min(std::fmod(time, 10) / 2, 1.0));
  };
  for (std::uint32_t seed = 1; seed <= 20; ++seed) {
    const auto totals = estimate(bursts, steadily(0), steadily(0), 600, seed * 7919);
    EXPECT_NEAR(static_cast<double>(totals.user_faults()), bursts(600), bursts(600) / 100) << seed;
    EXPECT_NEAR(static_cast<double>(totals.local_pages()), bursts(600), bursts(600) / 100) << seed;
  }
}

TEST(Rationing, KnowsNothingOfATargetThatNoWindowSawAtWork) {
  EXPECT_FALSE(estimate(steadily(0), steadily(0), steadily(0), 60, 1).has_evidence());
}

TEST(Rationing, KeepsAStormWithinItsBudgetAndAttachesOnceASlot) {
  Ration ration(kCost, SteadyTime{}, 1);
  EXPECT_DOUBLE_EQ(ration.duty() * kCost.storm_slowdown, Ration::kSlowdownBudget);
  ration.adapt(100);
  EXPECT_EQ(ration.duty(), Ration::kMostDuty);
  int attaches = 0;
  for (; ration.opens() < SteadyTime(Seconds(600)); ration.plan_next(ration.opens() + ration.length())) ++attaches;
  EXPECT_EQ(attaches, 60);
}

}  // namespace
}  // namespace memscout::probes
