#pragma once

#include <vector>

#include "memscout/finding.h"
#include "memscout/sample.h"

namespace memscout::analysis {

/// The parts of a running target that its sample does not show.
std::vector<BlindSpot> blind_spots_of(const TargetSample& sample);

}  // namespace memscout::analysis
