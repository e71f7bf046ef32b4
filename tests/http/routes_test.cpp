#include "agent/http/routes.h"

#include <gmock/gmock.h>

#include "agent/base/text.h"
#include "agent/http/listener.h"

namespace memscout::http {
namespace {

Report report_of_two_replicas() {
  const Verdict leak{.state = State::leaking,
                     .shape = Shape::steady,
                     .growth = Growth{kGiB / 3600.0},
                     .exhaustion = Exhaustion{Bound::pod, Seconds(7200)}};
  return {.node = "n1",
          .passes = 1,
          .targets = {{.sample = {.identity = {.name = "shop/cart-1/app", .workload = "shop/cart/app"},
                                  .memory = MemoryUse{.anon = 5 * kMiB}},
                       .verdicts = {{Resource::memory, leak}},
                       .charts = {{Resource::memory,
                                   [] {
                                     return Chart{{WallTime(Seconds(5)), 6, 7}};
                                   }}}},
                      {.sample = {.identity = {.name = "shop/cart-10/app", .workload = "shop/cart/app"}}}}};
}

class ServedRoutes : public ::testing::Test {
 protected:
  static Routes::Clock::time_point at(int seconds) { return Routes::Clock::time_point(std::chrono::seconds(seconds)); }
  void publish() { routes_.publish(std::make_shared<Report>(report_of_two_replicas()), at(0)); }
  int status(const std::string& path, int seconds = 0, const std::string& peer = "127.0.0.1",
             const std::string& host = "localhost") {
    return routes_.answer({.path = path, .peer = peer, .host = host}, at(seconds)).status;
  }
  HttpResponse about(const std::string& target) {
    return routes_.answer({"/api/v1/report", {{"target", target}}, "::1", "[::1]"}, at(0));
  }

  Routes routes_{{}, at(0)};
};

TEST_F(ServedRoutes, BeforeTheFirstPassItIsHealthyButNotReady) {
  EXPECT_EQ(status("/healthz"), 200);
  EXPECT_EQ(status("/readyz"), 503);
  EXPECT_EQ(status("/metrics"), 503);
}

TEST_F(ServedRoutes, AStuckCollectorIsUnhealthyAndOldDataIsNotServed) {
  publish();
  for (const auto* path : {"/healthz", "/readyz", "/metrics", "/api/v1/targets"}) {
    EXPECT_EQ(status(path, 60), 200) << path;
    EXPECT_EQ(status(path, 61), 503) << path;
  }
}

TEST_F(ServedRoutes, ReportsAreForLoopbackOnly) {
  publish();
  for (const auto* path : {"/", "/api/v1/targets", "/api/v1/numa", "/api/v1/report", "/api/v1/profile"}) {
    EXPECT_EQ(status(path, 0, "192.0.2.7"), 403) << path;
    EXPECT_EQ(status(path, 0, "127.0.0.1", "127.0.0.1.example"), 403) << path;
  }
  EXPECT_EQ(status("/", 0, "::ffff:127.0.0.1"), 200);
  EXPECT_EQ(status("/metrics", 0, "192.0.2.7", "node"), 200);

  Routes open({.public_reports = true}, at(0));
  open.publish(std::make_shared<Report>(), at(0));
  EXPECT_EQ(open.answer({.path = "/", .peer = "192.0.2.7", .host = "node"}, at(0)).status, 200);
}

TEST_F(ServedRoutes, ATargetIsFoundByAnyPartThatIsUnique) {
  publish();
  EXPECT_THAT(*about("cart-1/").body, ::testing::HasSubstr(R"("memory":[[5.0,6.0,7.0]])"));
  EXPECT_EQ(about("shop/cart/app").status, 409);
  EXPECT_THAT(*about("cart").body, ::testing::HasSubstr("shop/cart-1/app, shop/cart-10/app"));
  EXPECT_EQ(about("till").status, 404);
  EXPECT_EQ(about("").status, 400);
}

TEST_F(ServedRoutes, APageForNoOneTargetHasLinks) {
  using ::testing::HasSubstr;
  publish();
  for (const auto& [wanted, status] : {std::pair{"cart", 409}, {"shop/cart-2/<app>", 404}}) {
    const auto page = routes_.answer({"/", {{"target", wanted}}, "::1"}, at(0));
    EXPECT_EQ(page.status, status);
    EXPECT_THAT(page.content_type, HasSubstr("html"));
    EXPECT_THAT(*page.body,
                ::testing::AllOf(HasSubstr("?target=shop%2Fcart-1%2Fapp"), HasSubstr("?target=shop%2Fcart-10%2Fapp"),
                                 ::testing::Not(HasSubstr("<app>"))));
  }
}

TEST_F(ServedRoutes, APageToSaveIsAFileWithoutLinks) {
  publish();
  auto page = routes_.answer({"/", {{"target", "cart-1/"}, {"save", "1"}}, "::1"}, at(0));
  EXPECT_EQ(page.headers["Content-Disposition"], R"(attachment; filename="shop_cart-1_app.html")");
  EXPECT_THAT(*page.body, ::testing::Not(::testing::HasSubstr("<a ")));
}

TEST_F(ServedRoutes, TheScrapeIsGzippedOnlyForThoseWhoAsk) {
  publish();
  auto packed = routes_.answer({.path = "/metrics", .accepts_gzip = true}, at(0));
  const auto plain = routes_.answer({.path = "/metrics"}, at(0));
  EXPECT_EQ(packed.headers["Content-Encoding"], "gzip");
  EXPECT_THAT(*packed.body, ::testing::StartsWith("\x1f\x8b"));
  EXPECT_THAT(*plain.body, ::testing::StartsWith("# HELP"));
  EXPECT_FALSE(plain.headers.contains("Content-Encoding"));
}

TEST(ListenAddress, NeedsAPort) {
  EXPECT_EQ(parse_listen_address("[::1]:80")->host, "::1");
  EXPECT_EQ(parse_listen_address(":9477")->port, 9477);
  for (const auto* text : {"9477", "localhost", "a:", "a:65536", "a:1x"})
    EXPECT_FALSE(parse_listen_address(text)) << text;
}

TEST(Printable, KeepsTextAndEscapesTheRest) {
  EXPECT_EQ(printable("naïve 日本 \"q\""), "naïve 日本 \"q\"");
  EXPECT_EQ(printable("\n\x1b\x7f|\xc2\x9b|\xc0\xaf|\xed\xa0\x80|\xe2\x82"),
            R"(\x0a\x1b\x7f|\xc2\x9b|\xc0\xaf|\xed\xa0\x80|\xe2\x82)");
}

}  // namespace
}  // namespace memscout::http
