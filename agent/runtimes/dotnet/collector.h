#pragma once

// The collector's own accounts: its regions, how full they are, and its limit. The workstation collector has one heap
// in static variables. The server collector has an object for each heap, and changes their number as it runs.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "agent/runtimes/dotnet/layout.h"
#include "memscout/runtime_heap.h"

namespace memscout::runtimes::dotnet {

enum Generation : unsigned { kGen0, kGen1, kGen2, kLargeObjects, kPinnedObjects, kGenerations };

/// Where the collector keeps things, under the names of src/coreclr/gc/gcinterface.dacvars.def and gcpriv.h.
struct CollectorLayout {
  Address n_heaps = 0, g_heaps = 0;  ///< 0 for the workstation collector.
  /// Offsets in a heap of the server collector, or else addresses.
  Address generation_table = 0, dynamic_data_table = 0;
  std::optional<Address> free_regions;
  Bytes generation_size = 0;
  Address global_regions_to_decommit = 0;
  Address current_c_gc_state = 0, gc_structures_invalid_cnt = 0;
  Address heap_hard_limit = 0;  ///< 0 if it has none.
  AddressRange reserved;        ///< All regions lie in it.
  Address brick_table = 0;
};

Result<CollectorLayout> find_collector(Memory& memory, const Layout& layout);

struct HeapRegion {
  AddressRange objects;
  Generation generation = kGen0;
};

/// All heaps at one moment. "Old" is generation 2, with the large and the pinned objects.
struct Heap {
  std::vector<HeapRegion> old_regions;  ///< In the order of their addresses.
  Bytes old_bytes = 0;                  ///< In objects, dead or alive.
  Bytes survived_bytes = 0;             ///< What the last full collection left of them.
  std::uint64_t full_collections = 0;   ///< That have ended.
  bool is_collecting = false;           ///< In the background.
  Bytes young_capacity = 0;             ///< Of the regions of generations 0 and 1.
  std::uint64_t promotions = 0;         ///< The collections of generation 1, which alone make objects old.
  std::optional<Bytes> hard_limit;
  TouchedHeap touched;
  AddressRange reserved;
  Address brick_table = 0;

  [[nodiscard]] bool is_old(Address object) const;
};

/// Reads some of a process's memory as it is now. A gauge and a census have different ways to do so.
using Fetch = std::function<bool(Address, std::span<std::byte>)>;
Fetch fetch_from(Memory& memory);

/// Nothing if a collection was changing the regions.
std::optional<Heap> read_heap(const Fetch& fetch, const CollectorLayout& at);

}  // namespace memscout::runtimes::dotnet
