#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>

#include "agent/process/memory.h"
#include "agent/runtimes/core/backward/block_heap.h"

namespace memscout::runtimes {

/// Of every block that can hold two pointers.
inline constexpr Bytes kMallocAlignment = 16;

/// Tells blocks apart by their C++ class, where a virtual table leads to its type information, and else by size.
/// Stripping leaves that information in place. It holds addresses, so it lasts no longer than one look at a process.
class BlockTypes {
 public:
  /// Enough to reach the value in a node of a tree whose key is a string.
  static constexpr std::size_t kWordsUsed = 9;

  explicit BlockTypes(Memory& memory) : memory_(memory) {}

  /// A number for the type of a block that starts with `words`.
  std::uint64_t type_of(Bytes usable_bytes, std::span<const std::uint64_t> words);
  /// Gives a block that is in use its type, from the words that it starts with now. False if they cannot be read.
  bool describe(backward::Block& block, Bytes usable_bytes);
  [[nodiscard]] std::string name_of(std::uint64_t type) const;
  [[nodiscard]] bool is_class(std::uint64_t type) const { return classes_.contains(type); }

 private:
  bool is_virtual_table(Address address);
  std::string type_name(Address type_info);

  Memory& memory_;
  std::unordered_map<Address, std::string> classes_;  ///< Empty for an address in a file that is no virtual table.
};

}  // namespace memscout::runtimes
