#pragma once

#include "agent/output/metrics/families.h"
#include "agent/output/metrics/metrics.h"
#include "memscout/numa.h"

namespace memscout::output {

void add_numa_metrics(Families& families, const TargetIdentity& identity, const TargetNuma& target, MetricsLevel level);

/// The nodes and the kubelet. The targets are left to the function above.
void add_numa_metrics(Families& families, const MachineNuma& machine);

}  // namespace memscout::output
