#pragma once

// Between libevent's requests and ours.

#include "agent/http/messages.h"

struct evhttp_request;

namespace memscout::http {

HttpRequest request_from(evhttp_request* raw);

/// Ends `raw`. The body is sent from where it lies.
void send_response(evhttp_request* raw, const HttpResponse& response);

}  // namespace memscout::http
