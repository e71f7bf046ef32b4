#pragma once

// Finds what holds the blocks of some types, in a heap that has no map of its pointers. It is conservative, as the
// Boehm collector is: any aligned word with an address in a block counts as a pointer to it.
//
// 1. Seeds. The heap is probed at fixed addresses, one in each stride. A probe that falls in a block of a wanted type
//    makes it a seed. So blocks are sampled by their bytes, and two searches differ only where the heap does.
// 2. Forward. The blocks within a few steps of a global variable are read. That is cheap, and finds the head of a list.
// 3. Backward. All private memory is scanned for pointers to the frontier, at first the seeds. The blocks that have
// those
//    pointers are the next frontier. That goes on until the seeds can be reached from variables, or nothing is left.
//    Lists and trees are crossed by direct reads (links.h).
// 4. Names (retainers.h). A seed is lost if all that leads to it has been searched, and nothing outside the heap does.
//
// A stale pointer can give one search a wrong holder, and a block that moves can look lost. So no single search is
// believed: see heaps/growth/retention_history.h.

#include <set>
#include <string>

#include "agent/process/memory.h"
#include "agent/runtimes/core/backward/block_heap.h"
#include "agent/runtimes/core/backward/retention.h"

namespace memscout::runtimes::backward {

struct SeedSample {
  std::set<std::string> types;
  Bytes stride = 0;
};

/// What one search may take. It reads the process several times over, so time ends it and not bytes.
inline constexpr Bytes kMostSearchBytes = 32 * kGiB;

/// An error reads on from "because".
Result<Retention> search_backward(Memory& memory, BlockHeap& heap, const SeedSample& sample);

}  // namespace memscout::runtimes::backward
