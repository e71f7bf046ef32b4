#pragma once

#include <string>

#include "memscout/report.h"

namespace memscout::output {

/// `lean` keeps what the alerts need.
enum class MetricsLevel { full, lean };

/// The body of /metrics.
std::string render_metrics(const Report& report, MetricsLevel level);

}  // namespace memscout::output
