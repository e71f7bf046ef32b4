#include "agent/http/prometheus_client.h"

#include <algorithm>
#include <array>
#include <memory>
#include <nlohmann/json.hpp>

#include "agent/base/quantity.h"
#include "agent/base/text.h"
#include "agent/http/libcurl.h"
#include "agent/output/html/svg_markup.h"

namespace memscout::http {
namespace {

/// Each pause is twice the last, so a server that stays busy is given up after about a quarter of a minute.
constexpr int kMostTries = 6;
constexpr Seconds kFirstPause{0.5};
/// Nobody waits for longer than this at a terminal, whatever Retry-After says.
constexpr Seconds kLongestPause{120};
/// A server that times out on a question, and on two ever smaller ones, is not slow but stuck.
constexpr int kMostTimeouts = 3;
constexpr int kMostRedirects = 3;
/// A refusal may quote its query, but one that is larger than this is not worth parsing.
constexpr Bytes kLongestRefusalBytes = 256 * kKiB;

/// Empty if the URL is malformed, or has no such part.
std::string url_part(const std::string& url, CURLUPart part, unsigned flags = 0) {
  const auto& curl = *libcurl();
  const std::unique_ptr<CURLU, decltype(curl.url_cleanup)> parsed(curl.url(), curl.url_cleanup);
  char* text = nullptr;
  if (curl.url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK) {
    curl.url_get(parsed.get(), part, &text, flags);
  }
  const std::unique_ptr<char, decltype(curl.free)> owner(text, curl.free);
  return text == nullptr ? "" : text;
}

std::string url_origin(const std::string& url) {
  const auto port = url_part(url, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  return fmt::format("{}://{}{}", url_part(url, CURLUPART_SCHEME), lower_case(url_part(url, CURLUPART_HOST)),
                     port.empty() ? "" : ":" + port);
}

/// People paste the address of the API, or of the page that they have open.
std::string path_prefix(const std::string& url) {
  auto path = url_part(url, CURLUPART_PATH);
  path.resize(std::min(path.size(), path.rfind("/api/v1/query")));
  for (const std::string_view ending : {"/", "/api/v1", "/graph", "/query"}) {
    if (path.ends_with(ending)) path.resize(path.size() - ending.size());
  }
  return path;
}

/// The `error` of the API's JSON, or a proxy's plain text. A page of HTML says nothing that its status does not.
std::string stated_cause(const std::string& body) {
  if (body.size() > kLongestRefusalBytes) return "";
  const auto document = nlohmann::json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (document.contains("error") && document["error"].is_string()) return document["error"].get<std::string>();
  return body.find('<') == std::string::npos ? body.substr(0, body.find('\n')) : "";
}

/// Prometheus, Thanos, Mimir and VictoriaMetrics agree on no status for a query that is past one of their limits.
bool asks_for_less(int status, const std::string& cause) {
  if (status == 413 || status == 414 || status == 422 || status == 431 || status == 504) return true;
  if (status != 400 && status < 500) return false;
  const auto said = lower_case(cause);
  return std::ranges::any_of(std::array{"exceed", "too many samples", "too large", "too long", "timed out"},
                             [&](const char* words) { return said.find(words) != std::string::npos; });
}

std::string_view way_on(int status) {
  switch (status) {
    case 401:
    case 403:
      return "; give credentials that it accepts with --bearer-token-file, --basic-auth-file or --header-file";
    case 404:
      return "; if its API is under a path prefix, put that in the URL";
    default:
      return "";
  }
}

}  // namespace

Result<PrometheusClient> PrometheusClient::open(ClientRequest request, Pause pause) {
  if (!libcurl()) return tl::unexpected(libcurl().error());
  const auto url = request.url.find("://") == std::string::npos ? "http://" + request.url : request.url;
  const auto scheme = url_part(url, CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return fail("it is not a URL such as http://localhost:9090");

  PrometheusClient client(std::move(request), std::move(pause));
  client.address_ = url_origin(url) + path_prefix(url);
  client.fixed_query_ = url_part(url, CURLUPART_QUERY);
  const auto password = url_part(url, CURLUPART_PASSWORD, CURLU_URLDECODE);
  client.url_has_password_ = !password.empty();
  if (const auto user = url_part(url, CURLUPART_USER, CURLU_URLDECODE); !user.empty()) {
    auto& credentials = client.request_.user_and_password;
    if (!credentials.empty() || !client.request_.bearer_token.empty()) {
      return fail("it names a user, and a file gives credentials too");
    }
    credentials = user + ":" + password;
  }
  return client;
}

Result<std::string> PrometheusClient::ask(std::string_view route, const Parameters& parameters) {
  auto url = fmt::format("{}/api/v1/{}?", address_, route);
  for (const auto& [name, value] : parameters) {
    url += fmt::format("{}={}&", output::query_value(name), output::query_value(value));
  }
  url += fixed_query_;
  if (url.ends_with('&')) url.pop_back();

  auto backoff = kFirstPause;
  for (int tries = 1;; ++tries, backoff *= 2) {
    auto answer = follow_redirects(url);
    if (answer && answer->status == 200) {
      has_answered_ = true;
      timeouts_in_a_row_ = 0;
      return std::move(answer->body);
    }
    const auto error = explain(answer);
    if (error.code != EAGAIN) return tl::unexpected(error);
    if (tries == kMostTries) return fail("{} ({} tries)", error.message, tries);
    const auto wait = std::max(backoff, answer ? answer->retry_after.value_or(backoff) : backoff);
    if (wait > kLongestPause)
      return fail("{}, and it asks to be left alone for {}", error.message, format_duration(wait));
    pause_(wait, error.message);
  }
}

/// Only within the server, since credentials and headers go with every request.
Result<ClientAnswer> PrometheusClient::follow_redirects(std::string url) {
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    request_.url = url;
    auto answer = client_.send(request_);
    if (!answer || answer->redirect.empty()) return answer;
    url = answer->redirect;
    if (url_origin(url) != url_origin(address_)) {
      return fail("it redirects to {}{}, which is not followed; if that is the server, give its URL", url_origin(url),
                  path_prefix(url));
    }
  }
  return fail("it redirects more than {} times", kMostRedirects);
}

/// The code is EAGAIN where the same question may be answered later.
Error PrometheusClient::explain(const Result<ClientAnswer>& answer) {
  constexpr std::size_t kLongestCause = 300;
  if (answer) {
    const int status = answer->status;
    const auto cause = cut_end(printable(without_secrets(stated_cause(answer->body))), kLongestCause);
    const auto message = fmt::format("HTTP {}{}{}{}", status, cause.empty() ? "" : ": ", cause, way_on(status));
    if (!answer->retry_after && asks_for_less(status, cause)) return {message, E2BIG};
    return {message, status == 408 || status == 429 || (status >= 500 && status != 501) ? EAGAIN : 0};
  }
  const auto message = without_secrets(answer.error().message);
  switch (answer.error().code) {
    case EFBIG:
      return {message, E2BIG};
    case ETIMEDOUT:
      return {message + "; see --timeout", ++timeouts_in_a_row_ < kMostTimeouts ? E2BIG : 0};
    case ECONNRESET:
      return {message, EAGAIN};
    case ECONNREFUSED:  // one that was there a moment ago may be restarting
      return {message, has_answered_ ? EAGAIN : 0};
    case EPROTO:
      return {message + "; see --ca-file and --cert-file"};
    default:
      return {message};
  }
}

/// Proxies like to quote what they refuse.
std::string PrometheusClient::without_secrets(std::string text) const {
  constexpr std::size_t kShortestSecret = 4;  // hiding every "1" would garble the message, and so give it away
  const auto after = [](const std::string& whole, std::size_t mark) { return whole.substr(mark + 1); };
  std::vector secrets{request_.bearer_token, after(request_.user_and_password, request_.user_and_password.find(':')),
                      fixed_query_};
  for (const auto& header : request_.headers) secrets.push_back(after(header, header.find_last_of(": ")));
  for (const auto& secret : secrets) {
    if (secret.size() < kShortestSecret) continue;
    for (auto at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 1)) {
      text.replace(at, secret.size(), "***");
    }
  }
  // Basic credentials come back encoded.
  if (const auto basic = text.find("Basic "); basic != std::string::npos) text.replace(basic, text.size(), "Basic ***");
  return text;
}

}  // namespace memscout::http
