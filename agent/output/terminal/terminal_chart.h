#pragma once

#include <string>

#include "memscout/verdict.h"

namespace memscout::output {

/// A few lines that fit 80 columns: the floor in solid blocks, the peaks shaded above it. Empty for fewer than two
/// points. `end` labels the last point.
std::string terminal_chart(const Chart& chart, Resource resource, std::string_view end = "now");

}  // namespace memscout::output
