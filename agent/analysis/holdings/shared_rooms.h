#pragma once

#include <span>

#include "memscout/report.h"

namespace memscout::analysis {

/// The detector forecasts each target's memory as if nothing else grew. This shortens the time left where a pod's or
/// the node's room is also being filled by other targets, or by a leak of the node's kernel.
void shorten_time_left(const NodeReport& node, std::span<TargetReport> targets);

}  // namespace memscout::analysis
