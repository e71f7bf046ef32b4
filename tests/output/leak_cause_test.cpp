#include "agent/output/words/leak_cause.h"

#include <gmock/gmock.h>

#include "agent/base/text.h"
#include "agent/output/metrics/metrics.h"
#include "tests/support/sample_reports.h"

namespace memscout::output {
namespace {

class LeadingCause : public ::testing::Test {
 protected:
  LeadingCause() { target.profile = profile; }

  [[nodiscard]] std::string cause() const {
    const auto found = leading_cause(target);
    return found ? fmt::format("{} {} {}", name_of(found->resource), found->kind, found->name) : "none";
  }
  StackSet& evidence() { return profile->evidence.front(); }

  std::shared_ptr<Profile> profile = std::make_shared<Profile>(*profile_blaming("keep"));
  TargetReport target = staircase_target();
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

TEST_F(LeadingCause, IsNotGivenForASuspect) {
  target.verdicts.at(Resource::memory).state = State::suspect;
  EXPECT_EQ(cause(), "none");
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
  EXPECT_EQ(display_width(leading_cause(target).value().name), 160U);
}

TEST_F(LeadingCause, IsOneSeriesAndOnlyIfAskedFor) {
  const auto report = report_of({target, stable_target("calm")});
  EXPECT_THAT(Scraper(MetricsLevel::full).scrape(report), ::testing::Not(::testing::HasSubstr("keep")));

  Scraper scraper(MetricsLevel::lean, /*with_causes=*/true);
  const auto has_only = [](const std::string& name) {
    return ::testing::HasSubstr(
        "gauge\nmemscout_leak_cause_info{target=\"shop/cart/app\",workload=\"shop/cart/app\",resource=\"memory\","
        "kind=\"function\",name=\"" +
        name + "\"} 1\n# HELP");
  };
  EXPECT_THAT(scraper.scrape(report), has_only("keep"));
  evidence().stacks.front().frames.at(1).function = "operator\"\"_x";
  EXPECT_THAT(scraper.scrape(report), has_only(R"(operator\"\"_x)"));
}

}  // namespace
}  // namespace memscout::output
