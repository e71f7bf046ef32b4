#include "agent/http/server.h"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <csignal>
#include <optional>

#include "agent/http/client.h"
#include "agent/http/listener.h"
#include "agent/http/routes.h"

namespace memscout::http {
namespace {

/// Its reports have `report_bytes_` each, and wait for `let_reports_go`.
class CrowdedServer : public ::testing::Test {
 protected:
  CrowdedServer() {
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    auto listener = listen_on({"127.0.0.1", 0}).value();
    url_ = listener.url;
    server_.emplace(
        std::move(listener.socket), [this](const HttpRequest& request) { return answer(request); },
        ServerHooks{.lane_of = Routes::lane_of});
  }
  ~CrowdedServer() override { let_reports_go(); }

  void let_reports_go() {
    reports_may_go_ = true;
    reports_may_go_.notify_all();
  }

  /// A client that sends `request` and reads nothing.
  [[nodiscard]] Descriptor client(const std::string& request) const {
    Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address{
        .sin_family = AF_INET,
        .sin_port = htons(static_cast<std::uint16_t>(std::stoi(url_.substr(url_.rfind(':') + 1)))),
        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    EXPECT_EQ(::write(socket.get(), request.data(), request.size()), std::ssize(request));
    return socket;
  }
  static std::string request_for(const std::string& route, const std::string& headers = "") {
    return "GET " + route + " HTTP/1.1\r\nHost: localhost\r\n" + headers + "\r\n";
  }
  static std::string start_of_answer(const Descriptor& client) {
    std::array<char, 1024> text{};
    return {text.data(),
            static_cast<std::size_t>(std::max<ssize_t>(::read(client.get(), text.data(), text.size()), 0))};
  }
  [[nodiscard]] int status_of(const std::string& route) const {
    return get({.url = url_ + route, .direct = true, .timeout = Seconds(60)}).value_or(ClientAnswer()).status;
  }

  std::atomic<Bytes> report_bytes_ = 10;
  std::atomic<int> reports_made_ = 0;
  std::atomic<int> reports_alive_ = 0;

 private:
  HttpResponse answer(const HttpRequest& request) {
    if (Routes::lane_of(request) != Lane::reports)
      return {request.accepts_gzip ? 206 : 200, "text/plain", std::make_shared<std::string>()};
    reports_may_go_.wait(false);
    ++reports_made_;
    ++reports_alive_;
    const auto release = [this](const std::string* body) {
      delete body;
      --reports_alive_;
    };
    return {200, "text/plain", {new std::string(report_bytes_, 'x'), release}};
  }

  std::string url_;
  std::atomic<bool> reports_may_go_ = false;
  std::optional<HttpServer> server_;
};

TEST_F(CrowdedServer, HealthAndScrapesDoNotWaitForReportsAndEqualReportsAreMadeOnce) {
  std::vector<Descriptor> clients(50);
  for (auto& each : clients) each = client(request_for("/api/v1/targets"));
  EXPECT_EQ(status_of("/healthz"), 200);
  EXPECT_EQ(status_of("/metrics"), 200);
  let_reports_go();
  for (const auto& each : clients) EXPECT_THAT(start_of_answer(each), ::testing::StartsWith("HTTP/1.1 200"));
  EXPECT_EQ(reports_made_, 1);
}

TEST_F(CrowdedServer, TooManyReportsAreRefusedAndSilentClientsLoseTheirPlaces) {
  std::vector<Descriptor> clients(200);
  for (auto& each : clients) each = client(request_for("/api/v1/targets"));
  for (int silent = 0; silent < 300; ++silent) clients.push_back(client(silent % 2 == 0 ? "" : "GET /"));
  EXPECT_EQ(status_of("/healthz"), 200);
  EXPECT_EQ(status_of("/api/v1/numa"), 503);
  let_reports_go();
  EXPECT_THAT(start_of_answer(clients.front()), ::testing::StartsWith("HTTP/1.1 200"));
}

TEST_F(CrowdedServer, ClientsThatNeverReadHoldBoundedMemory) {
  report_bytes_ = 4 * kMiB;
  let_reports_go();
  std::vector<Descriptor> clients;
  for (int number = 0; number < 12; ++number) {
    clients.push_back(client(request_for("/api/v1/targets?n=" + std::to_string(number))));
    EXPECT_THAT(start_of_answer(clients.back()), ::testing::StartsWith("HTTP/1.1 200"));
  }
  EXPECT_EQ(status_of("/healthz"), 200);
  EXPECT_EQ(reports_made_, 12);
  EXPECT_LE(reports_alive_, 4);
  EXPECT_EQ(status_of("/api/v1/targets"), 200) << "one that reads still gets all of its answer";
}

TEST_F(CrowdedServer, KnowsWhoAcceptsGzip) {
  for (const auto& [header, accepts] :
       {std::pair{"gzip", true}, {"br, gzip; q=0.5", true}, {"gzip;q=0.0, br", false}, {"identity", false}}) {
    const auto asking = client(request_for("/metrics", std::string("accept-encoding: ") + header + "\r\n"));
    EXPECT_THAT(start_of_answer(asking), ::testing::StartsWith(accepts ? "HTTP/1.1 206" : "HTTP/1.1 200")) << header;
  }
}

}  // namespace
}  // namespace memscout::http
