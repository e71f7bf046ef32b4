#include "agent/daemon/kubernetes/event_outbox.h"

#include <gmock/gmock.h>

#include "tests/daemon/kubernetes/mock_api_server.h"
#include "tests/support/file_tree.h"
#include "tests/support/sample_reports.h"

namespace memscout::daemon {
namespace {

class KubernetesEvents : public ::testing::Test {
 protected:
  void start(OutboxLimits limits = {}) {
    limits.pause_after_failure = std::chrono::milliseconds(1);
    const auto keep = [this](const Event& event) { problems.push_back(std::get<ProblemChanged>(event)); };
    outbox.emplace(EventApi::open(settings(), "n1").value(), keep, limits);
  }
  [[nodiscard]] KubernetesSettings settings() const { return {true, server.url(), account.root()}; }
  bool post(const std::string& message, bool standing = false) {
    return outbox->post({.pod = {"shop", "cart", "app"}, .pod_uid = "0a1b", .message = message, .standing = standing});
  }
  /// Takes a request, answers it, and returns its message.
  std::string answer(int status, const std::string& body = "{}") {
    const auto request = server.take();
    request.answer(status, body);
    return request.event.at("message");
  }

  MockApiServer server;
  testing::FileTree account{{"token", "first\n"}};
  std::vector<ProblemChanged> problems;  ///< To be read once the outbox is gone.
  std::optional<EventOutbox> outbox;
};

TEST_F(KubernetesEvents, ALeakBecomesAnEventThatDescribeFinds) {
  auto target = output::staircase_target();
  target.sample.identity.pod = {"shop", "cart-7d9f", "app"};
  target.sample.identity.pod_uid = "0a1b2c3d-1111-2222-3333-444455556666";
  const auto sink = kubernetes_sink(settings(), "n1", [](const Event& /*problem*/) {}).value();
  sink(PassFinished{std::make_shared<Report>(output::report_of({target}))});

  const auto request = server.take();
  request.answer(201);
  EXPECT_THAT(request.head, ::testing::StartsWith("POST /api/v1/namespaces/shop/events "));
  EXPECT_THAT(request.head, ::testing::HasSubstr("Content-Type: application/json\r\n"));
  const auto& event = request.event;
  EXPECT_EQ(event.at("involvedObject"),
            nlohmann::json::parse(R"({"apiVersion": "v1", "kind": "Pod", "namespace": "shop",
    "name": "cart-7d9f", "uid": "0a1b2c3d-1111-2222-3333-444455556666", "fieldPath": "spec.containers{app}"})"));
  EXPECT_THAT(event.at("metadata").at("name"), ::testing::MatchesRegex("[a-z0-9.-]{1,253}"));
  EXPECT_EQ(event.at("type"), "Warning");
  EXPECT_EQ(event.at("reason"), "Leaking");
  EXPECT_EQ(event.at("lastTimestamp"), "2025-02-01T00:00:00Z");
  EXPECT_EQ(event.at("source").at("host"), "n1");
}

TEST_F(KubernetesEvents, ARotatedTokenIsUsedForTheSameEvent) {
  start();
  post("killed");
  const auto refused = server.take();
  account.write("token", "second");
  refused.answer(401);
  const auto again = server.take();
  again.answer(201);
  EXPECT_THAT(refused.head, ::testing::HasSubstr("Authorization: Bearer first\r\n"));
  EXPECT_THAT(again.head, ::testing::HasSubstr("Authorization: Bearer second\r\n"));
  EXPECT_EQ(again.event, refused.event) << "by its name, the server knows if it has it already";
}

TEST_F(KubernetesEvents, ARefusalIsNotRetriedAndIsLoggedOnceUntilItEnds) {
  start();
  for (const auto* message : {"a", "b", "c", "d"}) post(message);
  EXPECT_EQ(answer(403, R"({"kind": "Status", "message": "events is forbidden"})"), "a");
  EXPECT_EQ(answer(403, "<html>"), "b");
  EXPECT_EQ(answer(409), "c");
  EXPECT_EQ(answer(201), "d");
  outbox.reset();
  ASSERT_EQ(problems.size(), 2U);
  EXPECT_THAT(problems[0].cause, ::testing::EndsWith("HTTP 403: events is forbidden"));
  EXPECT_FALSE(problems[1].raised);
}

TEST_F(KubernetesEvents, OneThatKeepsFailingHoldsNoOtherUpAndIsGivenUp) {
  start({.most_tries = 2});
  post("bad");
  post("good");
  EXPECT_EQ(answer(500), "bad");
  EXPECT_EQ(answer(201), "good");
  post("later");
  EXPECT_EQ(answer(429), "bad");
  EXPECT_EQ(answer(201), "later");
  post("last");
  EXPECT_EQ(answer(201), "last");
}

TEST_F(KubernetesEvents, ASilentServerBlocksNobodyAndRoomIsKeptForDeaths) {
  start({.most_waiting = 4, .most_waiting_for_standing = 2});
  post("first");
  const auto unanswered = server.take();
  EXPECT_TRUE(post("a leak", /*standing=*/true));
  EXPECT_FALSE(post("another leak", /*standing=*/true));
  EXPECT_TRUE(post("a death"));
  EXPECT_TRUE(post("another death"));
  EXPECT_FALSE(post("one too many"));
  unanswered.answer(201);
  EXPECT_EQ(answer(201), "a leak");
  const auto under_way = server.take();
  outbox.reset();
  ASSERT_EQ(problems.size(), 1U) << "a request that is cut short by the end is no failure";
  EXPECT_THAT(problems[0].cause, ::testing::HasSubstr("some are lost"));
}

TEST_F(KubernetesEvents, ANodeSendsNoMoreThanItsBurstAtOnce) {
  start({.rate = {.burst = 2, .interval = std::chrono::hours(1)}});
  for (const auto* message : {"a", "b", "c"}) post(message);
  EXPECT_EQ(answer(201), "a");
  EXPECT_EQ(answer(201), "b");
  EXPECT_FALSE(server.is_called_within(std::chrono::milliseconds(200)));
}

TEST_F(KubernetesEvents, AMessageStaysShortText) {
  start();
  post("\x1b[2J\xff" + std::string(5000, 'x'));
  const auto message = answer(201);
  EXPECT_THAT(message, ::testing::StartsWith("\\x1b[2J\\xff"));
  EXPECT_LE(message.size(), 1024U);
}

TEST_F(KubernetesEvents, WithoutATokenTheStartIsRefused) {
  account.remove("token");
  EXPECT_THAT(kubernetes_sink(settings(), "n1", {}).error().message, ::testing::HasSubstr("there is no token: "));
}

}  // namespace
}  // namespace memscout::daemon
