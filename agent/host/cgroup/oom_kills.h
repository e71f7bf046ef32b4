#pragma once

#include <optional>

#include "agent/host/cgroup/catalogue.h"
#include "memscout/numa.h"
#include "memscout/oom.h"
#include "memscout/traced.h"

namespace memscout::host {

/// Names a traced kill's target and infers which limit it met. Absent if it happened outside the watched subtree.
std::optional<OomKill> explain_kill(const TracedOomKill& traced, Catalogue& catalogue, const NumaNodes& nodes,
                                    WallTime now);

/// Walks the hierarchy itself, since a cgroup that is younger than the catalogue may have had a kill already.
Result<KillCounters> read_kill_counters(const Catalogue& catalogue, Walker& walker, WallTime now);

}  // namespace memscout::host
