#pragma once

// The findings on a target that is kept to NUMA nodes which are full, while others have room.

#include <optional>
#include <vector>

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// `node_pressure`: so little is left there, even after reclaim, that it can be OOM-killed.
std::optional<NodePressure> find_node_pressure(const TargetReport& target, const Pass& now);

/// `node_thrashing`: reclaim there keeps dropping the files that it uses. Pressure files do not count that as a stall.
std::optional<NodeThrashing> find_node_thrashing(const TargetReport& target, const Pass& now);

/// The target that takes up most of those nodes, its page cache included. Nothing if none takes much.
std::optional<NodeFiller> filler_of(const std::vector<int>& nodes, const Pass& now);

}  // namespace memscout::analysis
