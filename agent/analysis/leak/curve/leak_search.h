#pragma once

// Which windows are worth judging. This only saves time: window_rules.h decides.

#include <optional>

#include "agent/analysis/leak/curve/window_rules.h"

namespace memscout::analysis {

LeakThresholds thresholds_for(Resource resource, const LeakSettings& settings);

/// What a search looks at.
struct SearchScope {
  int octaves = rule::kWindowOctaves;  ///< Only this many of the shortest.
  Seconds known_length{};  ///< Growth that is known already: shorter windows matter only if they show it quickening.
  double known_rate = 0;
};

/// Of the window with this index, counted from the shortest.
Seconds window_length(int index);

/// The longest window that shows a leak, or else the longest that shows what may become one.
std::optional<LeakFinding> search_for_leak(const SeriesView& series, const SearchScope& scope);

}  // namespace memscout::analysis
