#pragma once

// The radix tree that leads from a page to its extent, which jemalloc calls the emap.
//
// Its root is an array among the variables, with an entry for each GiB of addresses. Each leads to a leaf with an entry
// for each page. Every page of a slab has one, but of any other extent only the first and the last.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "agent/process/memory.h"

namespace memscout::runtimes::jemalloc {

/// An edata_t.
struct Extent {
  AddressRange pages;
  Address first_block = 0;  ///< That of a large block lies a random way into the first page.
  bool is_active = false;   ///< Otherwise it is free.
  bool is_slab = false;
  std::uint8_t size_class = 0;
  std::array<std::uint64_t, 8> free_slots{};  ///< In a slab: a bit for each block.
};

struct ExtentListing {
  std::vector<AddressRange> ranges;  ///< Of all extents that may be resident, in order.
  std::vector<AddressRange> whole;   ///< Those that are no slabs, in order.
};

/// The first region of its library, or else of the program, which may have it linked in. It may be null.
const Region* file_of_jemalloc(const Memory& memory);

class ExtentMap {
 public:
  /// Nothing unless that file's variables have both the tree and the table of sizes.
  static std::optional<ExtentMap> find(Memory& memory);

  /// Nothing unless the page of `address` has an entry that agrees with its extent.
  [[nodiscard]] std::optional<Extent> extent_at(Memory& memory, Address address) const;
  /// Reads all leaves, 2 MiB for each GiB of the heap.
  [[nodiscard]] ExtentListing list(Memory& memory) const;

  /// sz_index2size_tab, in order. Redis builds its copy with other sizes than the usual.
  [[nodiscard]] const std::vector<Bytes>& sizes() const { return sizes_; }

 private:
  Address root_ = 0;
  std::vector<Bytes> sizes_;
};

}  // namespace memscout::runtimes::jemalloc
