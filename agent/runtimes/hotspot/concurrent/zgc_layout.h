#pragma once

// Where ZGC keeps what it takes to follow a reference. There are two collectors of that name: the one with a single
// generation (until JDK 23; from JDK 21 its classes begin with X), and the generational one (from JDK 21).
// Upstream: src/hotspot/share/gc/z/vmStructs_z.hpp.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "agent/runtimes/hotspot/vm_structs.h"

namespace memscout::runtimes::hotspot {

/// How the color in a reference is told from its address. Upstream: zAddress.hpp.
struct ZgcColors {
  bool is_generational = false;
  /// Generational ZGC has another encoding on arm64: the remapped bits are inverted, and no shift depends on them.
  bool is_inverted = false;
  /// ZAddressOffsetMask plus one. The heap's first view begins at this address, and is as long.
  Address base = 0;

  /// With one generation, the heap is mapped once for each of the colors Marked0, Marked1 and Remapped.
  [[nodiscard]] unsigned views() const { return is_generational ? 1 : 3; }
  /// For an address in the first view, the same place in another.
  [[nodiscard]] Address in_view(Address address, unsigned view) const { return address - base + (base << view); }
  /// Of a generational reference, or of the good mask: which one of four bits is set, or else 0.
  [[nodiscard]] unsigned remapped_bit(std::uint64_t reference) const;
  /// Where the object was when the reference was written, in the first view. 0 for null, and for what is no reference.
  [[nodiscard]] Address uncolored(std::uint64_t reference) const;
};

struct ZgcLayout {
  static constexpr std::size_t kYoung = 0, kOld = 1;  ///< ZGenerationId.

  ZgcColors colors;
  /// The address of ZPointerLoadGoodMask, or with one generation, of ZAddressWeakBadMask.
  Address mask = 0;
  Address global_seqnum = 0;  ///< The address of ZGlobalSeqNum, which only the single generation has.
  Bytes max_capacity = 0;
  std::vector<Address> used;  ///< As in HeapLayout. JDK 25 has one count for each NUMA node.

  /// Each map is an array with a pointer for each granule of the heap.
  unsigned granule_shift = 0;
  Address page_map = 0;
  std::array<Address, 2> forwarding_maps{};  ///< By generation. A single generation counts as old.

  struct {
    std::uint64_t type = 0, seqnum = 0, start = 0, top = 0;
  } page;
  struct {
    std::uint64_t start = 0, object_alignment_shift = 0, length = 0, entries = 0;
  } forwarding;
};

/// Nothing if the collector is not laid out as expected, or has not started yet. `heap` is the ZCollectedHeap.
std::optional<ZgcLayout> read_zgc_layout(Memory& memory, VmStructs& tables, Address heap);

}  // namespace memscout::runtimes::hotspot
