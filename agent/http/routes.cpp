#include "agent/http/routes.h"

#include <algorithm>

#include "agent/base/text.h"
#include "agent/http/listener.h"
#include "agent/output/downloads/profile_files.h"
#include "agent/output/html/pages.h"
#include "agent/output/json/answers.h"
#include "memscout/target_search.h"

namespace memscout::http {
namespace {

constexpr const char* kPlainText = "text/plain; charset=utf-8";
constexpr const char* kHtmlText = "text/html; charset=utf-8";
constexpr const char* kJsonText = "application/json";

HttpResponse respond(const char* content_type, std::string body, int status = 200) {
  return {status, content_type, std::make_shared<const std::string>(std::move(body))};
}

HttpResponse refuse(int status, std::string_view why) {
  return respond(kJsonText, output::write_json(output::Refusal{std::string(why)}), status);
}

std::string query_text(const HttpRequest& request, const std::string& key, const std::string& otherwise = {}) {
  const auto found = request.query.find(key);
  return found == request.query.end() ? otherwise : found->second;
}

HttpResponse profile_download(const TargetReport& target, const std::string& format, const std::string& kind) {
  if (format != "pprof" && format != "folded") return refuse(400, "format must be pprof or folded");
  const auto profile = target.profile || !target.post_mortem ? target.profile : target.post_mortem->profile;
  if (!profile) return refuse(404, target.sample.identity.name + " has no profile: only suspects are profiled");
  if (!kind.empty() && output::choose_evidence(*profile, kind) == nullptr) {
    return refuse(404, "its profile has no evidence of that kind; /api/v1/report lists those that it has");
  }
  if (format == "folded") return respond(kPlainText, output::profile_folded(*profile, kind));
  return respond("application/octet-stream", output::profile_pprof(*profile, kind));
}

HttpResponse about_node(const HttpRequest& request, const Report& report) {
  if (request.path == "/api/v1/profile") return refuse(404, "the node has no profile: only targets are profiled");
  if (request.path == "/") return respond(kHtmlText, output::node_page(report, /*saved=*/false));
  return respond(kJsonText, output::write_json(output::answer_about_node(report)));
}

}  // namespace

void Routes::publish(std::shared_ptr<const Report> report, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  report_.swap(report);
  published_ = now;
}

HttpResponse Routes::answer(const HttpRequest& request, Clock::time_point now) {
  std::unique_lock lock(mutex_);
  const auto report = report_;
  const Seconds age = now - published_;
  lock.unlock();

  const auto& path = request.path;
  const bool open_to_all = path == "/metrics" || path == "/healthz" || path == "/readyz";
  const bool about_one =
      path == "/api/v1/report" || path == "/api/v1/profile" || (path == "/" && request.query.contains("target"));
  if (!open_to_all && !about_one && path != "/" && path != "/api/v1/targets" && path != "/api/v1/numa") {
    return refuse(404, "there is no such route");
  }
  // A page in a local browser can point its own host name at loopback, so the Host header has to be local too.
  const bool local = is_loopback(request.peer) && (request.host.empty() || is_loopback(request.host));
  if (!open_to_all && !local && !settings_.public_reports) {
    return refuse(403, "reports are for loopback clients only, unless web.public_reports is set");
  }

  // Loading the BPF programs can take a while on a starved node.
  if (age > settings_.stale_after * (report ? 1 : 5))
    return refuse(503, "no pass has finished for " + format_duration(age));
  if (path == "/healthz") return respond(kPlainText, "ok\n");
  if (!report) return refuse(503, "the first pass has not finished yet");
  if (path == "/readyz") return respond(kPlainText, "ok\n");
  if (path == "/metrics") return metrics(*report);
  if (about_one) return about_target(request, *report);
  if (path == "/") return respond(kHtmlText, output::index_page(*report));
  if (path == "/api/v1/numa") return respond(kJsonText, output::write_json(report->numa));
  return respond(kJsonText, output::write_json(*report));
}

HttpResponse Routes::metrics(const Report& report) {
  auto body = scrape_pass_ == report.passes ? scrape_.lock() : nullptr;
  if (!body) body = std::make_shared<const std::string>(scraper_.scrape(report));
  scrape_ = body;
  scrape_pass_ = report.passes;
  return {200, "text/plain; version=0.0.4; charset=utf-8", body};
}

HttpResponse Routes::about_target(const HttpRequest& request, const Report& report) {
  const auto wanted = query_text(request, "target");
  if (wanted.empty()) return refuse(400, "name a target with ?target=");
  const auto has_that_name = [&](const TargetReport& target) { return target.sample.identity.name == wanted; };
  if (wanted == kTheNode && std::ranges::none_of(report.targets, has_that_name)) return about_node(request, report);
  std::vector<const TargetIdentity*> identities;
  identities.reserve(report.targets.size());
  for (const auto& target : report.targets) identities.push_back(&target.sample.identity);
  const auto position = find_target(identities, printable(wanted));
  if (!position) return refuse(position.error().code == ENOENT ? 404 : 409, position.error().message);

  const auto& target = report.targets[*position];
  if (request.path == "/api/v1/profile") {
    return profile_download(target, query_text(request, "format", "pprof"), query_text(request, "evidence", ""));
  }
  if (request.path == "/") return respond(kHtmlText, output::target_page({target, report}));
  return respond(kJsonText, output::write_json(output::answer_about(target, report)));
}

}  // namespace memscout::http
