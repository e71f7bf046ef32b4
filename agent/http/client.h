#pragma once

#include <string>
#include <string_view>

#include "memscout/result.h"

namespace memscout::http {

struct AgentAnswer {
  int status = 0;
  std::string body;

  /// What the agent said was wrong, for any status but 200.
  [[nodiscard]] Error error() const;
};

/// GETs `route` (with its query) from the agent at `url`. It is an error only if nothing answers there in time;
/// the error's code is EINVAL if `url` is malformed.
Result<AgentAnswer> ask_agent(const std::string& url, const std::string& route);

/// Percent-encodes a query's value.
std::string query_value(std::string_view text);

}  // namespace memscout::http
