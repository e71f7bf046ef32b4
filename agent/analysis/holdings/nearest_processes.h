#pragma once

#include <span>
#include <unordered_map>

#include "memscout/holdings.h"
#include "memscout/traced.h"

namespace memscout::analysis {

/// The limits on descriptors and mappings are each process's own, and that on mounts is each namespace's. So a target
/// is judged by the process that is nearest to each. Null where there is none.
struct NearestProcesses {
  const ProcessUse* descriptors = nullptr;
  const ProcessUse* mappings = nullptr;
  const ProcessUse* mounts = nullptr;         ///< The oldest in its namespace, which is never the host's.
  const ProcessUse* shared_memory = nullptr;  ///< The one that has touched most of it, or else any.
};

/// By owner. The result points into `processes`.
std::unordered_map<CgroupId, NearestProcesses> nearest_processes(std::span<const ProcessUse> processes,
                                                                 const CgroupOwners& owners);

}  // namespace memscout::analysis
