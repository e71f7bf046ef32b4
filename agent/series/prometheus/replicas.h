#pragma once

#include <vector>

#include "agent/series/prometheus/lives.h"

namespace memscout::series {

/// Lives that took each other's place, by restart or by replacement. Oldest first, and none overlaps the next.
using Replica = std::vector<Life>;

/// Sorts one workload's lives into as many replicas as ran side by side. A pod may begin `longest_overlap` before the
/// one that it replaces has ended; it loses its readings of that time.
std::vector<Replica> chain_replicas(std::vector<Life> lives, Seconds longest_overlap);

}  // namespace memscout::series
