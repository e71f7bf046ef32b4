#include "agent/daemon/fault_storms.h"

#include <gtest/gtest.h>

#include <vector>

namespace memscout::daemon {
namespace {

/// Two passes, 10 s apart, over one target that takes `faults` in `cpu_time` between them.
bool is_storm(std::uint64_t faults, Seconds cpu_time, const std::vector<Suspect>& suspects = {}) {
  constexpr std::uint64_t kFaultsLongAgo = 1'000'000'000;
  FaultStorms storms;
  Report report{.targets = {{.sample = {.identity = {.name = "batch", .id = 7},
                                        .faults = PageFaults{.minor = kFaultsLongAgo},
                                        .placement = {.cpu_time = {{0, cpu_time / 2}, {1, cpu_time / 2}}}}}}};
  EXPECT_FALSE(storms.any_beside(suspects, report)) << "one reading gives no rate";
  report.time += Seconds(10);
  report.targets.front().sample.faults->minor += faults;
  return storms.any_beside(suspects, report);
}

TEST(FaultStorms, GoByFaultsForEachSecondOfCpuTime) {
  EXPECT_TRUE(is_storm(5'000'000, Seconds(10)));
  EXPECT_TRUE(is_storm(500'000, Seconds(1))) << "a tight CPU limit does not hide one";
  EXPECT_FALSE(is_storm(5'000'000, Seconds(320))) << "32 busy CPUs hardly notice as many";
  EXPECT_FALSE(is_storm(0, Seconds(10)));
}

TEST(FaultStorms, AHealthCheckIsNone) { EXPECT_FALSE(is_storm(5'000, Seconds(0.01))); }

TEST(FaultStorms, ATargetPaysForItsOwnProfile) {
  EXPECT_FALSE(is_storm(5'000'000, Seconds(10), {{.name = "batch", .resources = {Resource::memory}}}));
  EXPECT_FALSE(is_storm(5'000'000, Seconds(10), {{.name = "batch", .bursts = true}}));
  EXPECT_TRUE(is_storm(5'000'000, Seconds(10), {{.name = "batch", .resources = {Resource::descriptors}}}));
  EXPECT_TRUE(is_storm(5'000'000, Seconds(10), {{.name = "other", .resources = {Resource::memory}}}));
}

}  // namespace
}  // namespace memscout::daemon
