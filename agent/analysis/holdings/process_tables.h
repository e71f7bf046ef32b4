#pragma once

#include <span>
#include <unordered_map>

#include "memscout/holdings.h"
#include "memscout/traced.h"

namespace memscout::analysis {

/// Sorts the node's processes by the target that they count towards.
std::unordered_map<CgroupId, ProcessTable> process_tables(std::span<const ProcessUse> processes,
                                                          const CgroupOwners& owners);

}  // namespace memscout::analysis
