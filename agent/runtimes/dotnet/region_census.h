#pragma once

// Counts the old objects by type.
//
// Generation 2 is sampled in units, and an object counts for the unit in which it starts. A collection that only sweeps
// leaves dead objects as they were, inside one filler of free space, so a unit cannot be told from its own bytes. The
// collector's brick table has the start of an object for many a 4 KiB, and the count goes on from the nearest one.
//
//   brick ──> live  live  filler [ dead  dead │ dead  dead ] live  live │
//                                             └──────── unit ───────────┘    two objects
//
// Large and pinned objects are few, and are counted one by one.

#include <optional>
#include <vector>

#include "agent/runtimes/core/sampler.h"
#include "agent/runtimes/dotnet/collector.h"
#include "agent/runtimes/dotnet/types.h"

namespace memscout::runtimes::dotnet {

class RegionCensus {
 public:
  /// Largest first. Nothing if much of the heap was not as `heap` says.
  std::optional<std::vector<TypeAmount>> count(Types& types, const Heap& heap);

 private:
  /// A thousand units tell a type that has a tenth of the heap to within a tenth.
  static constexpr Bytes kUnitBytes = 8 * kKiB;
  static constexpr std::uint64_t kUnits = 1024;
  SteadySample sample_{kUnitBytes, kUnits};
};

}  // namespace memscout::runtimes::dotnet
