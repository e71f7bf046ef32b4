#pragma once

// What `analyze` prints and draws, and the parts of it that `scan` shares.

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <tuple>
#include <vector>

#include "agent/cli/replay.h"
#include "agent/output/html/svg_chart.h"

namespace memscout::cli {

/// What is said of a series' readings, even once they are dropped.
struct Extent {
  std::size_t readings = 0;
  series::Point first;
  series::Point last;
};

Extent extent_of(const series::Series& series);

struct AnalyzedSeries {
  series::Series series;
  Outcome outcome;
  Extent extent;
};

/// The greater is the worse: by state, then by how soon it runs out, then by how fast it grows.
std::tuple<State, Seconds, double> gravity_of(const Verdict& verdict);

std::string series_verdict_words(std::string_view subject, const AnalyzedSeries& analyzed);
std::string series_history_words(const AnalyzedSeries& analyzed);

inline constexpr std::size_t kMaxTerminalCharts = 5;

/// Its verdict followed by `remarks`, its history, and a chart if it is to be `drawn`.
std::string series_text(std::string_view subject, const AnalyzedSeries& analyzed, std::string_view remarks, bool drawn,
                        std::size_t columns);
nlohmann::ordered_json series_json(const AnalyzedSeries& analyzed);
output::Plot plot_of(std::string title, const AnalyzedSeries& analyzed);

struct Analysis {
  std::vector<AnalyzedSeries> series;  ///< In the file's order.
};

std::string analysis_json(const Analysis& analysis);

/// Worst first, like the next.
std::string analysis_text(const Analysis& analysis, std::size_t columns);

inline constexpr std::size_t kMaxPlottedSeries = 20;
std::string analysis_svg(const Analysis& analysis);

}  // namespace memscout::cli
