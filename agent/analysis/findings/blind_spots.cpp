#include "agent/analysis/findings/blind_spots.h"

#include <algorithm>

#include "memscout/runtime_heap.h"
#include "memscout/workload.h"

namespace memscout::analysis {

void add_blind_spots(TargetReport& target) {
  // Every cgroup has some dentries. Less than this, or than this share of what it holds, hides no leak that matters.
  constexpr Bytes kLeastHidden = 16 * kMiB;
  constexpr Bytes kHeldPerHidden = 10;
  if (!target.running() || target.verdicts.empty()) return;
  if (const auto& heap = target.sample.runtime_heap; heap && heap->blind_spot)
    target.blind_spots.push_back(*heap->blind_spot);
  if (target.sample.identity.kind == kSandboxKind) {
    target.blind_spots.push_back({"its containers",
                                  "they run inside a sandbox such as gVisor or Kata, which the node sees as one whole, "
                                  "the sandbox's own page cache included",
                                  "Profile the program from inside the pod."});
  }
  const auto& memory = target.sample.memory;
  if (!memory) {
    target.blind_spots.push_back({"its memory", "its cgroup has no memory.stat that can be read",
                                  "Enable the memory controller for it, as MemoryAccounting=yes does for a unit."});
  } else if (memory->unitemised < std::max(kLeastHidden, memory->held() / kHeldPerHidden)) {
    return;
  } else if (memory->kernel) {
    target.blind_spots.push_back(
        {"part of its memory", "the kernel charges it for more than it itemises, as for reserved huge pages", ""});
  } else {
    target.blind_spots.push_back({"its kernel memory",
                                  "cgroup v1 does not tell what the kernel must keep from what it can drop",
                                  "Watch memory.kmem.usage_in_bytes, or move the node to cgroup v2."});
  }
}

}  // namespace memscout::analysis
