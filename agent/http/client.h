#pragma once

#include <string>

#include "memscout/result.h"
#include "memscout/units.h"

namespace memscout::http {

struct ClientRequest {
  std::string url;      ///< http or https.
  bool direct = false;  ///< Past any proxy that the environment names.
  Seconds timeout{20};  ///< For the whole exchange.
  Bytes most_bytes = 256 * kMiB;
};

struct ClientAnswer {
  int status = 0;
  std::string body;
};

/// Any status is an answer, and redirects are not followed. The error's code is EINVAL for a malformed URL,
/// ECONNREFUSED if nothing listens there, and EFBIG for a body of more than `most_bytes`.
Result<ClientAnswer> get(const ClientRequest& request);

}  // namespace memscout::http
