#pragma once

// Nothing lists the chunks that malloc maps one by one, and the kernel merges them with their neighbours into one
// region. So each anonymous region is tried as a run of them.

#include <optional>
#include <vector>

#include "agent/runtimes/glibc/arenas.h"

namespace memscout::runtimes::glibc {

/// Anonymous memory outside the arenas.
std::vector<AddressRange> ranges_outside(const Memory& memory, const Arenas& arenas);

/// It reads a bounded number of pages, over all that it is asked.
class MappedChunkFinder {
 public:
  explicit MappedChunkFinder(Memory& memory) : memory_(memory) {}

  /// The first chunk in `rest`, which must end with its region.
  std::optional<Chunk> first_in(AddressRange rest);

 private:
  std::optional<Chunk> first_past_neighbour(AddressRange rest);

  Memory& memory_;
  std::size_t headers_left_ = 4096;
  std::size_t strays_left_ = 512;
};

}  // namespace memscout::runtimes::glibc
