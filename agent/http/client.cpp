#include "agent/http/client.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>

#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>

#include "agent/base/owned.h"
#include "memscout/units.h"

namespace memscout::http {
namespace {

constexpr int kAnswerTimeoutSeconds = 20;
constexpr Bytes kMostAnswerBytes = 256 * kMiB;

struct Exchange {
  event_base* loop;
  AgentAnswer answer;
};

void keep_answer(evhttp_request* request, void* argument) {
  auto& exchange = *static_cast<Exchange*>(argument);
  if (request != nullptr) {
    auto* input = evhttp_request_get_input_buffer(request);
    exchange.answer.status = evhttp_request_get_response_code(request);
    exchange.answer.body.resize(evbuffer_get_length(input));
    evbuffer_remove(input, exchange.answer.body.data(), exchange.answer.body.size());
  }
  event_base_loopexit(exchange.loop, nullptr);
}

}  // namespace

Error AgentAnswer::error() const {
  const auto json = nlohmann::json::parse(body, nullptr, false);
  if (json.is_object() && json.contains("error") && json["error"].is_string()) return {json["error"]};
  return {fmt::format("the answer was HTTP {}; is that address a memscout agent?", status)};
}

Result<AgentAnswer> ask_agent(const std::string& url, const std::string& route) {
  const auto full_url = url.find("://") == std::string::npos ? "http://" + url : url;
  const Owned<evhttp_uri, evhttp_uri_free> uri(evhttp_uri_parse(full_url.c_str()));
  if (!uri || !full_url.starts_with("http://") || *evhttp_uri_get_host(uri.get()) == '\0') {
    return tl::unexpected(Error{fmt::format("'{}' is not an address such as http://127.0.0.1:9477", url), EINVAL});
  }
  const std::string host = evhttp_uri_get_host(uri.get());
  const auto address = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  const int given_port = evhttp_uri_get_port(uri.get());
  const auto port = static_cast<std::uint16_t>(given_port < 0 ? 80 : given_port);
  std::string prefix = evhttp_uri_get_path(uri.get());
  if (prefix.ends_with('/')) prefix.pop_back();

  event_set_log_callback([](int, const char*) {});  // the error below says it better
  const Owned<event_base, event_base_free> loop(event_base_new());
  const Owned<evhttp_connection, evhttp_connection_free> connection(
      evhttp_connection_base_new(loop.get(), nullptr, address.c_str(), port));
  evhttp_connection_set_timeout(connection.get(), kAnswerTimeoutSeconds);
  evhttp_connection_set_max_body_size(connection.get(), kMostAnswerBytes);

  Exchange exchange{loop.get(), {}};
  auto* request = evhttp_request_new(keep_answer, &exchange);  // the connection frees it
  evhttp_add_header(evhttp_request_get_output_headers(request), "Host", fmt::format("{}:{}", host, port).c_str());
  if (evhttp_make_request(connection.get(), request, EVHTTP_REQ_GET, (prefix + route).c_str()) == 0) {
    event_base_dispatch(loop.get());
  }
  if (exchange.answer.status == 0) {
    return fail("no agent answers at {}; start one with `memscout run`, or name it with --agent URL", url);
  }
  return std::move(exchange.answer);
}

std::string query_value(std::string_view text) {
  const Owned<char, std::free> encoded(evhttp_uriencode(text.data(), static_cast<ev_ssize_t>(text.size()), 0));
  return encoded.get();
}

}  // namespace memscout::http
