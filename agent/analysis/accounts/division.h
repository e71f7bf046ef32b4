#pragma once

// Divides what a target holds into parts that add up to it.
//
// The cgroup's own counts are the totals: anonymous memory with swap, shared memory, and the kernel's. Every other
// figure, such as a runtime's count of its heap, only takes its part out of one of those, and never more than is left.
// So the parts add up whatever those figures say, and whatever nobody claims stays in `native` or `tmpfs`.

#include "memscout/sample.h"

namespace memscout::analysis {

struct Division {
  Accounts parts;
  Accounts to_ceiling;  ///< As in GrowthByPart, like the next.
  Bytes heap_uncertainty = 0;
};

/// `unshared` is what its forked processes have been seen to copy. `sample` must have its memory.
Division divide(const TargetSample& sample, Bytes unshared);

/// The pages that its processes still share after a fork, counted for each process beyond the first.
Bytes still_shared(const TargetSample& sample);

/// Anonymous pages that it is charged for and that none of its processes maps: only a pin keeps those.
Bytes pinned_and_unmapped(const TargetSample& sample);

}  // namespace memscout::analysis
