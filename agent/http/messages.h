#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace memscout::http {

struct HttpRequest {
  std::string path;
  std::map<std::string, std::string> query;
  std::string peer;  ///< The client's address.
  std::string host;  ///< Its Host header, without the port.
  bool accepts_gzip = false;

  bool operator==(const HttpRequest&) const = default;
};

struct HttpResponse {
  int status = 200;
  std::string content_type;
  std::shared_ptr<const std::string> body;  ///< Shared, so that slow clients do not each hold a copy.
  std::map<std::string, std::string> headers;
};

using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

/// Each has a thread, so a request waits only for others of its own lane.
enum class Lane {
  at_once,  ///< On the thread that serves the sockets: only for answers that take no time.
  scrapes,
  reports,  ///< Refused with 503 while too many are waiting.
};

}  // namespace memscout::http
