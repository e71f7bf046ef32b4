#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/process/memory.h"
#include "agent/profile/address_space/process.h"
#include "agent/profile/sources/survivors/fingerprint.h"
#include "agent/runtimes/runtimes.h"

namespace memscout::profile::survivors {

/// A function that hands out blocks.
struct AllocatorEntry {
  Address address = 0;
  Bytes (*requested_bytes)(const breakpoint_hit& hit) = nullptr;
  std::string only_type;                 ///< As the census names it, if all its blocks are of one size.
  std::optional<Address> free_function;  ///< The one that its blocks usually go back through.
  std::uint64_t calls_seen = 0;
};

/// What an allocator says of the block at an address.
struct BlockState {
  Bytes bytes = 0;
  /// With a collector: the number of the last collection to judge it, and whether that found it reachable.
  std::optional<std::uint32_t> collection;
  bool reachable = true;
};

/// What is known of the allocator that keeps a heap.
class AllocatorView {
 public:
  virtual ~AllocatorView() = default;

  /// Nothing if a block that starts with `words` is free.
  virtual std::optional<BlockState> inspect(Memory& memory, Address block, const Fingerprint& words) const = 0;
  /// As the census names it.
  virtual std::string type_of(Memory& memory, const BlockState& state, const Fingerprint& words) const = 0;
  /// What the census would call a block of this size that has no class; empty if that cannot be told.
  [[nodiscard]] virtual std::string type_for_request(Bytes bytes) const = 0;

  std::vector<AllocatorEntry> entries;
  std::optional<Address> free_function;  ///< That of the busiest entry. Absent with a collector.
  std::uint32_t stack_pieces = HIT_STACK_PIECES;
};

/// An error reads on from "because".
Result<std::unique_ptr<AllocatorView>> find_malloc_view(Memory& memory, const runtimes::Runtime& row);
Result<std::unique_ptr<AllocatorView>> find_go_allocator(Memory& memory, Process& process);

}  // namespace memscout::profile::survivors
