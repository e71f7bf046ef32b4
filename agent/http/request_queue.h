#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "agent/http/messages.h"

struct evhttp_request;

namespace memscout::http {

/// Makes the answers of one lane, one at a time, on a thread of its own. Equal requests that wait together share one.
class RequestQueue {
 public:
  struct Job {
    evhttp_request* raw = nullptr;  ///< Only carried along.
    HttpRequest request;
    HttpResponse response;
  };

  /// `handler` must not throw. The eventfd `wake` is written to when there are answers to take.
  RequestQueue(HttpHandler handler, int wake);

  void add(evhttp_request* raw, HttpRequest request);
  [[nodiscard]] std::size_t waiting() const;
  std::vector<Job> take_answered();

 private:
  void work(const std::stop_token& stop);

  HttpHandler handler_;
  int wake_;
  mutable std::mutex mutex_;
  std::condition_variable_any added_;
  std::list<Job> waiting_;
  std::vector<Job> answered_;
  std::jthread thread_;  ///< Last, so that it stops before what it uses is destroyed.
};

}  // namespace memscout::http
