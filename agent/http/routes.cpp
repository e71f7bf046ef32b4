#include "agent/http/routes.h"

#include <utility>

#include "agent/base/text.h"
#include "agent/http/listener.h"
#include "agent/http/reports.h"
#include "agent/output/downloads/gzip.h"

namespace memscout::http {

namespace {

/// A probe that is down is no reason to restart the agent, so it shows only in the text. `report` may be null.
std::string health_of(const Report* report) {
  std::string text = "ok\n";
  if (report == nullptr) return text;
  for (const auto& probe : report->probes) {
    if (probe.problem) text += fmt::format("the probe {} is down; the log says why\n", probe.name);
  }
  return text;
}

}  // namespace

void Routes::publish(std::shared_ptr<const Report> report, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  report_.swap(report);
  published_ = now;
}

Lane Routes::lane_of(const HttpRequest& request) {
  if (request.path == "/metrics") return Lane::scrapes;
  return is_report_route(request.path) ? Lane::reports : Lane::at_once;
}

HttpResponse Routes::answer(const HttpRequest& request, Clock::time_point now) {
  std::unique_lock lock(mutex_);
  const auto report = report_;
  const Seconds age = now - published_;
  lock.unlock();

  const auto& path = request.path;
  const bool open_to_all = path == "/metrics" || path == "/healthz" || path == "/readyz";
  if (!open_to_all && !is_report_route(path)) return refuse(request, 404, "there is no such route");
  // A page in a local browser can point its own host name at loopback, so the Host header has to be local too.
  const bool local = is_loopback(request.peer) && (request.host.empty() || is_loopback(request.host));
  if (!open_to_all && !local && !settings_.public_reports) {
    return refuse(request, 403, "reports are for loopback clients only, unless web.public_reports is set");
  }

  // Loading the BPF programs can take a while on a starved node.
  if (age > settings_.stale_after * (report ? 1 : 5))
    return refuse(request, 503, "no pass has finished for " + format_duration(age));
  if (!report && path != "/healthz") return refuse(request, 503, "the first pass has not finished yet");
  if (path == "/metrics") return metrics(*report, request.accepts_gzip);
  if (open_to_all)
    return {200, "text/plain; charset=utf-8", std::make_shared<const std::string>(health_of(report.get()))};
  return answer_from_report(request, *report);
}

HttpResponse Routes::metrics(const Report& report, bool gzipped) {
  if (std::exchange(scrape_pass_, report.passes) != report.passes) scrapes_ = {};
  auto& shared = scrapes_.at(gzipped ? 1 : 0);
  HttpResponse response{200, "text/plain; version=0.0.4; charset=utf-8", shared.lock(), {{"Vary", "Accept-Encoding"}}};
  if (!response.body) {
    auto text = scraper_.scrape(report);
    response.body = std::make_shared<const std::string>(gzipped ? output::gzip(text) : std::move(text));
    shared = response.body;
  }
  if (gzipped) response.headers["Content-Encoding"] = "gzip";
  return response;
}

}  // namespace memscout::http
