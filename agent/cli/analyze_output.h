#pragma once

// What `analyze` prints and draws.

#include <string>
#include <vector>

#include "agent/cli/replay.h"

namespace memscout::cli {

struct AnalyzedSeries {
  series::Series series;
  Outcome outcome;
};

struct Analysis {
  std::vector<AnalyzedSeries> series;  ///< In the file's order.
};

std::string analysis_json(const Analysis& analysis);

/// Worst first, like the next.
std::string analysis_text(const Analysis& analysis, std::size_t columns);

inline constexpr std::size_t kMaxPlottedSeries = 20;
std::string analysis_svg(const Analysis& analysis);

}  // namespace memscout::cli
