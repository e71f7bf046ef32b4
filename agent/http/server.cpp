#include "agent/http/server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <sys/eventfd.h>

#include "agent/base/owned.h"
#include "memscout/units.h"

namespace memscout::http {
namespace {

constexpr int kClientTimeoutSeconds = 75;  // longer than a scrape interval, so that Prometheus keeps its connection
constexpr Bytes kMostHeaderBytes = 16 * kKiB;
constexpr int kMostWaitingEvents = 2048;  // about one for each client

std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }

HttpRequest request_from(evhttp_request* raw) {
  const auto* uri = evhttp_request_get_evhttp_uri(raw);
  char* peer = nullptr;
  ev_uint16_t port = 0;
  evhttp_connection_get_peer(evhttp_request_get_connection(raw), &peer, &port);
  HttpRequest request{.path = text_or_empty(evhttp_uri_get_path(uri)),
                      .peer = text_or_empty(peer),
                      .host = text_or_empty(evhttp_request_get_host(raw))};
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
                    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:");
  using Body = std::shared_ptr<const std::string>;
  if (evhttp_request_get_command(raw) != EVHTTP_REQ_HEAD && !response.body->empty()) {
    const auto release = [](const void*, std::size_t, void* body) { delete static_cast<Body*>(body); };
    evbuffer_add_reference(evhttp_request_get_output_buffer(raw), response.body->data(), response.body->size(), release,
                           new Body(response.body));
  }
  evhttp_send_reply(raw, response.status, nullptr, nullptr);
}

}  // namespace

struct HttpServer::Loop {
  static void on_request(evhttp_request* raw, void* self) {
    try {
      send_response(raw, static_cast<Loop*>(self)->handler(request_from(raw)));
    } catch (const std::exception& error) {  // it must not unwind through libevent
      send_response(raw, {500, "text/plain; charset=utf-8", std::make_shared<std::string>(error.what())});
    }
  }

  /// A crowd of clients must not take the memory and descriptors that the collector needs.
  static bufferevent* on_connection(event_base* base, void* self) {
    if (event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED) > kMostWaitingEvents) {
      auto* listener = static_cast<Loop*>(self)->listener;
      const timeval pause{.tv_sec = 1, .tv_usec = 0};
      const auto resume = [](evutil_socket_t, short, void* paused) {
        evconnlistener_enable(static_cast<evconnlistener*>(paused));
      };
      evconnlistener_disable(listener);
      event_base_once(base, -1, EV_TIMEOUT, resume, listener, &pause);
    }
    // Without this option, evhttp closes the socket before it leaves epoll, when another thread may have its number.
    auto* connection = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setwatermark(connection, EV_READ, 0, 2 * kMostHeaderBytes);
    return connection;
  }

  Descriptor socket;
  HttpHandler handler;
  Owned<event_base, event_base_free> base{event_base_new()};
  Owned<evhttp, evhttp_free> http{evhttp_new(base.get())};
  evconnlistener* listener = nullptr;  ///< `http` frees it.
};

HttpServer::HttpServer(Descriptor listening, HttpHandler handler)
    : stop_(::eventfd(0, EFD_CLOEXEC)), loop_(std::make_unique<Loop>(Loop{std::move(listening), std::move(handler)})) {
  auto* base = loop_->base.get();
  auto* http = loop_->http.get();
  evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
  evhttp_set_timeout(http, kClientTimeoutSeconds);
  evhttp_set_max_headers_size(http, kMostHeaderBytes);
  evhttp_set_max_body_size(http, 0);
  evhttp_set_gencb(http, Loop::on_request, loop_.get());
  evhttp_set_bevcb(http, Loop::on_connection, loop_.get());
  loop_->listener = evconnlistener_new(base, nullptr, nullptr, LEV_OPT_CLOSE_ON_EXEC, 0, loop_->socket.get());
  evhttp_bind_listener(http, loop_->listener);

  const auto stop = [](evutil_socket_t, short, void* loop) { event_base_loopbreak(static_cast<event_base*>(loop)); };
  event_base_once(base, stop_.get(), EV_READ, stop, base, nullptr);
  thread_ = std::thread([base] { event_base_dispatch(base); });
}

HttpServer::~HttpServer() {
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
}

}  // namespace memscout::http
