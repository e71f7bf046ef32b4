#include "agent/analysis/verdict/blind_spots.h"

#include <algorithm>

#include "memscout/runtime_heap.h"
#include "memscout/workload.h"

namespace memscout::analysis {
namespace {

/// Every cgroup has some dentries. Less than this, or than this share of what it holds, hides no leak that matters.
constexpr Bytes kLeastHidden = 16 * kMiB;
constexpr Bytes kHeldPerHidden = 10;

std::optional<BlindSpot> unseen_huge_pages(const TargetSample& sample) {
  if (!sample.processes || sample.processes->hugetlb < kLeastHidden) return {};
  if (!sample.hugetlb) {
    return BlindSpot{"its huge pages", "its cgroup has no hugetlb controller",
                     "Add hugetlb to `cgroup.subtree_control` in the cgroups above it."};
  }
  const auto& nodes = sample.placement.memory;
  if (nodes.size() < 2 || std::ranges::any_of(nodes, [](const auto& entry) { return entry.second.huge_pages > 0; }))
    return {};
  return BlindSpot{"which NUMA nodes its huge pages are on", "the kernel tells that of a cgroup only from Linux 5.17",
                   "Look for the lines with huge in its processes' `numa_maps`."};
}

}  // namespace

std::vector<BlindSpot> blind_spots_of(const TargetSample& sample) {
  std::vector<BlindSpot> spots;
  if (sample.vacant()) return spots;
  if (const auto& heap = sample.runtime_heap; heap && heap->blind_spot) spots.push_back(*heap->blind_spot);
  if (sample.identity.kind == kSandboxKind) {
    spots.push_back({"its containers",
                     "they run inside a sandbox such as gVisor or Kata, which the node sees as one whole, "
                     "the sandbox's own page cache included",
                     "Profile the program from inside the pod."});
  }
  if (auto spot = unseen_huge_pages(sample)) spots.push_back(std::move(*spot));
  const auto& memory = sample.memory;
  if (!memory) {
    spots.push_back({"its memory", "its cgroup has no memory.stat that can be read",
                     "Enable the memory controller for it, as MemoryAccounting=yes does for a unit."});
  } else if (minus_or_zero(memory->unitemised, sample.hugetlb.value_or(0)) <
             std::max(kLeastHidden, memory->held() / kHeldPerHidden)) {
    return spots;
  } else if (memory->kernel) {
    spots.push_back({"part of its memory", "the kernel charges it for more than it itemises", ""});
  } else {
    spots.push_back({"its kernel memory", "cgroup v1 does not tell what the kernel must keep from what it can drop",
                     "Watch memory.kmem.usage_in_bytes, or move the node to cgroup v2."});
  }
  return spots;
}

}  // namespace memscout::analysis
