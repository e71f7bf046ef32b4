// What the pages say, and in which order.

#include <gmock/gmock.h>

#include "agent/output/html/pages.h"
#include "agent/output/html/parts/floor_line.h"
#include "tests/support/sample_reports.h"

namespace memscout::output {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

PostMortem three_kills_until(Seconds ago) {
  const WallTime last(Seconds(kReportTime) - ago);
  return {.kill = {.time = last, .bound = Bound::container, .limit = 4 * kGiB},
          .kills = 3,
          .oom_kill_times = {last - Seconds(1200), last - Seconds(600), last}};
}

TEST(TargetPage, TheAnswerComesBeforeTheCharts) {
  auto target = staircase_target();
  auto profile = *profile_blaming("remember");
  profile.evidence.push_back({.kind = {.name = "objects", .has_code = false},
                              .duration = Seconds(600),
                              .stacks = {{"cart", {{"Order<T>"}}, 0, 90 * kMiB, 41'000, {kMiB, 40 * kMiB, 91 * kMiB}}},
                              .held = 100 * kMiB});
  target.profile = std::make_shared<Profile>(profile);
  const auto page = target_page({target, report_of()});
  std::size_t at = page.find("<main>");
  for (const auto* next : {"Time left", "about 6 h", "is leaking", "first touched by remember", "Order&#60;T&#62;</td>",
                           "+90 MiB", "from 1.0 MiB to 91 MiB", "What next", R"(<svg class="chart)", R"(class="flame")",
                           R"(download="shop_cart_app.html")", R"(download="shop_cart_app.pb.gz")",
                           R"(download="shop_cart_app-faults.folded")"}) {
    at = page.find(next, at);
    ASSERT_NE(at, std::string::npos) << next;
  }
}

TEST(TargetPage, ADeadTargetShowsItsLimitAndKillsAndLinksBothWays) {
  auto dead = staircase_target("shop/cart-1/app");
  dead = {.sample = {.identity = dead.sample.identity},
          .gone = true,
          .post_mortem = three_kills_until(Seconds(0)),
          .charts = dead.charts};
  auto next = stable_target("shop/cart-2/app");
  dead.sample.identity.workload = next.sample.identity.workload = "shop/cart/app";
  const auto report = report_of({dead, next, stable_target("db")});
  EXPECT_THAT(target_page({dead, report}),
              AllOf(HasSubstr(">its limit of 4.0 GiB</text>"), HasSubstr("OOM kill at 2025-01-31 23:40:00"),
                    HasSubstr(R"(now runs as <a href="?target=shop%2Fcart-2%2Fapp">)"), Not(HasSubstr("target=db"))));
  EXPECT_THAT(target_page({next, report}), HasSubstr(R"(earlier as <a href="?target=shop%2Fcart-1%2Fapp">)"));
}

TEST(IndexPage, ATargetThatWasJustKilledIsNotGreen) {
  auto target = stable_target();
  target.post_mortem = three_kills_until(Seconds(180));
  EXPECT_THAT(index_page(report_of({target})),
              AllOf(HasSubstr("3 OOM kills in 1 target, the last 3 min ago"), HasSubstr("OOM-killed 3 min ago"),
                    HasSubstr("2025-01-31 23:47:00 UTC"), Not(HasSubstr("badge stable"))));
  target.post_mortem = three_kills_until(std::chrono::hours(5));
  EXPECT_THAT(index_page(report_of({target})), AllOf(HasSubstr("badge stable"), HasSubstr("<b>3</b>")));
}

TEST(IndexPage, HasPlainWordsAndTrends) {
  auto target = staircase_target();
  for (const auto shape : {Shape::steady, Shape::crash_loop}) {
    target.verdicts.at(Resource::memory).shape = shape;
    EXPECT_THAT(index_page(report_of({target})), AllOf(HasSubstr(">grows "), Not(HasSubstr(name_of(shape))),
                                                       HasSubstr("from 18 MiB to 1.4 GiB in 42 min")));
  }
}

TEST(DownloadName, IsSafeWhateverTheTargetIsCalled) {
  EXPECT_EQ(download_name("/../a\"b\r\n", "", kPageEnding), "a_b__.html");
  EXPECT_EQ(download_name("/", "", kPprofEnding), "memscout.pb.gz");
}

TEST(FloorLine, RunsUnderNarrowTeethAndGivesWideOnesNoFlatTop) {
  const auto floors_of_teeth = [](int period) {
    Chart chart;
    for (int time = 0; time < 300; ++time)
      chart.push_back({WallTime(Seconds(time)), 100.0 + 50 * (time % period), 100.0 + 50 * (time % period)});
    return floor_under_teeth(chart, Seconds(10));
  };
  EXPECT_EQ(floors_of_teeth(5).at(104), 100);
  const auto lives = floors_of_teeth(50);
  for (int time = 50; time < 100; ++time) EXPECT_EQ(lives.at(time), 100 + 50 * (time % 50)) << time;
}

TEST(ChoicePage, ListsOnlyTargetsThatANameSinglesOut) {
  auto report = report_of();
  for (int replica = 0; replica < 50; ++replica) {
    report.targets.push_back(staircase_target());
    report.targets.back().sample.identity.name =
        replica == 0 ? "shop/checkout/app" : fmt::format("shop/web-{}/app", replica);
  }
  EXPECT_THAT(choice_page(report, "shop/nothing"), AllOf(Not(HasSubstr("closest")), Not(HasSubstr("web-1"))));
  EXPECT_THAT(choice_page(report, "shop/checkuot"), AllOf(HasSubstr("shop/checkout/app"), Not(HasSubstr("web-1"))));
  EXPECT_THAT(index_page(report), HasSubstr("data-workload=\"" + report.targets.back().sample.identity.workload));
}

}  // namespace
}  // namespace memscout::output
