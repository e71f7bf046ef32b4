#pragma once

// The one interface to the heaps of runtimes and allocators. Each has a folder here, and a row in runtimes.cpp.

#include <memory>
#include <span>
#include <string_view>

#include "agent/process/memory.h"
#include "agent/runtimes/core/backward/block_heap.h"
#include "agent/runtimes/core/census.h"
#include "agent/runtimes/core/insertion_reader.h"
#include "memscout/result.h"

namespace memscout::runtimes {

/// Reads one heap of one process. It lives as long as the profile, so it may keep layouts and names between censuses.
///
/// The program runs meanwhile and may have put anything in its memory: validate every pointer and bound every loop.
/// Write straight-line code. `Memory` pauses it to keep the CPU budget, and fails every read once the budget is spent
/// or the agent stops.
class HeapReader {
 public:
  virtual ~HeapReader() = default;

  /// An error reads on from "because". If `memory.spent()`, give only what is whole: half a sample looks like a heap
  /// that shrank.
  virtual Result<Census> take_census(Memory& memory) = 0;

  /// For a heap whose censuses have no holders, since those must be searched for backward. Null for any other.
  virtual std::unique_ptr<backward::BlockHeap> open_blocks(Memory& /*memory*/) { return nullptr; }

  /// For a heap whose collections stay where they are, so that one can be watched. Null for any other. It reads
  /// nothing.
  [[nodiscard]] virtual std::unique_ptr<InsertionReader> open_insertions(Address /*holder*/) const { return nullptr; }
};

}  // namespace memscout::runtimes
