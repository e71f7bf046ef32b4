#pragma once

// A heap whose objects do not say which of their words are pointers: malloc's, and Go's.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/process/regions.h"

namespace memscout::runtimes::backward {

struct Block {
  enum class State : std::uint8_t {
    live,
    unproven,  ///< No collection has looked at it yet. It may hold others, but is not counted.
    free,
  };

  AddressRange range;
  std::uint64_t type = 0;  ///< For `BlockHeap::type_name`.
  State state = State::live;
  bool has_pointers = true;
  bool has_class = false;  ///< Its type is a class of the program's, and not just a size.

  [[nodiscard]] Bytes bytes() const { return range.end - range.start; }
};

/// It holds addresses, so it lasts no longer than one look at a process.
class BlockHeap {
 public:
  virtual ~BlockHeap() = default;

  /// Where its blocks lie, in order.
  virtual std::vector<AddressRange> ranges() = 0;
  /// The block that `address` is in; nothing outside the heap.
  virtual std::optional<Block> block_at(Address address) = 0;
  /// The same, but quick, for an address that is taken to be a block's first.
  virtual std::optional<Block> block_starting_at(Address start) = 0;
  /// As in the census.
  virtual std::string type_name(std::uint64_t type) = 0;
  /// Whether a block that nothing points to stays for ever.
  [[nodiscard]] virtual bool can_lose_blocks() const = 0;

  /// What to call a global variable that has no symbol. Empty if there is nothing to call it by.
  virtual std::string describe_stripped_variable(Address /*variable*/) { return {}; }
  /// The runtime's own variables lead to everything, and so say nothing.
  [[nodiscard]] virtual bool is_runtimes_own(std::string_view /*variable*/) const { return false; }
};

}  // namespace memscout::runtimes::backward
