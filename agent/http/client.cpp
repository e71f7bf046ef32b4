#include "agent/http/client.h"

#include <array>
#include <chrono>

#include "agent/base/text.h"
#include "agent/http/libcurl.h"

namespace memscout::http {
namespace {

/// An answer may rightly take minutes, but a connection that takes this long is not coming.
constexpr long kLongestConnectSeconds = 10;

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

/// libcurl asks at least once a second.
int is_stopped(void* stop, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  return static_cast<const std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

Error transfer_error(CURLcode code, std::string detail, const ClientRequest& request) {
  if (detail.empty()) detail = libcurl()->easy_strerror(code);
  switch (code) {
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
      return {detail, EINVAL};
    case CURLE_COULDNT_CONNECT:
      return {detail, ECONNREFUSED};
    case CURLE_OPERATION_TIMEDOUT:
      return {detail, ETIMEDOUT};
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return {detail, ECONNRESET};
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CERTPROBLEM:
      return {detail, EPROTO};
    case CURLE_WRITE_ERROR:
      return {"the answer is larger than " + format_bytes(request.most_bytes), EFBIG};
    default:
      return {detail};
  }
}

void set_credentials(CURL* curl, const ClientRequest& request) {
  const auto set_if_given = [curl](CURLoption option, const std::string& value) {
    if (!value.empty()) libcurl()->easy_setopt(curl, option, value.c_str());
  };
  set_if_given(CURLOPT_USERPWD, request.user_and_password);
  set_if_given(CURLOPT_XOAUTH2_BEARER, request.bearer_token);
  if (!request.bearer_token.empty()) libcurl()->easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  set_if_given(CURLOPT_CAINFO, request.tls.ca_file);
  if (!request.tls.ca_file.empty()) libcurl()->easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  set_if_given(CURLOPT_SSLCERT, request.tls.certificate_file);
  set_if_given(CURLOPT_SSLKEY, request.tls.key_file);
  if (request.tls.verify) return;
  libcurl()->easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
  libcurl()->easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
}

ClientAnswer finished_answer(CURL* curl, std::string body) {
  long status = 0;
  const char* redirect = nullptr;
  curl_off_t wait_seconds = 0;
  libcurl()->easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  libcurl()->easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
  libcurl()->easy_getinfo(curl, CURLINFO_RETRY_AFTER, &wait_seconds);
  return {static_cast<int>(status), std::move(body), redirect == nullptr ? "" : redirect,
          wait_seconds > 0 ? std::optional(Seconds(wait_seconds)) : std::nullopt};
}

}  // namespace

Result<ClientAnswer> Client::send(const ClientRequest& request) {
  if (!libcurl()) return tl::unexpected(libcurl().error());
  if (!curl_) curl_.reset(libcurl()->easy_init(), libcurl()->easy_cleanup);
  if (!curl_) return fail("libcurl could not start");
  auto* curl = curl_.get();
  libcurl()->easy_reset(curl);
  std::unique_ptr<curl_slist, decltype(Libcurl::slist_free_all)> headers(nullptr, libcurl()->slist_free_all);
  for (const auto& header : request.headers) headers.reset(libcurl()->slist_append(headers.release(), header.c_str()));
  Download download{.most_bytes = request.most_bytes};
  std::array<char, CURL_ERROR_SIZE> detail{};
  const long timeout_ms = std::chrono::ceil<std::chrono::milliseconds>(request.timeout).count();
  libcurl()->easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  libcurl()->easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  libcurl()->easy_setopt(curl, CURLOPT_TIMEOUT_MS, timeout_ms);
  libcurl()->easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kLongestConnectSeconds);
  libcurl()->easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  libcurl()->easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_downloaded);
  libcurl()->easy_setopt(curl, CURLOPT_WRITEDATA, &download);
  libcurl()->easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_stopped);
  libcurl()->easy_setopt(curl, CURLOPT_XFERINFODATA, &request.stop);
  libcurl()->easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  if (request.direct) libcurl()->easy_setopt(curl, CURLOPT_PROXY, "");
  if (request.compressed) libcurl()->easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  if (request.body) {
    libcurl()->easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
    libcurl()->easy_setopt(curl, CURLOPT_POSTFIELDS, request.body->data());
  }
  libcurl()->easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  set_credentials(curl, request);

  if (const auto code = libcurl()->easy_perform(curl); code != CURLE_OK) {
    return tl::unexpected(transfer_error(code, detail.data(), request));
  }
  return finished_answer(curl, std::move(download.body));
}

}  // namespace memscout::http
