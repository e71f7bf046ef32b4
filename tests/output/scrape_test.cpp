#include <fmt/core.h>
#include <gmock/gmock.h>
#include <prometheus/metric_family.h>

#include <random>
#include <string>

#include "agent/output/metrics/families.h"
#include "agent/output/metrics/metrics.h"
#include "tests/support/sample_reports.h"

namespace memscout::output {
namespace {

constexpr Metric kTestBytes{"test_bytes_total", "Bytes."};

TEST(Families, WholeNumbersStayExact) {
  Families families;
  families.add(kTestBytes, {{"size", "large"}}, 9007199254740991.0);  // the last odd number that a double holds
  families.add(kTestBytes, {{"size", "round"}}, 1e12);
  EXPECT_EQ(families.finish_scrape(),
            "# HELP memscout_test_bytes_total Bytes.\n"
            "# TYPE memscout_test_bytes_total counter\n"
            "memscout_test_bytes_total{size=\"large\"} 9007199254740991\n"
            "memscout_test_bytes_total{size=\"round\"} 1000000000000\n");
}

TEST(Families, OnlyWhatChangedIsCollected) {
  Families families;
  const auto add = [&families](double second) {
    families.add(kTestBytes, TargetIdentity{.name = "first"}, {}, 1.0);
    families.add(kTestBytes, TargetIdentity{.name = "second"}, {}, second);
  };
  add(2);
  EXPECT_THAT(families.finish_scrape(), ::testing::EndsWith("{target=\"second\"} 2\n"));
  add(3);
  const auto collected = families.Collect();
  ASSERT_EQ(collected.size(), 1U);
  ASSERT_EQ(collected[0].metric.size(), 1U);
  EXPECT_EQ(collected[0].metric[0].counter.value, 3);
  EXPECT_THAT(families.finish_scrape(), ::testing::HasSubstr("{target=\"first\"} 1\n"));
  EXPECT_EQ(families.finish_scrape(), "");
}

TEST(Families, AScrapeOfManyBatchesHasEachSeriesOnceUnderOneHeading) {
  Families families;
  std::string expected = "# HELP memscout_test_bytes_total Bytes.\n# TYPE memscout_test_bytes_total counter\n";
  for (int number = 0; number < 1000; ++number) {
    families.add(kTestBytes, TargetIdentity{.name = std::to_string(number)}, {}, 1.0 * number);
    expected += fmt::format("memscout_test_bytes_total{{target=\"{0}\"}} {0}\n", number);
  }
  EXPECT_EQ(families.finish_scrape(), expected);
}

TEST(Scraper, WhatItRemembersNeverShows) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp): a failure has to repeat
  const auto chance = [&random] { return random() % 3 == 0; };
  Scraper kept(MetricsLevel::full);
  for (int pass = 0; pass < 100; ++pass) {
    auto report = report_of();
    for (const auto* name : {"a", "b\"", "c", "d"}) {
      if (chance()) continue;
      auto target = chance() ? staircase_target(name) : stable_target(name);
      if (chance()) target.sample.identity.pod = PodContainer{"shop", chance() ? "one" : "two", "app"};
      if (chance()) target.sample.limit = random();
      if (chance()) target.sample.memory.reset();
      if (chance()) target.findings = {{Spikes{}}};
      report.targets.insert(chance() ? report.targets.begin() : report.targets.end(), target);
    }
    ASSERT_EQ(kept.scrape(report), Scraper(MetricsLevel::full).scrape(report)) << "pass " << pass;
  }
}

}  // namespace
}  // namespace memscout::output
