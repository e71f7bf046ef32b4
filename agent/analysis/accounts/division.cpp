#include "agent/analysis/accounts/division.h"

#include <algorithm>
#include <utility>

#include "memscout/runtime_heap.h"

namespace memscout::analysis {
namespace {

/// A cap bounds a server's data. Its index, connections and allocator usually add this much,
constexpr double kUsualPerCappedByte = 1.05;
constexpr Bytes kUsualBesideCap = 4 * kMiB;
/// and beyond this much, something else is growing.
constexpr double kMostPerCappedByte = 1.25;
constexpr Bytes kMostBesideCap = 16 * kMiB;

Bytes scaled(Bytes bytes, double factor) { return static_cast<Bytes>(factor * static_cast<double>(bytes)); }

void divide_runtime(const RuntimeHeap& heap, Division& division) {
  auto& parts = division.parts;
  if (heap.is_in_shared_memory && parts[Part::shared_mappings] > 0) {
    parts[Part::heap] = std::exchange(parts[Part::shared_mappings], 0);
    division.to_ceiling[Part::shared_mappings] = 0;
  } else {
    parts[Part::heap] = take_from(parts[Part::native], heap.touched->least);
    division.heap_uncertainty = minus_or_zero(heap.touched->most, heap.touched->least);
  }
  for (const auto& [bound, part] :
       {std::pair{Bound::metaspace, Part::metaspace}, {Bound::direct_memory, Part::direct_memory}}) {
    const auto pool = heap.pools.find(bound);
    if (pool != heap.pools.end())
      parts[part] = take_from(parts[Part::native], std::max(pool->second.used, pool->second.level));
  }
}

void divide_server(const StockServer& stock, const ProcessTable& processes, Division& division) {
  const auto server = std::ranges::find_if(processes.large, [&](const auto& each) { return each.id.pid == stock.pid; });
  const Bytes own = server != processes.large.end() ? server->anon : 0;
  const Bytes most = scaled(*stock.cap, kMostPerCappedByte) + kMostBesideCap;
  division.parts[Part::server_cache] = take_from(division.parts[Part::native], std::min(own, most));
  division.to_ceiling[Part::server_cache] =
      minus_or_zero(scaled(*stock.cap, kUsualPerCappedByte) + kUsualBesideCap, own);
}

}  // namespace

Bytes still_shared(const TargetSample& sample) {
  if (!sample.processes || sample.processes->count < 2 || !sample.memory) return 0;
  return minus_or_zero(sample.processes->anon, sample.memory->anon + sample.memory->swap.value_or(0));
}

Bytes pinned_and_unmapped(const TargetSample& sample) {
  // The cgroup and its processes are read at different moments, so the two always differ a little.
  constexpr Bytes kLeastDifference = 4 * kMiB, kHeldPerDifference = 10;
  if (!sample.processes || !sample.memory) return 0;
  const Bytes unmapped = minus_or_zero(sample.memory->anon, sample.processes->anon);
  // The unmapped parts of a transparent huge page also stay charged, until the kernel splits it.
  const bool has_huge_pages = sample.huge_pages && sample.huge_pages->held > 0;
  // Recent kernels leave out of VmPin what io_uring pins for a privileged process.
  const bool is_evident =
      !has_huge_pages && unmapped >= std::max(kLeastDifference, sample.memory->anon / kHeldPerDifference);
  return is_evident ? unmapped : std::min(unmapped, sample.processes->pinned);
}

Division divide(const TargetSample& sample, Bytes unshared) {
  const auto& memory = *sample.memory;
  Division division;
  auto& parts = division.parts;
  parts[Part::native] = memory.anon + memory.swap.value_or(0);
  parts[Part::tmpfs] = memory.shmem;
  parts[Part::kernel] = memory.kernel.value_or(0);

  const auto* shared = sample.shared_memory.get();
  if (shared != nullptr) {
    parts[Part::shared_mappings] = take_from(parts[Part::tmpfs], shared->mapped_resident);
    division.to_ceiling[Part::shared_mappings] = minus_or_zero(shared->mapped_size, shared->mapped_resident);
  }
  parts[Part::pinned] = take_from(parts[Part::native], pinned_and_unmapped(sample));
  if (const auto& heap = sample.runtime_heap; heap && heap->touched) divide_runtime(*heap, division);
  if (sample.server && sample.server->cap && sample.processes)
    divide_server(*sample.server, *sample.processes, division);
  parts[Part::unshared] = take_from(parts[Part::native], unshared);
  division.to_ceiling[Part::unshared] = still_shared(sample);
  return division;
}

}  // namespace memscout::analysis
