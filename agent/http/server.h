#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "agent/base/descriptor.h"

namespace memscout::http {

struct HttpRequest {
  std::string path;
  std::map<std::string, std::string> query;
  std::string peer;  ///< The client's address.
  std::string host;  ///< Its Host header, without the port.
};

struct HttpResponse {
  int status = 200;
  std::string content_type;
  std::shared_ptr<const std::string> body;  ///< Shared, so that slow clients do not each hold a copy.
};

using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

/// Answers GET and HEAD on one thread of its own. It never waits for a client, so idle ones delay nobody.
class HttpServer {
 public:
  HttpServer(Descriptor listening, HttpHandler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

 private:
  struct Loop;

  Descriptor stop_;
  std::unique_ptr<Loop> loop_;
  std::thread thread_;
};

}  // namespace memscout::http
