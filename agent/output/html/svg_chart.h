#pragma once

// A series with its floor, its verdicts and its forecast, as SVG.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "memscout/verdict.h"

namespace memscout::output {

struct Plot {
  std::string title;
  std::string caption;
  Resource resource = Resource::memory;
  Chart chart;
  std::vector<std::pair<WallTime, State>> transitions;  ///< Oldest first.
  Verdict verdict;
  std::optional<double> ceiling;  ///< What would be held on meeting the nearest bound.
  std::string ceiling_label;
  std::vector<WallTime> kills;  ///< OOM kills, oldest first.
  std::optional<WallTime> end;  ///< Of another death.
};

/// The CSS that chart_element() needs, for light and dark.
std::string_view chart_style();

/// For a page: the chart and its legend, without title or caption. It is one <svg> element for wide screens and one
/// for narrow ones, of which the CSS shows one.
std::string chart_element(const Plot& plot);

/// A whole SVG file: the charts with their titles and captions, one below the other.
std::string chart_document(std::span<const Plot> plots);

}  // namespace memscout::output
