#include "agent/analysis/verdict/blind_spots.h"

#include <algorithm>

#include "memscout/runtime_heap.h"
#include "memscout/workload.h"

namespace memscout::analysis {

std::vector<BlindSpot> blind_spots_of(const TargetSample& sample) {
  // Every cgroup has some dentries. Less than this, or than this share of what it holds, hides no leak that matters.
  constexpr Bytes kLeastHidden = 16 * kMiB;
  constexpr Bytes kHeldPerHidden = 10;
  std::vector<BlindSpot> spots;
  if (sample.vacant()) return spots;
  if (const auto& heap = sample.runtime_heap; heap && heap->blind_spot) spots.push_back(*heap->blind_spot);
  if (sample.identity.kind == kSandboxKind) {
    spots.push_back({"its containers",
                     "they run inside a sandbox such as gVisor or Kata, which the node sees as one whole, "
                     "the sandbox's own page cache included",
                     "Profile the program from inside the pod."});
  }
  const auto& memory = sample.memory;
  if (!memory) {
    spots.push_back({"its memory", "its cgroup has no memory.stat that can be read",
                     "Enable the memory controller for it, as MemoryAccounting=yes does for a unit."});
  } else if (memory->unitemised < std::max(kLeastHidden, memory->held() / kHeldPerHidden)) {
    return spots;
  } else if (memory->kernel) {
    spots.push_back(
        {"part of its memory", "the kernel charges it for more than it itemises, as for reserved huge pages", ""});
  } else {
    spots.push_back({"its kernel memory", "cgroup v1 does not tell what the kernel must keep from what it can drop",
                     "Watch memory.kmem.usage_in_bytes, or move the node to cgroup v2."});
  }
  return spots;
}

}  // namespace memscout::analysis
