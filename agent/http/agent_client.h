#pragma once

#include <string>
#include <string_view>

#include "agent/http/client.h"
#include "agent/output/json/document.h"
#include "memscout/result.h"

namespace memscout::http {

/// The body of `route` (with its query) from the agent at `url`, never through a proxy. The error's code is EINVAL if
/// `url` is malformed or the query names no one target, and ECONNREFUSED if nothing answers.
Result<std::string> ask_agent(const std::string& url, const std::string& route,
                              Seconds timeout = ClientRequest().timeout);

/// What `ask_agent` gave, as a type of the model. `what` names that for the user: "a list of targets".
template <Described T>
Result<T> read_answer(const Result<std::string>& body, std::string_view what) {
  if (!body) return tl::unexpected(body.error());
  auto value = output::read_json<T>(*body);
  if (value) return value;
  return fail("the answer is not {} that this version can show; is that address a memscout agent? ({})", what,
              value.error().message);
}

}  // namespace memscout::http
