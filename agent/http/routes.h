#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>

#include "agent/http/messages.h"
#include "agent/output/metrics/metrics.h"
#include "memscout/report.h"
#include "memscout/result.h"

namespace memscout::http {

struct RouteSettings {
  output::MetricsLevel metrics = output::MetricsLevel::full;
  bool cause = false;           ///< Export a leak's leading name, which anyone may then scrape.
  bool public_reports = false;  ///< Reports show process and function names, so by default only loopback gets them.
  Seconds stale_after{60};      ///< Real time without a finished pass after which the agent is unhealthy.
};

/// Answers requests from the latest finished Report.
class Routes {
 public:
  using Clock = std::chrono::steady_clock;

  Routes(RouteSettings settings, Clock::time_point now)
      : settings_(settings), published_(now), scraper_(settings.metrics, settings.cause) {}

  /// May be called from another thread.
  void publish(std::shared_ptr<const Report> report, Clock::time_point now);

  static Lane lane_of(const HttpRequest& request);

  /// Each lane may call it from a thread of its own.
  HttpResponse answer(const HttpRequest& request, Clock::time_point now);

 private:
  HttpResponse metrics(const Report& report, bool gzipped);

  RouteSettings settings_;
  std::mutex mutex_;
  std::shared_ptr<const Report> report_;
  Clock::time_point published_;
  output::Scraper scraper_;
  std::array<std::weak_ptr<const std::string>, 2> scrapes_;  ///< Plain and gzipped, while a client is being sent them.
  std::uint64_t scrape_pass_ = 0;
};

}  // namespace memscout::http
