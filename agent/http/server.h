#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "agent/base/descriptor.h"
#include "agent/http/messages.h"

namespace memscout::http {

struct ServerHooks {
  std::function<Lane(const HttpRequest&)> lane_of = [](const HttpRequest&) { return Lane::at_once; };
  /// Called when it becomes unable to take new clients, and again with `raised` false when it can.
  std::function<void(const std::string& cause, bool raised)> tell_problem = [](const std::string&, bool) {};
};

/// Answers GET and HEAD. It never waits for a client, and what clients can make it hold is bounded.
class HttpServer {
 public:
  /// `handler` is called from the thread of each lane.
  HttpServer(Descriptor listening, HttpHandler handler, ServerHooks hooks = {});
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

 private:
  class Loop;

  Descriptor stop_;
  std::unique_ptr<Loop> loop_;
  std::thread thread_;
};

}  // namespace memscout::http
