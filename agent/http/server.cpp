#include "agent/http/server.h"

#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <sys/eventfd.h>

#include "agent/base/owned.h"
#include "agent/http/connections.h"
#include "agent/http/exchange.h"
#include "agent/http/request_queue.h"
#include "memscout/result.h"
#include "memscout/units.h"

namespace memscout::http {
namespace {

constexpr int kClientTimeoutSeconds = 75;  // longer than a scrape interval, so that Prometheus keeps its connection
constexpr Bytes kMostHeaderBytes = 16 * kKiB;
constexpr timeval kPauseWhenFull{.tv_sec = 0, .tv_usec = 25'000};
constexpr timeval kPauseAfterFailure{.tv_sec = 0, .tv_usec = 250'000};
constexpr timeval kCalmEndsProblem{.tv_sec = 5, .tv_usec = 0};

/// An exception must not unwind through libevent, or end a lane's thread.
HttpHandler without_exceptions(HttpHandler handler) {
  return [handler = std::move(handler)](const HttpRequest& request) -> HttpResponse {
    try {
      return handler(request);
    } catch (const std::exception& error) {
      return {500, "text/plain; charset=utf-8", std::make_shared<std::string>(error.what())};
    }
  };
}

HttpResponse too_many_waiting() {
  return {503,
          "application/json",
          std::make_shared<std::string>(R"({"error":"too many reports are being asked for at once; try again"})"),
          {{"Retry-After", "1"}}};
}

}  // namespace

class HttpServer::Loop {
 public:
  Loop(Descriptor listening, HttpHandler handler, ServerHooks hooks)
      : socket_(std::move(listening)), handler_(without_exceptions(std::move(handler))), hooks_(std::move(hooks)) {
    auto* http = http_.get();
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_timeout(http, kClientTimeoutSeconds);
    evhttp_set_max_headers_size(http, kMostHeaderBytes);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_gencb(
        http, [](evhttp_request* raw, void* self) { static_cast<Loop*>(self)->take_request(raw); }, this);
    evhttp_set_bevcb(
        http, [](event_base*, void* self) { return static_cast<Loop*>(self)->take_client(); }, this);
    evhttp_bind_listener(http, listener_);
    evconnlistener_set_error_cb(listener_, [](evconnlistener*, void*) { running_here->back_off(); });
    event_add(answers_.get(), nullptr);
  }

  void run_until_readable(int stop) {
    running_here = this;
    const auto end = [](evutil_socket_t, short, void* base) { event_base_loopbreak(static_cast<event_base*>(base)); };
    event_base_once(base_.get(), stop, EV_READ, end, base_.get(), nullptr);
    event_base_dispatch(base_.get());
    connections_.admit_arrivals();
  }

 private:
  using OwnedEvent = Owned<event, event_free>;

  template <void (Loop::*kMethod)()>
  OwnedEvent event_for(int descriptor = -1, short when = 0) {
    const auto call = [](evutil_socket_t, short, void* self) { (static_cast<Loop*>(self)->*kMethod)(); };
    return OwnedEvent(event_new(base_.get(), descriptor, when, call, this));
  }

  bufferevent* take_client() {
    // Without this option, evhttp closes the socket before it leaves epoll, when another thread may have its number.
    auto* buffers = bufferevent_socket_new(base_.get(), -1, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setwatermark(buffers, EV_READ, 0, 2 * kMostHeaderBytes);
    connections_.arrive(buffers);
    event_active(admission_.get(), 0, 0);
    if (connections_.full()) pause(kPauseWhenFull);
    return buffers;
  }

  void admit() { connections_.admit_arrivals(); }

  void pause(const timeval& time) {
    evconnlistener_disable(listener_);
    event_add(resumption_.get(), &time);
  }

  void resume() {
    connections_.make_room();
    if (connections_.full()) return pause(kPauseWhenFull);
    evconnlistener_enable(listener_);
  }

  /// A client that cannot be accepted, as for want of a descriptor, would wake the loop again at once.
  void back_off() {
    const Error error = fail_errno("new clients cannot be accepted").value();
    if (problem_.empty()) hooks_.tell_problem(problem_ = error.message, true);
    event_add(calm_.get(), &kCalmEndsProblem);
    pause(kPauseAfterFailure);
  }

  void end_problem() { hooks_.tell_problem(std::exchange(problem_, {}), false); }

  void take_request(evhttp_request* raw) {
    auto request = request_from(raw);
    const auto lane = hooks_.lane_of(request);
    if (lane == Lane::at_once) return answer(raw, handler_(request));
    // Those that wait keep their places, so some must be left for health checks and scrapes.
    if (lane == Lane::reports && reports_.waiting() >= connections_.most() / 4 * 3)
      return answer(raw, too_many_waiting());
    connections_.note_waiting(evhttp_request_get_connection(raw));
    (lane == Lane::scrapes ? scrapes_ : reports_).add(raw, std::move(request));
  }

  void send_answers() {
    eventfd_t ignored = 0;
    ::eventfd_read(wake_.get(), &ignored);
    for (auto* queue : {&scrapes_, &reports_}) {
      for (const auto& job : queue->take_answered()) answer(job.raw, job.response);
    }
  }

  void answer(evhttp_request* raw, const HttpResponse& response) {
    connections_.note_answer(evhttp_request_get_connection(raw), response.body);
    send_response(raw, response);
  }

  /// The listener's callback for errors gets evhttp's argument, not ours.
  static inline thread_local Loop* running_here = nullptr;

  Descriptor socket_;
  HttpHandler handler_;
  ServerHooks hooks_;
  std::string problem_;
  Descriptor wake_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  Connections connections_;  ///< Before `http_`, which tells it of each that it closes.
  Owned<event_base, event_base_free> base_{event_base_new()};
  Owned<evhttp, evhttp_free> http_{evhttp_new(base_.get())};
  /// `http_` frees it.
  evconnlistener* listener_ =
      evconnlistener_new(base_.get(), nullptr, nullptr, LEV_OPT_CLOSE_ON_EXEC, 0, socket_.get());
  OwnedEvent admission_ = event_for<&Loop::admit>();
  OwnedEvent resumption_ = event_for<&Loop::resume>();
  OwnedEvent calm_ = event_for<&Loop::end_problem>();
  OwnedEvent answers_ = event_for<&Loop::send_answers>(wake_.get(), EV_READ | EV_PERSIST);
  RequestQueue scrapes_{handler_, wake_.get()};
  RequestQueue reports_{handler_, wake_.get()};
};

HttpServer::HttpServer(Descriptor listening, HttpHandler handler, ServerHooks hooks)
    : stop_(::eventfd(0, EFD_CLOEXEC)),
      loop_(std::make_unique<Loop>(std::move(listening), std::move(handler), std::move(hooks))),
      thread_([this] { loop_->run_until_readable(stop_.get()); }) {}

HttpServer::~HttpServer() {
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
}

}  // namespace memscout::http
