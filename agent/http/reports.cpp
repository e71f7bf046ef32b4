#include "agent/http/reports.h"

#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/downloads/profile_files.h"
#include "agent/output/html/pages.h"
#include "agent/output/json/answers.h"
#include "memscout/target_search.h"

namespace memscout::http {
namespace {

constexpr const char* kHtmlText = "text/html; charset=utf-8";
constexpr const char* kJsonText = "application/json";

HttpResponse respond(const char* content_type, std::string body, int status = 200) {
  return {status, content_type, std::make_shared<const std::string>(std::move(body))};
}

HttpResponse as_file(HttpResponse response, std::string_view name) {
  response.headers["Content-Disposition"] = fmt::format(R"(attachment; filename="{}")", name);
  return response;
}

std::string query_text(const HttpRequest& request, const std::string& key, const std::string& otherwise = {}) {
  const auto found = request.query.find(key);
  return found == request.query.end() ? otherwise : found->second;
}

HttpResponse profile_download(const HttpRequest& request, const TargetReport& target) {
  const auto format = query_text(request, "format", "pprof");
  const auto kind = query_text(request, "evidence");
  const auto& name = target.sample.identity.name;
  if (format != "pprof" && format != "folded") return refuse(request, 400, "format must be pprof or folded");
  const auto profile = target.profile || !target.post_mortem ? target.profile : target.post_mortem->profile;
  if (!profile) return refuse(request, 404, name + " has no profile: only suspects are profiled");
  if (!kind.empty() && output::choose_evidence(*profile, kind) == nullptr) {
    return refuse(request, 404, "its profile has no evidence of that kind; /api/v1/report lists those that it has");
  }
  if (format == "folded") {
    return as_file(respond("text/plain; charset=utf-8", output::profile_folded(*profile, kind)),
                   output::download_name(name, kind, output::kFoldedEnding));
  }
  return as_file(respond("application/octet-stream", output::profile_pprof(*profile, kind)),
                 output::download_name(name, kind, output::kPprofEnding));
}

HttpResponse page_answer(std::string html, std::string_view subject, bool saved) {
  auto response = respond(kHtmlText, std::move(html));
  return saved ? as_file(std::move(response), output::download_name(subject, "", output::kPageEnding)) : response;
}

HttpResponse about_node(const HttpRequest& request, const Report& report) {
  if (request.path == "/api/v1/profile")
    return refuse(request, 404, "the node has no profile: only targets are profiled");
  const bool saved = request.query.contains("save");
  if (request.path == "/") return page_answer(output::node_page(report, saved), report.node, saved);
  return respond(kJsonText, output::write_json(output::answer_about_node(report)));
}

HttpResponse about_target(const HttpRequest& request, const Report& report) {
  const auto wanted = printable(query_text(request, "target"));
  if (wanted.empty()) return refuse(request, 400, "name a target with ?target=");
  const auto has_that_name = [&](const TargetReport& target) { return target.sample.identity.name == wanted; };
  if (wanted == kTheNode && std::ranges::none_of(report.targets, has_that_name)) return about_node(request, report);
  std::vector<const TargetIdentity*> identities;
  identities.reserve(report.targets.size());
  for (const auto& target : report.targets) identities.push_back(&target.sample.identity);
  const auto position = find_target(identities, wanted);
  if (!position) {
    const int status = position.error().code == ENOENT ? 404 : 409;
    if (request.path == "/") return respond(kHtmlText, output::choice_page(report, wanted), status);
    return refuse(request, status, position.error().message);
  }

  const auto& target = report.targets[*position];
  if (request.path == "/api/v1/profile") return profile_download(request, target);
  if (request.path != "/") return respond(kJsonText, output::write_json(output::answer_about(target, report)));
  const bool saved = request.query.contains("save");
  return page_answer(output::target_page({.target = target, .report = report, .saved = saved}),
                     target.sample.identity.name, saved);
}

}  // namespace

bool is_report_route(std::string_view path) {
  return path == "/" || path == "/api/v1/targets" || path == "/api/v1/numa" || path == "/api/v1/report" ||
         path == "/api/v1/profile";
}

HttpResponse answer_from_report(const HttpRequest& request, const Report& report) {
  const auto& path = request.path;
  if (path == "/" && query_text(request, "target").empty()) return respond(kHtmlText, output::index_page(report));
  if (path == "/api/v1/numa") return respond(kJsonText, output::write_json(report.numa));
  if (path == "/api/v1/targets") return respond(kJsonText, output::write_json(report));
  return about_target(request, report);
}

HttpResponse refuse(const HttpRequest& request, int status, std::string_view why) {
  if (request.path == "/") return respond(kHtmlText, output::refusal_page(why), status);
  return respond(kJsonText, output::write_json(output::Refusal{std::string(why)}), status);
}

}  // namespace memscout::http
