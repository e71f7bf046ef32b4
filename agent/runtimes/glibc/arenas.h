#pragma once

// Where glibc's malloc keeps its chunks. No symbol is needed, and no offset that depends on the version.

#include <optional>
#include <span>
#include <vector>

#include "agent/runtimes/glibc/chunk.h"

namespace memscout::runtimes::glibc {

/// The first region of the file that would have glibc's malloc: the library, or else the program. It may be null.
const Region* c_library(const Memory& memory);

/// The first of the main arena's bins, in the variables of the C library or of a static program. Nothing if there is
/// no glibc, or its malloc has never run.
std::optional<Address> find_main_bins(Memory& memory);

struct Arenas {
  std::vector<Segment> segments;  ///< In order.
  std::vector<Address> bins;      ///< The first bin of each arena.

  static Arenas find(Memory& memory, Address main_bins);
  [[nodiscard]] const Segment* segment_at(Address address) const;

  /// The largest free chunks over `least_bytes`, in order. A sample would miss them, and one may be most of the heap.
  [[nodiscard]] std::vector<Chunk> large_free_chunks(Memory& memory, Bytes least_bytes) const;
};

}  // namespace memscout::runtimes::glibc
