#include "agent/daemon/kubernetes/event_api.h"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "agent/base/files.h"
#include "agent/base/text.h"
#include "agent/http/client.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/json/document.h"
#include "agent/output/words/times.h"

namespace memscout::daemon {
namespace {

constexpr Seconds kApiTimeout{10};
constexpr Bytes kMostApiBytes = 64 * kKiB;     // of a token, or an answer
constexpr std::size_t kLongestMessage = 1000;  // what Kubernetes allows its newer kind of event

/// The kubelet replaces the file before the token in it expires, so it is read for each request.
Result<std::string> read_token(const KubernetesSettings& settings) {
  return read_file(settings.credentials / "token", kMostApiBytes).map([](const std::string& text) {
    return text.substr(0, text.find_first_of("\r\n"));
  });
}

Result<std::string> api_server_of_this_pod() {
  const char* host = ::secure_getenv("KUBERNETES_SERVICE_HOST");
  const char* port = ::secure_getenv("KUBERNETES_SERVICE_PORT");
  if (host == nullptr || port == nullptr) return fail("this is no pod, so set kubernetes.api_server");
  const bool is_ipv6 = std::string_view(host).find(':') != std::string_view::npos;
  return is_ipv6 ? fmt::format("https://[{}]:{}", host, port) : fmt::format("https://{}:{}", host, port);
}

std::string event_document(const PodNotice& notice, const std::string& node) {
  const double seconds = notice.time.time_since_epoch().count();
  const auto time = output::utc_text(seconds, "%Y-%m-%dT%H:%M:%SZ");
  const auto digest = std::hash<std::string>()(
      fmt::format("{} {} {} {} {}", seconds, notice.pod.container, notice.reason, notice.matter, notice.message));
  const auto fill = [&](nlohmann::json& event) {
    event = {{"apiVersion", "v1"},
             {"kind", "Event"},
             {"metadata", {{"name", fmt::format("memscout.{}.{:x}", notice.pod_uid, digest)}}},
             {"involvedObject", {{"apiVersion", "v1"}, {"kind", "Pod"}, {"uid", notice.pod_uid}}},
             {"type", notice.warning ? "Warning" : "Normal"},
             {"reason", notice.reason},
             {"message", cut_end(printable(notice.message), kLongestMessage)},
             {"firstTimestamp", time},
             {"lastTimestamp", time},
             {"count", 1},
             {"source", {{"component", "memscout"}, {"host", node}}},
             {"reportingComponent", "memscout"},
             {"reportingInstance", node}};
    auto& object = event["involvedObject"];
    event["metadata"]["namespace"] = object["namespace"] = notice.pod.pod_namespace;
    object["name"] = notice.pod.pod;
    if (!notice.pod.container.empty()) object["fieldPath"] = fmt::format("spec.containers{{{}}}", notice.pod.container);
  };
  return output::dump_document(fill, output::kOneLine);
}

Result<void> outcome_of(const http::ClientAnswer& answer) {
  constexpr int kAlreadyExists = 409;
  if (answer.status / 100 == 2 || answer.status == kAlreadyExists) return {};
  const auto status = nlohmann::json::parse(answer.body, nullptr, /*allow_exceptions=*/false);
  const bool has_message = status.contains("message") && status["message"].is_string();
  // A token that has just been replaced, too many requests, or a server in trouble.
  const bool passing = answer.status == 401 || answer.status == 429 || answer.status / 100 == 5;
  return tl::unexpected(Error{fmt::format("the API server answered HTTP {}{}", answer.status,
                                          has_message ? ": " + status["message"].get<std::string>() : ""),
                              passing ? EAGAIN : 0});
}

}  // namespace

Result<EventApi> EventApi::open(KubernetesSettings settings, std::string node) {
  const auto server = settings.api_server.empty() ? api_server_of_this_pod() : settings.api_server;
  if (!server) return tl::unexpected(server.error());
  if (const auto token = read_token(settings); !token) return fail("there is no token: {}", token.error().message);
  settings.api_server = *server;
  return EventApi(std::move(settings), std::move(node));
}

Result<void> EventApi::create(const PodNotice& notice, const std::stop_token& stop) const {
  const auto for_now = [](const Error& error) { return tl::unexpected(Error{error.message, EAGAIN}); };
  const auto token = read_token(settings_);
  if (!token) return for_now(token.error());
  const auto answer = http::Client().send({.url = fmt::format("{}/api/v1/namespaces/{}/events", settings_.api_server,
                                                              output::query_value(notice.pod.pod_namespace)),
                                           .direct = true,
                                           .timeout = kApiTimeout,
                                           .most_bytes = kMostApiBytes,
                                           .body = event_document(notice, node_),
                                           .headers = {"Content-Type: application/json"},
                                           .bearer_token = *token,
                                           .tls = {.ca_file = settings_.credentials / "ca.crt"},
                                           .stop = stop});
  return answer ? outcome_of(*answer) : for_now(answer.error());
}

}  // namespace memscout::daemon
