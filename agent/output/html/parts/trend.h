#pragma once

#include <span>
#include <string>
#include <string_view>

#include "memscout/verdict.h"

namespace memscout::output {

/// A line the size of a word through `levels`, which are evenly spaced. Empty if there are fewer than two.
std::string trend_line(std::span<const double> levels, std::string_view title);

/// The same for the floors of the last `span` of a chart.
std::string trend_line(Resource resource, const Chart& chart, Seconds span);

}  // namespace memscout::output
