#pragma once

#include "agent/output/metrics/families.h"
#include "memscout/report.h"

namespace memscout::output {

/// The counts and limits of a target's descriptors, mappings and mounts, while they are suspect or leaking.
void add_holdings_metrics(Families& families, const TargetReport& target);

void add_node_metrics(Families& families, const NodeReport& node);

}  // namespace memscout::output
