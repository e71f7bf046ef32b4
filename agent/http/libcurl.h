#pragma once

#include <curl/curl.h>

#include "memscout/result.h"

namespace memscout::http {

/// The functions of libcurl that we call. It brings thirty libraries with it, which would be a quarter of the agent's
/// resident memory, and most agents never make a request. So it is not linked, but loaded for the first.
struct Libcurl {
  decltype(&curl_easy_init) easy_init;
  decltype(&curl_easy_reset) easy_reset;
  decltype(&curl_easy_setopt) easy_setopt;
  decltype(&curl_easy_perform) easy_perform;
  decltype(&curl_easy_getinfo) easy_getinfo;
  decltype(&curl_easy_strerror) easy_strerror;
  decltype(&curl_easy_cleanup) easy_cleanup;
  decltype(&curl_slist_append) slist_append;
  decltype(&curl_slist_free_all) slist_free_all;
  decltype(&curl_url) url;
  decltype(&curl_url_set) url_set;
  decltype(&curl_url_get) url_get;
  decltype(&curl_url_cleanup) url_cleanup;
  decltype(&curl_free) free;
};

/// Any thread may call it. If the library cannot be loaded, the error's code is ELIBACC.
const Result<Libcurl>& libcurl();

}  // namespace memscout::http
