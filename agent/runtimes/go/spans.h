#pragma once

// Go's heap is spans of 8 KiB pages, each cut into objects of one size. Its records are found by their shapes, so a
// stripped program does as well as any.

#include <cstdint>
#include <optional>
#include <vector>

#include "agent/process/memory.h"

namespace memscout::runtimes::go {

inline constexpr Bytes kGoPageBytes = 8 * kKiB;

struct Span {
  AddressRange range;
  Bytes object_bytes = 0;
  std::uint64_t objects = 0;
  Address marks = 0;         ///< A bit for each object that the last collection to sweep this span found reachable.
  std::uint32_t sweeps = 0;  ///< The number of that collection.
  bool has_pointers = true;
};

[[nodiscard]] bool is_go_program(Memory& memory);

struct Variables {
  Address start = 0;
  std::vector<Address> words;
};

/// The resident runs of the program's variables that start as zero: the end of its last writable region, and what
/// follows.
std::vector<Variables> zeroed_variables(Memory& memory);

class Spans {
 public:
  /// An error reads on from "because".
  static Result<Spans> find(Memory& memory);

  /// Nothing if the address is free, on a goroutine's stack, or outside the heap.
  [[nodiscard]] std::optional<Span> span_at(Memory& memory, Address address) const;
  /// The parts of the address space that the heap has taken, in order.
  [[nodiscard]] std::vector<AddressRange> ranges(Memory& memory) const;

  /// Offsets in runtime.mspan.
  struct Layout {
    Bytes marks, sweep_generation;
  };

 private:
  [[nodiscard]] Address arena_of(Memory& memory, Address address) const;
  [[nodiscard]] Address record_of(Memory& memory, Address address) const;
  bool find_arenas(Memory& memory, const std::vector<Address>& variables, Address record, Address start);

  Layout layout_{};
  Address arenas_ = 0;             ///< The table of runtime.heapArena by address.
  std::uint64_t first_arena_ = 0;  ///< The index of address 0 in it.
  Bytes spans_in_arena_ = 0;       ///< An offset.
};

/// Whether the last collection found the object at `address` reachable.
bool is_marked(Memory& memory, const Span& span, Address address);
/// How many of its objects it found reachable.
std::uint64_t marked_objects(Memory& memory, const Span& span);

}  // namespace memscout::runtimes::go
