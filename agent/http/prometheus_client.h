#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/http/client.h"

namespace memscout::http {

/// Asks a Prometheus, or anything with its API, one question at a time. No error of its holds a credential.
class PrometheusClient {
 public:
  using Parameters = std::vector<std::pair<std::string, std::string>>;

  /// Lets that much time pass before another try. `why` is what went wrong.
  using Pause = std::function<void(Seconds wait, const std::string& why)>;

  /// `request` has the server's URL, with any path prefix, and what every request is to carry.
  static Result<PrometheusClient> open(ClientRequest request, Pause pause);

  /// The body of the answer to /api/v1/ROUTE. A busy server is asked again, after a pause. The error's code is E2BIG
  /// if a smaller question might be answered.
  Result<std::string> ask(std::string_view route, const Parameters& parameters);

  /// The server's URL without its credentials and its query.
  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] bool url_has_password() const { return url_has_password_; }

 private:
  PrometheusClient(ClientRequest request, Pause pause) : request_(std::move(request)), pause_(std::move(pause)) {}

  Result<ClientAnswer> follow_redirects(std::string url);
  Error explain(const Result<ClientAnswer>& answer);
  [[nodiscard]] std::string without_secrets(std::string text) const;

  Client client_;
  ClientRequest request_;
  Pause pause_;
  std::string address_;
  std::string fixed_query_;  ///< What the user's URL has after its '?'.
  bool url_has_password_ = false;
  bool has_answered_ = false;
  int timeouts_in_a_row_ = 0;
};

}  // namespace memscout::http
