#pragma once

// The routes that show what is in a Report, for people and for the commands.

#include <string_view>

#include "agent/http/messages.h"
#include "memscout/report.h"

namespace memscout::http {

bool is_report_route(std::string_view path);

HttpResponse answer_from_report(const HttpRequest& request, const Report& report);

/// As JSON, or as a page to a request for a page.
HttpResponse refuse(const HttpRequest& request, int status, std::string_view why);

}  // namespace memscout::http
