#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "agent/process/memory.h"

namespace memscout::runtimes::musl {

/// Groups and slots are multiples of this, and a group has one before its first slot.
inline constexpr Bytes kUnit = 16;
/// The end of each slot has the header of the next one's block.
inline constexpr Bytes kInBandBytes = 4;

/// What a `struct meta` says.
struct Group {
  Address start = 0;
  Bytes stride = 0;
  std::uint32_t free_slots = 0;
  std::uint8_t slots = 0;

  [[nodiscard]] AddressRange range() const { return {start, start + kUnit + slots * stride}; }
};

/// The first `struct meta_area`.
std::optional<Address> find_first_area(Memory& memory);

/// By address, so a small group comes after the one whose slot it lies in. None if they cannot all be read.
std::vector<Group> list_groups(Memory& memory, Address first_area);

/// By the header before a block. Nothing unless the group and its record lead to each other.
std::optional<Group> group_of_block(Memory& memory, Address block);

/// Of the group that a request gets, unless it is too large for any and is mapped by itself.
Bytes stride_for(Bytes request);

}  // namespace memscout::runtimes::musl
