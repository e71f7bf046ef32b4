#pragma once

// Cgroups that were removed and that the kernel cannot free, because something is still charged to them.

#include <cstdint>
#include <optional>

#include "agent/host/cgroup/hierarchy.h"
#include "agent/host/roots.h"
#include "memscout/holdings.h"
#include "memscout/result.h"

namespace memscout::host {

/// Cgroup v1 needs the number of cgroups that are `alive`, and without it walks the hierarchy.
Result<std::uint64_t> count_dying_cgroups(const Roots& roots, const Hierarchy& hierarchy,
                                          std::optional<std::uint64_t> alive = {});

/// By the nearest cgroup above them that is still alive. Only cgroup v2 tells that.
Result<PileCounts> dying_cgroups_by_parent(const Hierarchy& hierarchy);

}  // namespace memscout::host
