#include "agent/runtimes/cpython/native_memory.h"

#include <algorithm>

#include "agent/runtimes/core/malloc/block_types.h"
#include "agent/runtimes/runtimes.h"

namespace memscout::runtimes::cpython {

void NativeMemory::add_references(AddressRange fields, graph::Object& into, unsigned steps) {
  constexpr Bytes kMostFieldBytes = 2 * kKiB;  // the rest of a larger block is data
  auto& memory = objects_.memory();
  for (const auto word :
       memory.read_array<Address>(fields.start, std::min(fields.end - fields.start, kMostFieldBytes) / kWord)) {
    const auto* region = word % kMallocAlignment == 0 ? memory.region_at(word) : nullptr;
    if (region != nullptr && region->inode == 0) into.references.push_back({word + steps, graph::Link::detail});
  }
}

std::optional<graph::Object> NativeMemory::describe(Address reference) {
  constexpr unsigned kMostSteps = 3;  // a wrapper's C++ object, its table, and the buffers in that
  auto& memory = objects_.memory();
  if (!blocks_) {
    const auto allocator = malloc_of(memory);
    blocks_ = allocator ? allocator->open_blocks(memory) : nullptr;
  }
  const auto steps = static_cast<unsigned>(reference % kWord);
  const auto start = reference - steps;
  const auto block = *blocks_ ? (*blocks_)->block_starting_at(start) : std::nullopt;
  if (!block || block->state != backward::Block::State::live || objects_.at(start)) return std::nullopt;
  const auto resident = block->bytes() > 4 * Memory::kPage ? memory.resident_bytes(block->range) : block->bytes();
  graph::Object object{.type = kType, .bytes = static_cast<double>(std::min(resident, block->bytes()))};
  if (steps < kMostSteps) add_references(block->range, object, steps + 1);
  return object;
}

}  // namespace memscout::runtimes::cpython
