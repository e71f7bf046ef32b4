#pragma once

// A scan goes back one step, and a list may have a million. So once the scans show that blocks point to their like,
// those links are followed by direct reads, and each run between two blocks of the graph becomes one edge.
//
//   head ──> o ──> o ──> SEED ──> o ──> o ──> o ──> SEED ──> o      becomes      head ──> SEED ──> SEED
//
// Where a link is answered by one back, as in a doubly linked list or from a tree's node to its parent, the runs also
// count the other way. The few blocks where they end, such as the tree's root, are then all that the next scan looks
// for.

#include <compare>
#include <cstdint>

#include "agent/process/memory.h"
#include "agent/runtimes/core/backward/block_graph.h"

namespace memscout::runtimes::backward {

/// A field by which blocks of one type point to their like.
struct ListField {
  std::uint64_t type = 0;
  Bytes offset = 0;         ///< Of the field.
  Bytes target_offset = 0;  ///< Where in the next block it points, as in an intrusive list.

  auto operator<=>(const ListField&) const = default;
};

/// From every block of that type in `graph`, until `most_read` more bytes have been read.
void follow_link(Memory& memory, BlockHeap& heap, const ListField& link, Bytes most_read, BlockGraph& graph);

}  // namespace memscout::runtimes::backward
