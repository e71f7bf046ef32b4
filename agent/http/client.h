#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "memscout/result.h"
#include "memscout/units.h"

namespace memscout::http {

struct TlsOptions {
  std::string ca_file;  ///< Trusted in place of the system's authorities.
  std::string certificate_file;
  std::string key_file;
  bool verify = true;
};

struct ClientRequest {
  std::string url;      ///< http or https.
  bool direct = false;  ///< Past any proxy that the environment names.
  Seconds timeout{20};  ///< For the whole exchange.
  Bytes most_bytes = 256 * kMiB;
  std::optional<std::string> body;   ///< Makes it a POST.
  std::vector<std::string> headers;  ///< Each is "Name: value".
  std::string bearer_token;
  std::string user_and_password;  ///< "USER:PASSWORD", for basic authentication.
  TlsOptions tls;
  bool compressed = false;  ///< Lets the server compress the answer. `most_bytes` counts what that unpacks to.
  std::stop_token stop;     ///< Makes it fail within a second.
};

struct ClientAnswer {
  int status = 0;
  std::string body;
  std::string redirect;                ///< The whole URL that a redirect points to.
  std::optional<Seconds> retry_after;  ///< The wait that the server asks for.
};

/// Keeps its connection open from one request to the next.
class Client {
 public:
  /// Any status is an answer, and redirects are not followed. The error's code is EINVAL for a malformed URL,
  /// ECONNREFUSED if nothing listens there, ETIMEDOUT, ECONNRESET for an answer that broke off, EPROTO for a failure of
  /// TLS, and EFBIG for a body of more than `most_bytes`.
  Result<ClientAnswer> send(const ClientRequest& request);

 private:
  std::shared_ptr<void> curl_;
};

/// One request on a connection of its own.
inline Result<ClientAnswer> get(const ClientRequest& request) { return Client().send(request); }

}  // namespace memscout::http
