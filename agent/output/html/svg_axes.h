#pragma once

// Round positions and their labels for a chart's axes.

#include <string>
#include <vector>

#include "memscout/verdict.h"

namespace memscout::output {

struct AxisTick {
  double value = 0;
  std::string label;
};

/// A few ticks, the first at or below `low` and the last at or above `high`.
std::vector<AxisTick> amount_ticks(Resource resource, double low, double high);

/// A few ticks between two times in seconds: dates in UTC if they are Unix times, else durations.
std::vector<AxisTick> time_ticks(double first, double last);

/// Whether a time in seconds is large enough to be Unix time, not time since some start.
constexpr bool is_unix_time(double seconds) { return seconds > 3e8; }

/// "2025-01-31 12:00:00 UTC" for a Unix time, else "+42 min".
std::string format_moment(double seconds);

}  // namespace memscout::output
