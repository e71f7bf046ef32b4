#include "agent/http/libcurl.h"

#include <dlfcn.h>

#include <cerrno>

namespace memscout::http {
namespace {

Result<Libcurl> load_libcurl() {
  void* library = ::dlopen("libcurl.so.4", RTLD_NOW);  // the scripts in packaging/ name it too
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread
  if (library == nullptr) return tl::unexpected(Error{::dlerror(), ELIBACC});
  Libcurl curl{};
  const auto find = [library]<typename Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(::dlsym(library, name));
  };
  find(curl.easy_init, "curl_easy_init");
  find(curl.easy_reset, "curl_easy_reset");
  find(curl.easy_setopt, "curl_easy_setopt");
  find(curl.easy_perform, "curl_easy_perform");
  find(curl.easy_getinfo, "curl_easy_getinfo");
  find(curl.easy_strerror, "curl_easy_strerror");
  find(curl.easy_cleanup, "curl_easy_cleanup");
  find(curl.slist_append, "curl_slist_append");
  find(curl.slist_free_all, "curl_slist_free_all");
  find(curl.url, "curl_url");
  find(curl.url_set, "curl_url_set");
  find(curl.url_get, "curl_url_get");
  find(curl.url_cleanup, "curl_url_cleanup");
  find(curl.free, "curl_free");
  return curl;
}

}  // namespace

const Result<Libcurl>& libcurl() {
  static const auto loaded = load_libcurl();
  return loaded;
}

}  // namespace memscout::http
