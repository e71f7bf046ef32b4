#pragma once

// Round positions and their labels for a chart's axes.

#include <string>
#include <vector>

#include "agent/output/words/times.h"
#include "memscout/verdict.h"

namespace memscout::output {

struct AxisTick {
  double value = 0;
  std::string label;
};

/// A few ticks, the first at or below `low` and the last at or above `high`.
std::vector<AxisTick> amount_ticks(Resource resource, double low, double high);

/// A few ticks between two times in seconds: dates in UTC if they are Unix times, else durations.
std::vector<AxisTick> time_ticks(double first, double last, int most = 8);

}  // namespace memscout::output
