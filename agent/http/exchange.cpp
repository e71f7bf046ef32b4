#include "agent/http/exchange.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>

#include "agent/base/parsing.h"

namespace memscout::http {
namespace {

std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }

/// In a header such as "br, gzip;q=0.5". A weight of 0 refuses it.
bool lists_gzip(std::string header) {
  std::erase(header, ' ');
  for (std::string_view rest = header; !rest.empty();) {
    auto weight = take_until(rest, ',');
    if (take_until(weight, ';') != "gzip") continue;
    return weight.empty() || weight.find_first_of("123456789") != std::string_view::npos;
  }
  return false;
}

}  // namespace

HttpRequest request_from(evhttp_request* raw) {
  const auto* uri = evhttp_request_get_evhttp_uri(raw);
  char* peer = nullptr;
  ev_uint16_t port = 0;
  evhttp_connection_get_peer(evhttp_request_get_connection(raw), &peer, &port);
  HttpRequest request{.path = text_or_empty(evhttp_uri_get_path(uri)),
                      .peer = text_or_empty(peer),
                      .host = text_or_empty(evhttp_request_get_host(raw)),
                      .accepts_gzip = lists_gzip(
                          text_or_empty(evhttp_find_header(evhttp_request_get_input_headers(raw), "Accept-Encoding")))};
  evkeyvalq pairs{};
  if (evhttp_parse_query_str(text_or_empty(evhttp_uri_get_query(uri)).c_str(), &pairs) == 0) {
    for (const auto* pair = pairs.tqh_first; pair != nullptr; pair = pair->next.tqe_next)
      request.query[pair->key] = pair->value;
    evhttp_clear_headers(&pairs);
  }
  return request;
}

void send_response(evhttp_request* raw, const HttpResponse& response) {
  auto* headers = evhttp_request_get_output_headers(raw);
  evhttp_add_header(headers, "Content-Type", response.content_type.c_str());
  evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
  evhttp_add_header(headers, "Cache-Control", "no-store");
  evhttp_add_header(headers, "Content-Security-Policy",
                    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; "
                    "connect-src 'self'");
  for (const auto& [name, value] : response.headers) evhttp_add_header(headers, name.c_str(), value.c_str());
  using Body = std::shared_ptr<const std::string>;
  if (evhttp_request_get_command(raw) != EVHTTP_REQ_HEAD && !response.body->empty()) {
    const auto release = [](const void*, std::size_t, void* body) { delete static_cast<Body*>(body); };
    evbuffer_add_reference(evhttp_request_get_output_buffer(raw), response.body->data(), response.body->size(), release,
                           new Body(response.body));
  }
  evhttp_send_reply(raw, response.status, nullptr, nullptr);
}

}  // namespace memscout::http
