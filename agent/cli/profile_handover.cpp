#include "agent/cli/profile_handover.h"

#include <csignal>
#include <thread>

#include "agent/base/parsing.h"
#include "agent/cli/user_output.h"
#include "agent/http/listener.h"
#include "agent/http/server.h"
#include "agent/output/json/answers.h"

namespace memscout::cli {
namespace {

constexpr std::string_view kHandoverAnnouncement = "the profile is ready on loopback port ";

}  // namespace

Result<void> hand_over(const Profile& profile) {
  constexpr std::chrono::seconds kTimeToFetch{30};
  auto listener = http::listen_on({.host = "127.0.0.1"});
  if (!listener) return tl::unexpected(listener.error());
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));  // the plugin may leave before its answer
  const auto body = std::make_shared<const std::string>(output::write_json(output::ProfileAnswer{profile}));
  const http::HttpServer server(std::move(listener->socket), [body](const http::HttpRequest& request) {
    if (request.path == kHandoverRoute && http::is_loopback(request.host))
      return http::HttpResponse{200, "application/json", body};
    return http::HttpResponse{404, "text/plain", std::make_shared<const std::string>()};
  });
  print_note(std::string(kHandoverAnnouncement) + listener->url.substr(listener->url.rfind(':') + 1));
  std::this_thread::sleep_for(kTimeToFetch);
  return {};
}

std::optional<int> handover_port(std::string_view log) {
  const auto at = log.rfind(kHandoverAnnouncement);
  if (at == std::string_view::npos) return std::nullopt;
  log.remove_prefix(at + kHandoverAnnouncement.size());
  const auto port = parse_number(take_until(log, '\n'));
  return port ? std::optional(static_cast<int>(*port)) : std::nullopt;
}

}  // namespace memscout::cli
