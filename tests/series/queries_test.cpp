// How a scan's questions are cut to size.

#include <gmock/gmock.h>

#include <algorithm>

#include "agent/series/prometheus/inventory.h"

namespace memscout::series {
namespace {

constexpr long kScanDay = 86'400;

/// Refuses what is past its limits, and counts how many windows of pods it has answered for.
struct LimitedServer {
  long most_pods = 1000;
  long most_windows = 11'000;
  long answered = 0;
  int refusals = 0;

  Result<std::string> operator()(std::string_view /*route*/, const auto& parameters) {
    const std::map<std::string, std::string> given(parameters.begin(), parameters.end());
    const long pods = std::ranges::count(given.at("query"), '|') + 1;
    const long windows = (std::stol(given.at("end")) - std::stol(given.at("start"))) / std::stol(given.at("step")) + 1;
    if (pods > most_pods || windows > most_windows) {
      ++refusals;
      return tl::unexpected(Error{"too much", E2BIG});
    }
    answered += pods * windows;
    return R"({"status": "success", "warnings": ["a store is down"], "data": {"resultType": "matrix", "result": []}})";
  }
};

Result<void> read_a_month(Queries& queries) {
  std::vector<PodName> pods(50);
  for (std::size_t index = 0; index < pods.size(); ++index) pods[index] = {"shop", std::to_string(index)};
  return queries.read({"max_over_time", "rss", "a=\"b\"", {0, 60, 43'200}}, pods, [](const LabelledSeries&) {});
}

TEST(Queries, StayUnderPrometheussPointsUnasked) {
  LimitedServer server;
  Queries queries(std::ref(server));
  ASSERT_TRUE(read_a_month(queries));
  EXPECT_EQ(server.answered, 50 * 43'200);
  EXPECT_EQ(server.refusals, 0);
  EXPECT_THAT(queries.warnings(), ::testing::ElementsAre("a store is down"));
}

TEST(Queries, LearnALimitAndStillAskForEverythingOnce) {
  for (auto server : {LimitedServer{.most_pods = 7}, LimitedServer{.most_windows = 1440}}) {
    Queries queries(std::ref(server));
    ASSERT_TRUE(read_a_month(queries));
    EXPECT_EQ(server.answered, 50 * 43'200);
    EXPECT_LT(server.refusals, 10);
  }
}

TEST(Queries, LeaveAloneAServerThatRefusesEverything) {
  LimitedServer server{.most_pods = 0};
  Queries queries(std::ref(server));
  EXPECT_EQ(read_a_month(queries).error().message, "too much");
  EXPECT_LT(server.refusals, 12);
}

TEST(Queries, TakeNoOtherAnswerForAnEmptyOne) {
  for (const std::string body : {"<html>Sign in</html>", "", "{}", "[]", R"({"status": "success", "data": [{"a")"}) {
    Queries queries([&body](auto&&...) { return Result<std::string>(body); });
    EXPECT_FALSE(read_a_month(queries)) << body;
    EXPECT_FALSE(queries.list("rss", 0, kScanDay, [](const Labels&) {})) << body;
  }
}

TEST(Queries, NamesStayText) {
  EXPECT_EQ(label_among("pod", {"a.b", "c\"} or up{", "d|e"}), R"(pod=~"a\\.b|c\"\\} or up\\{|d\\|e")");
}

Inventory pods_of_workloads(int workloads, int replicas) {
  Inventory inventory;
  for (int workload = 0; workload < workloads; ++workload) {
    for (int replica = 0; replica < replicas; ++replica) {
      const auto base = fmt::format("app{}", workload);
      inventory.pods[{"shop", fmt::format("{}-{}", base, replica)}] = {base, {{"", "app"}}};
    }
  }
  return inventory;
}

TEST(ReadingPlan, IsCoarserForALargeClusterButNotInTheLatestHours) {
  const Scope scope{0, 3 * kScanDay};
  EXPECT_THAT(plan_reading(pods_of_workloads(100, 3), scope).windows,
              ::testing::ElementsAre(::testing::FieldsAre(0, 60, 4320)));
  EXPECT_THAT(plan_reading(pods_of_workloads(5000, 2), scope).windows,
              ::testing::ElementsAre(::testing::FieldsAre(0, 600, 414), ::testing::FieldsAre(414 * 600, 60, 180)));
}

TEST(ReadingPlan, KeepsAWorkloadInOneBatchIfItFits) {
  for (const auto& batch : plan_reading(pods_of_workloads(300, 7), {0, kScanDay}).batches) {
    EXPECT_EQ(batch.size() % 7, 0U);
  }
  std::size_t pods = 0;
  for (const auto& batch : plan_reading(pods_of_workloads(2, 3000), {0, kScanDay}).batches) {
    EXPECT_LE(batch.size(), 500U);
    pods += batch.size();
  }
  EXPECT_EQ(pods, 6000U);
}

}  // namespace
}  // namespace memscout::series
