#include "agent/http/prometheus_client.h"

#include <gmock/gmock.h>

#include <atomic>
#include <optional>

#include "agent/http/listener.h"
#include "agent/http/server.h"

namespace memscout::http {
namespace {

/// Gives the answers in turn, and then the last for ever. "{}" stands for the path and the parameters.
class ScriptedPrometheus {
 public:
  explicit ScriptedPrometheus(const std::vector<std::pair<int, std::string>>& answers) {
    auto listener = listen_on({"127.0.0.1", 0}).value();
    url = listener.url;
    server_.emplace(std::move(listener.socket), [this, answers](const HttpRequest& request) {
      auto [status, body] = answers[std::min<std::size_t>(requests++, answers.size() - 1)];
      if (body == "{}") {
        body = request.path;
        for (const auto& [name, value] : request.query) body += fmt::format(" {}={}", name, value);
      }
      return HttpResponse{status, "text/plain", std::make_shared<std::string>(body)};
    });
  }

  Result<std::string> ask(ClientRequest request = {}, const std::string& url_ending = "") {
    request.url = url + url_ending;
    request.direct = true;
    const auto pause = [this](Seconds wait, const std::string& /*why*/) { pauses.push_back(wait.count()); };
    return PrometheusClient::open(request, pause)->ask("series", {{"query", "a{b=~\"c|d&\"}"}});
  }

  std::string url;
  std::atomic<std::size_t> requests = 0;
  std::vector<double> pauses;

 private:
  std::optional<HttpServer> server_;
};

TEST(PrometheusClient, TakesTheAddressesThatPeoplePaste) {
  ScriptedPrometheus server({{200, "{}"}});
  for (const auto* ending : {"/p", "/p/", "/p/api/v1", "/p/api/v1/query_range", "/p/graph"}) {
    EXPECT_EQ(server.ask({}, ending).value(), "/p/api/v1/series query=a{b=~\"c|d&\"}") << ending;
  }
  EXPECT_THAT(server.ask({}, "?tenant=7").value(), ::testing::EndsWith(" tenant=7"));
}

TEST(PrometheusClient, RefusesWhatIsNoWebAddress) {
  for (const auto* url : {"", "http://", "http://127.0.0.1:port", "file:///no/such/folder"}) {
    EXPECT_FALSE(PrometheusClient::open({.url = url}, {})) << url;
  }
}

TEST(PrometheusClient, WaitsEverLongerForABusyServerAndThenGivesUp) {
  ScriptedPrometheus recovers({{429, ""}, {503, ""}, {200, "answer"}});
  EXPECT_EQ(recovers.ask().value(), "answer");
  ScriptedPrometheus down({{502, "<html>"}});
  EXPECT_EQ(down.ask().error().message, "HTTP 502 (6 tries)");
  EXPECT_THAT(down.pauses, ::testing::ElementsAre(0.5, 1, 2, 4, 8));
}

TEST(PrometheusClient, TellsALimitFromARefusalAndRepeatsNeither) {
  const std::vector<std::tuple<int, std::string, int>> rows{
      {422, R"({"error": "query processing would load too many samples into memory"})", E2BIG},
      {400, R"({"error": "exceeded maximum resolution of 11,000 points per timeseries"})", E2BIG},
      {503, R"({"error": "query timed out in expression evaluation"})", E2BIG},
      {414, "", E2BIG},
      {400, R"({"error": "parse error"})", 0},
      {401, "", 0}};
  for (const auto& [status, body, code] : rows) {
    ScriptedPrometheus server({{status, body}});
    EXPECT_EQ(server.ask().error().code, code) << body;
    EXPECT_EQ(server.requests, 1U) << body;
  }
}

TEST(PrometheusClient, KeepsSecretsOutOfWhatItSays) {
  ScriptedPrometheus server({{403, "s3cr3t-token and k3y-value are wrong"}});
  EXPECT_THAT(server.ask({.headers = {"X-Key: k3y-value"}, .bearer_token = "s3cr3t-token"}).error().message,
              ::testing::StartsWith("HTTP 403: *** and *** are wrong"));
  const auto client = PrometheusClient::open({.url = "https://me:pass@Host.invalid:443/p?key=k"}, {});
  EXPECT_EQ(client->address(), "https://host.invalid/p");
  EXPECT_TRUE(client->url_has_password());
}

}  // namespace
}  // namespace memscout::http
