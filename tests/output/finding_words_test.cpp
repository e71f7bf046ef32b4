#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "agent/output/html/pages.h"
#include "agent/output/metrics/metrics.h"
#include "tests/support/explained.h"

namespace memscout::output {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

TargetReport with_finding(TargetReport target, const Finding& finding) {
  target.findings.push_back(finding);
  return target;
}

TEST(FindingWords, EachLeadsWithItsFiguresAndReachesEveryOutput) {
  const std::vector<std::pair<Finding, std::string>> cases{
      {{Throttled{256 * kMiB, 0.9}}, "memory.high of 256 MiB"},
      {{Thrashing{64 * kMiB, std::nullopt, 5.0 * kMiB}}, "5.0 MiB a second"},
      {{NoHeadroom{950 * kMiB, kGiB, 1200 * kMiB}}, "950 MiB take 93% of its limit"},
      {{Spikes{3, 100 * kMiB, kGiB}}, "a level 100 MiB, under a limit of 1.0 GiB"},
      {{HugePageBloat{140 * kMiB, 150 * kMiB}}, "about 140 MiB"},
  };
  for (const auto& [finding, figures] : cases) {
    const auto target = with_finding(stable_target("cart"), finding);
    const std::string reason(name_of(finding.reason()));
    const nlohmann::json json = target;
    EXPECT_EQ(json["findings"][0]["reason"], reason);
    const auto text = explained(target);
    EXPECT_THAT(text.substr(0, text.find('\n')), AllOf(StartsWith("cart "), HasSubstr(figures)));
    EXPECT_THAT(text, AllOf(HasSubstr("What next: " + json["findings"][0]["remedy"].get<std::string>()),
                            Not(HasSubstr("Nothing needs doing"))));
    EXPECT_THAT(target_page({target, report_of()}), HasSubstr(figures));
    EXPECT_THAT(index_page(report_of({target})), HasSubstr(reason));
    EXPECT_THAT(Scraper(MetricsLevel::lean).scrape(report_of({target})),
                HasSubstr(R"(memscout_finding_info{target="cart",workload="cart",reason=")" + reason + "\"} 1\n"));
  }
}

TEST(FindingWords, OnlyAStallComesBeforeALeak) {
  EXPECT_THAT(explained(with_finding(staircase_target("cart"), {Throttled{}})), StartsWith("cart is throttled"));
  EXPECT_THAT(explained(with_finding(staircase_target("cart"), {HugePageBloat{}})),
              AllOf(StartsWith("cart is leaking"), HasSubstr("\nIt is bloated")));
}

TEST(FindingWords, TheStallTimeIsExportedOnlyInFull) {
  auto target = stable_target("cart");
  target.sample.strain.stalled = Seconds(1.5);
  EXPECT_THAT(Scraper(MetricsLevel::full).scrape(report_of({target})),
              HasSubstr("memscout_memory_stall_seconds_total{target=\"cart\"} 1.5\n"));
  EXPECT_THAT(Scraper(MetricsLevel::lean).scrape(report_of({target})), Not(HasSubstr("stall")));
}

}  // namespace
}  // namespace memscout::output
