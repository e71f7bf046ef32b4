#include "agent/http/client.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

#include "agent/http/agent_client.h"
#include "agent/http/listener.h"
#include "agent/http/server.h"

namespace memscout::http {
namespace {

/// Gives every request the same answer, with the path that it asked for in place of "{}".
class CannedServer {
 public:
  CannedServer(int status, const std::string& body) {
    auto listener = listen_on({"127.0.0.1", 0}).value();
    url = listener.url;
    server_.emplace(std::move(listener.socket), [status, body](const HttpRequest& request) {
      return HttpResponse{status, "text/plain", std::make_shared<std::string>(body == "{}" ? request.path : body)};
    });
  }

  std::string url;

 private:
  std::optional<HttpServer> server_;
};

TEST(AgentClient, TakesAnAddressWithOrWithoutSchemeAndPrefix) {
  const CannedServer agent(200, "{}");
  EXPECT_EQ(ask_agent(agent.url, "/route?a=b").value(), "/route");
  EXPECT_EQ(ask_agent(agent.url.substr(std::string("http://").size()) + "/prefix/", "/route").value(), "/prefix/route");
}

TEST(AgentClient, NeverGoesThroughAProxy) {
  const CannedServer agent(200, "agent");
  const CannedServer proxy(200, "proxy");
  // NOLINTBEGIN(concurrency-mt-unsafe): the servers' threads do not read the environment
  ::setenv("http_proxy", proxy.url.c_str(), 1);
  for (const auto* name : {"no_proxy", "NO_PROXY"}) ::unsetenv(name);
  EXPECT_EQ(get({.url = agent.url}).value().body, "proxy");
  EXPECT_EQ(ask_agent(agent.url, "/").value(), "agent");
  ::unsetenv("http_proxy");
  // NOLINTEND(concurrency-mt-unsafe)
}

TEST(AgentClient, PassesOnTheAgentsRefusal) {
  const auto refused = ask_agent(CannedServer(404, R"({"error": "no target matches"})").url, "/").error();
  EXPECT_EQ(refused.message, "no target matches");
  EXPECT_EQ(refused.code, EINVAL);
  EXPECT_THAT(ask_agent(CannedServer(502, "<html>").url, "/").error().message, ::testing::HasSubstr("HTTP 502"));
}

TEST(AgentClient, AMalformedAddressIsBadInput) {
  for (const auto* url : {"", "http://", "http://127.0.0.1:port", "file:///no/such/folder"}) {
    EXPECT_EQ(ask_agent(url, "/").error().code, EINVAL) << url;
  }
}

TEST(HttpClient, RefusesABodyPastItsLimit) {
  const CannedServer server(200, std::string(100, 'x'));
  EXPECT_EQ(get({.url = server.url, .direct = true, .most_bytes = 100}).value().body.size(), 100U);
  EXPECT_EQ(get({.url = server.url, .direct = true, .most_bytes = 99}).error().code, EFBIG);
}

}  // namespace
}  // namespace memscout::http
