#include "agent/analysis/verdict/cause.h"

#include <gmock/gmock.h>

#include "agent/base/text.h"
#include "agent/output/metrics/metrics.h"
#include "tests/support/sample_reports.h"

namespace memscout::output {
namespace {

class LeadingCause : public ::testing::Test {
 protected:
  LeadingCause() { target.profile = profile; }

  /// One pass. `target.profile` is the profiler's latest.
  const TargetReport& concluded() {
    now += Seconds(10);
    auto [cause, shown] = analysis::conclude(target, target.profile, {report.cause, report.profile}, now);
    report = target;
    report.cause = std::move(cause);
    report.profile = std::move(shown);
    return report;
  }
  std::string cause() {
    const auto* found = cause_of_alarm(concluded());
    return found ? fmt::format("{} {} {}", name_of(found->resource), found->kind, found->name) : "none";
  }
  StackSet& evidence() { return profile->evidence.front(); }

  std::shared_ptr<Profile> profile = std::make_shared<Profile>(*profile_blaming("keep"));
  TargetReport target = staircase_target();
  TargetReport report;
  WallTime now;
};

TEST_F(LeadingCause, IsTheFunctionBlamedForMostOverAllItsStacks) {
  EXPECT_EQ(cause(), "memory function keep");
  const auto smaller = evidence().stacks.back();
  evidence().stacks.insert(evidence().stacks.end(), 3, smaller);
  EXPECT_EQ(cause(), "memory function serve");
}

TEST_F(LeadingCause, IsATypeUnlessACollectionHoldsTheGrowth) {
  evidence().kind.has_code = false;
  profile->heaps = {{.holders = {{.path = "Cart.all", .entries = 9000}}}};
  EXPECT_EQ(cause(), "memory type keep") << "large need not mean leaking";
  profile->heaps.front().holders.front().holds_growth = true;
  EXPECT_EQ(cause(), "memory holder Cart.all");
}

TEST_F(LeadingCause, NamesNothingThatIsInDoubt) {
  evidence().doubt = "it runs an interpreter";
  EXPECT_EQ(cause(), "none");
}

TEST_F(LeadingCause, IsNoBareAddress) {
  evidence().stacks.front().frames.at(1).function.clear();
  EXPECT_EQ(cause(), "none");
}

TEST_F(LeadingCause, IsNoNameThatAJitMadeUp) {
  evidence().stacks.front().frames.at(1).generated = true;
  EXPECT_EQ(cause(), "none");
}

TEST_F(LeadingCause, IsKnownOfASuspectButIsInNoAlert) {
  target.verdicts.at(Resource::memory).state = State::suspect;
  EXPECT_EQ(cause(), "none");
  EXPECT_EQ(report.cause->name, "keep");
}

TEST_F(LeadingCause, StandsWithItsAgeUntilThereIsABetterOneOrTheLeakIsOver) {
  const auto since = concluded().cause->since;
  target.profile = std::make_shared<Profile>();
  EXPECT_EQ(cause(), "memory function keep");
  EXPECT_EQ(report.cause->since, since);
  target.profile = profile_blaming("hoard");
  EXPECT_EQ(cause(), "memory function hoard");
  target.verdicts.at(Resource::memory).state = State::stable;
  EXPECT_FALSE(concluded().cause);
}

TEST_F(LeadingCause, MustCountWhatLeaks) {
  evidence().kind.counts = "goroutine";
  EXPECT_EQ(cause(), "memory function keep");
  evidence().kind.counts = "thread";
  EXPECT_EQ(cause(), "none");
  std::swap(target.verdicts.at(Resource::memory), target.verdicts.at(Resource::threads));
  EXPECT_EQ(cause(), "threads function keep");
  evidence().kind.counts.clear();
  EXPECT_EQ(cause(), "none");
}

TEST_F(LeadingCause, OutlastsAKill) {
  target.post_mortem = PostMortem{.profile = std::exchange(target.profile, nullptr)};
  EXPECT_EQ(cause(), "memory function keep");
}

TEST_F(LeadingCause, IsCutToFitALabel) {
  evidence().stacks.front().frames.at(1).function = std::string(5000, 'x');
  EXPECT_THAT(Scraper(MetricsLevel::lean, /*with_causes=*/true).scrape(report_of({concluded()})),
              ::testing::HasSubstr("name=\"" + cut_end(std::string(5000, 'x'), 160) + "\""));
}

TEST_F(LeadingCause, IsOneSeriesAndOnlyIfAskedFor) {
  const auto node = [this] { return report_of({concluded(), stable_target("calm")}); };
  EXPECT_THAT(Scraper(MetricsLevel::full).scrape(node()), ::testing::Not(::testing::HasSubstr("keep")));

  Scraper scraper(MetricsLevel::lean, /*with_causes=*/true);
  const auto has_only = [](const std::string& name) {
    return ::testing::HasSubstr(
        "gauge\nmemscout_leak_cause_info{target=\"shop/cart/app\",workload=\"shop/cart/app\",resource=\"memory\","
        "kind=\"function\",name=\"" +
        name + "\"} 1\n# HELP");
  };
  EXPECT_THAT(scraper.scrape(node()), has_only("keep"));
  evidence().stacks.front().frames.at(1).function = "operator\"\"_x";
  EXPECT_THAT(scraper.scrape(node()), has_only(R"(operator\"\"_x)"));
}

}  // namespace
}  // namespace memscout::output
