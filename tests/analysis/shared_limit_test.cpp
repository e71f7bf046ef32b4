#include <gtest/gtest.h>

#include <vector>

#include "agent/analysis/findings/finding_judge.h"

namespace memscout::analysis {
namespace {

TEST(SharedLimit, ThoseWhoShareANearlyFullQuotaAreToldUntilItHasClearlyEased) {
  FindingJudge judge;
  const auto findings_at = [&](double at, std::uint64_t used) {
    std::vector<TargetReport> targets;
    for (const auto* name : {"few", "most", "none"}) {
      targets.push_back({.sample = {.identity = {.name = name, .id = targets.size() + 1}},
                         .verdicts = {{Resource::memory, {.state = State::stable}}}});
    }
    const UserQuota quota{"fs.inotify.max_user_instances", 1000, used, 128, {{1, 2}, {2, used - 2}}};
    judge.judge({{Time(Seconds(at)), WallTime(Seconds(at))}, {}, {&quota, 1}}, targets);
    EXPECT_TRUE(targets[2].findings.empty());
    EXPECT_EQ(targets[0].findings.size(), targets[1].findings.size());
    return targets[0].findings;
  };
  EXPECT_TRUE(findings_at(0, 100).empty());
  ASSERT_EQ(findings_at(10, 120).size(), 1);
  const auto findings = findings_at(20, 100);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].since, WallTime(Seconds(10)));
  EXPECT_EQ(std::get<SharedLimit>(findings[0].figures).own, 2);
  EXPECT_EQ(std::get<SharedLimit>(findings[0].figures).largest_holder, "most");
  EXPECT_TRUE(findings_at(30, 90).empty());
}

}  // namespace
}  // namespace memscout::analysis
