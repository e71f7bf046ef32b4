#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "agent/output/html/pages.h"
#include "agent/output/metrics/metrics.h"
#include "agent/output/terminal/top_table.h"
#include "agent/output/words/node_words.h"
#include "tests/support/explained.h"

namespace memscout::output::holdings_output_test {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

Verdict leak(double per_second, Bound bound, Seconds left) {
  return {.state = State::leaking,
          .shape = Shape::steady,
          .growth = Growth{per_second, per_second, per_second, Seconds(1800)},
          .exhaustion = Exhaustion{bound, left}};
}

const Verdict kLevel{.state = State::stable, .shape = Shape::flat};

TargetReport leaking_sockets() {
  const PileName forgotten{.kind = PileKind::socket, .type = "TCP", .state = "CLOSE_WAIT", .local_port = 8080};
  return {
      .sample = {.identity = {.name = "api", .workload = "api"},
                 .rooms = {{Bound::descriptors, 224, 1024}},
                 .descriptors = 800},
      .verdicts = {{Resource::memory, kLevel}, {Resource::descriptors, leak(0.25, Bound::descriptors, Seconds(896))}},
      .piles = {{Resource::descriptors,
                 {.pid = 41,
                  .command = "<api>",
                  .duration = Seconds(1200),
                  .amount = 800,
                  .growth = 302,
                  .largest = {{forgotten, 500, 300}, {{.path = "/data/*"}, 300, 2}}}}}};
}

TEST(PileWords, OnlyWhatGrewIsNamed) {
  EXPECT_THAT(explained(leaking_sockets()),
              AllOf(HasSubstr("in process 41 (<api>) over 20 min: TCP sockets in CLOSE_WAIT on local port 8080 "
                              "(+300, now 500)."),
                    HasSubstr("The other end has closed these connections"), Not(HasSubstr("/data"))));
}

TEST(PileWords, UntilOneHasGrownTheLargestAreToldAndNoneIsBlamed) {
  auto target = leaking_sockets();
  auto& piles = target.piles.at(Resource::descriptors);
  piles.growth = piles.largest[0].growth = piles.largest[1].growth = 0;
  EXPECT_THAT(explained(target), AllOf(HasSubstr("on local port 8080 (500); files at /data/* (300)."),
                                       Not(HasSubstr("piled up")), Not(HasSubstr("The other end"))));
}

TEST(PileWords, WhereStacksEndInARuntimeNoFurtherProfileIsAdvised) {
  auto target = leaking_sockets();
  EXPECT_THAT(explained(target), HasSubstr("--profile"));
  StackSet opened{.kind = {.name = "descriptors", .counts = "descriptor"}, .duration = Seconds(60)};
  opened.stacks = {{.frames = {{.function = "sock_initobj"}}, .held = 300}};
  opened.held = 300;
  opened.doubt = "its runtime opens them";
  target.profile = std::make_shared<Profile>(Profile{.duration = Seconds(60), .evidence = {opened}});
  EXPECT_THAT(explained(target), AllOf(HasSubstr("Go by what piles up"), Not(HasSubstr("--profile"))));
}

TEST(PileWords, CodeThatTouchesMemoryIsNoLeadForALeakOfMappings) {
  auto target = leaking_sockets();
  target.verdicts = {{Resource::memory, kLevel}, {Resource::mappings, leak(9, Bound::mappings, Seconds(896))}};
  StackSet touched{.kind = {.name = "faults"}, .duration = Seconds(60)};
  touched.stacks = {{.frames = {{.function = "fill_cache"}}, .held = kGiB}};
  touched.held = kGiB;
  target.profile = std::make_shared<Profile>(Profile{.duration = Seconds(60), .evidence = {touched}});
  EXPECT_THAT(explained(target), AllOf(HasSubstr("never unmapped"), Not(HasSubstr("Start at the code"))));
}

TEST(PileWords, ThePageHasEveryPileAsText) {
  EXPECT_THAT(target_page({leaking_sockets(), report_of()}),
              AllOf(HasSubstr("files at /data/*"), HasSubstr("&#60;api&#62;"), Not(HasSubstr("<api>"))));
}

TEST(HoldingsMetrics, ATargetHasSeriesOnlyWhileItIsSuspect) {
  auto report = report_of();
  report.targets = {leaking_sockets()};
  EXPECT_THAT(Scraper(MetricsLevel::lean).scrape(report),
              AllOf(HasSubstr("memscout_resource_used{target=\"api\",resource=\"descriptors\"} 800\n"),
                    HasSubstr("bound=\"descriptors\"} 896\n")));
  report.targets[0].verdicts[Resource::descriptors] = kLevel;
  EXPECT_THAT(Scraper(MetricsLevel::full).scrape(report), Not(HasSubstr("descriptors")));
}

Report with_leaking_node() {
  auto report = report_of();
  report.node_itself = {
      .held = {{Resource::kernel_memory, 900 * kMiB}, {Resource::mounts, 412}},
      .verdicts = {{Resource::mounts, kLevel}, {Resource::kernel_memory, leak(1000, Bound::node, Seconds(6 * 3600))}},
      .piles = {{Resource::kernel_memory,
                 {.duration = Seconds(600),
                  .growth = 40 * kMiB,
                  .largest = {{{.kind = PileKind::slab, .type = "kmalloc-64"}, 700 * kMiB, 39 * kMiB}}}}}};
  return report;
}

TEST(NodeOutput, ALeakShowsEverywhere) {
  const auto report = with_leaking_node();
  const auto answer = read_json<NodeAnswer>(write_json(answer_about_node(report)));
  ASSERT_TRUE(answer) << answer.error().message;
  EXPECT_EQ(texts_of(explain_node(answer->report).all()), answer->explanation);
  EXPECT_THAT(answer->explanation.front(),
              AllOf(HasSubstr("is leaking kernel memory"), HasSubstr("runs out of memory in about 6 h"),
                    HasSubstr("the slab cache kmalloc-64 (+39 MiB, now 700 MiB)")));
  EXPECT_THAT(render_top(read_json<Report>(write_json(report)).value(), {}),
              HasSubstr("The node is leaking kernel memory"));
  EXPECT_THAT(index_page(report), AllOf(HasSubstr("The node is leaking kernel memory"), HasSubstr("?target=node")));
  EXPECT_THAT(node_page(report, false), HasSubstr("kmalloc-64"));
  EXPECT_THAT(Scraper(MetricsLevel::lean).scrape(report),
              AllOf(HasSubstr("memscout_node_leaking{resource=\"kernel_memory\"} 1\n"),
                    HasSubstr("memscout_node_leaking{resource=\"mounts\"} 0\n"), Not(HasSubstr("dying_cgroups"))));
}

TEST(NodeOutput, ThereIsNoAllClearOnWhatCannotBeSeen) {
  auto report = with_leaking_node();
  report.node_itself.verdicts[Resource::kernel_memory] = kLevel;
  EXPECT_THAT(answer_about_node(report).explanation.back(), HasSubstr("Nothing needs doing"));
  report.node_itself.blind_spots = {{"its dying cgroups", "cgroup.stat is missing"}};
  EXPECT_EQ(answer_about_node(report).explanation.back(),
            "memscout cannot see its dying cgroups: cgroup.stat is missing.");
}

TEST(NodeOutput, ATargetIsToldThatTheNodeShortensItsTime) {
  const TargetReport target{.sample = {.identity = {.name = "api"}},
                            .verdicts = {{Resource::memory, leak(1000, Bound::node, Seconds(3600))}}};
  EXPECT_THAT(explained(target, with_leaking_node()), HasSubstr("the node's kernel is leaking memory too"));
  EXPECT_THAT(explained(target), Not(HasSubstr("kernel is leaking")));
}

}  // namespace memscout::output::holdings_output_test
