#pragma once

#include <vector>

#include "memscout/verdict.h"

namespace memscout::output {

/// The floors with every tooth narrower than `width` cut off. Steps, ramps and wider teeth stay as they are.
std::vector<double> floor_under_teeth(const Chart& chart, Seconds width);

}  // namespace memscout::output
