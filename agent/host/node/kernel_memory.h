#pragma once

#include "agent/host/roots.h"
#include "memscout/result.h"
#include "memscout/sample.h"

namespace memscout::host {

/// The kernel's own memory that reclaim cannot drop, whoever is charged for it.
struct KernelMemory {
  Bytes slab = 0;
  Bytes per_cpu = 0;
  Bytes vmalloc = 0;  ///< Less threads' stacks, which are judged as threads.
  Room room;

  [[nodiscard]] Bytes total() const { return slab + per_cpu + vmalloc; }
};

Result<KernelMemory> read_kernel_memory(const Roots& roots);

}  // namespace memscout::host
