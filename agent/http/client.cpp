#include "agent/http/client.h"

#include <curl/curl.h>

#include <array>
#include <chrono>

#include "agent/base/owned.h"
#include "agent/base/text.h"

namespace memscout::http {
namespace {

struct Download {
  std::string body;
  Bytes most_bytes = 0;
};

/// Taking less than was given ends the transfer.
std::size_t keep_downloaded(char* data, std::size_t /*one*/, std::size_t size, void* argument) {
  auto& download = *static_cast<Download*>(argument);
  if (download.body.size() + size > download.most_bytes) return 0;
  download.body.append(data, size);
  return size;
}

Error transfer_error(CURLcode code, std::string detail, const ClientRequest& request) {
  if (detail.empty()) detail = curl_easy_strerror(code);
  switch (code) {
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
      return {detail, EINVAL};
    case CURLE_COULDNT_CONNECT:
      return {detail, ECONNREFUSED};
    case CURLE_WRITE_ERROR:
      return {"the answer is larger than " + format_bytes(request.most_bytes), EFBIG};
    default:
      return {detail};
  }
}

}  // namespace

Result<ClientAnswer> get(const ClientRequest& request) {
  const Owned<CURL, curl_easy_cleanup> owner(curl_easy_init());
  if (!owner) return fail("libcurl could not start");
  auto* curl = owner.get();
  Download download{.most_bytes = request.most_bytes};
  std::array<char, CURL_ERROR_SIZE> detail{};
  const long timeout_ms = std::chrono::ceil<std::chrono::milliseconds>(request.timeout).count();
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, timeout_ms);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_downloaded);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &download);
  if (request.direct) curl_easy_setopt(curl, CURLOPT_PROXY, "");

  if (const auto code = curl_easy_perform(curl); code != CURLE_OK) {
    return tl::unexpected(transfer_error(code, detail.data(), request));
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return ClientAnswer{static_cast<int>(status), std::move(download.body)};
}

}  // namespace memscout::http
