#include "agent/http/agent_client.h"

#include "agent/http/client.h"
#include "agent/output/json/answers.h"

namespace memscout::http {

Result<std::string> ask_agent(const std::string& url, const std::string& route, Seconds timeout) {
  auto base = url.find("://") == std::string::npos ? "http://" + url : url;
  const bool has_host = !base.ends_with("://");  // else the route's first word would pass for one
  if (base.ends_with('/')) base.pop_back();
  const auto malformed = [&url] {
    return tl::unexpected(Error{fmt::format("'{}' is not an address such as http://127.0.0.1:9477", url), EINVAL});
  };
  if (!has_host) return malformed();
  auto answer = get({.url = base + route, .direct = true, .timeout = timeout});
  if (!answer) {
    const auto& [cause, code] = answer.error();
    if (code == EINVAL) return malformed();
    if (code == EFBIG || code == ELIBACC) return tl::unexpected(answer.error());
    return tl::unexpected(
        Error{fmt::format("no agent answers at {}{}; start one with `memscout run`, or name it with --agent URL", url,
                          code == ECONNREFUSED ? "" : " (" + cause + ")"),
              ECONNREFUSED});
  }
  const int status = answer->status;
  if (status == 200) return std::move(answer->body);
  const auto refusal = output::read_json<output::Refusal>(answer->body);
  if (!refusal) return fail("the answer was HTTP {}; is that address a memscout agent?", status);
  return tl::unexpected(Error{refusal->error, status == 400 || status == 404 || status == 409 ? EINVAL : 0});
}

}  // namespace memscout::http
