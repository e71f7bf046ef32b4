#pragma once

#include "agent/analysis/verdict/facts.h"

namespace memscout::analysis {

/// The detector forecasts each target's memory as if nothing else grew. The time left is shorter where a pod's or the
/// node's room is also being filled by other targets, or by a leak of the node's kernel. `memory` must have a growth
/// and a forecast.
Exhaustion forecast_among(const Rivals& rivals, const TargetSample& sample, const DetectorVerdict& memory);

}  // namespace memscout::analysis
