#pragma once

// The one interface to the heaps of runtimes and allocators. Each has a folder here, and a row in readers.cpp.

#include <memory>
#include <span>
#include <string_view>

#include "agent/process/memory.h"
#include "agent/profile/heap/census.h"
#include "memscout/result.h"

namespace memscout::profile {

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
};

enum class HeapKind {
  managed,  ///< A runtime's own heap of objects.
  native,   ///< malloc's.
};

struct HeapReaderRow {
  std::string_view name;  ///< For the user: "Java", "Python", "JavaScript", "glibc".
  HeapKind kind = HeapKind::managed;
  /// Null if the process has no such heap, which must be cheap to find out. An error, which reads on from "because",
  /// if it has one that cannot be read; it is tried again later.
  Result<std::unique_ptr<HeapReader>> (*open)(Memory& memory) = nullptr;
};

/// A process may have several of these heaps, such as CPython's and glibc's.
std::span<const HeapReaderRow> heap_readers();

}  // namespace memscout::profile
