#pragma once

// ZGC's load barrier, done from outside and without healing anything.
//
// ZGC moves objects while the program runs, and mends the references to them only when they are next loaded or marked,
// which may be minutes later. Until then the old place may hold something else. So each reference has a color, which
// says which relocations it has been mended for:
//
//   reference ─ color is good ──────────────────────────────────────────────> its address
//             └ color is stale ─ no ZForwarding for its page, or no entry ──> its address (it has not been moved)
//                              └ an entry in that ZForwarding's hash table ─> the entry's address
//
// A search also holds addresses for a while before it follows them, and a relocation may come in between. An address
// has no color, so this remembers which of those that it gave out already belong to a relocated page's new life. Any
// other address in such a page is from its old life, and is forwarded.
//
// Upstream: zBarrier.inline.hpp (remap_generation), zForwarding.inline.hpp, zForwardingEntry.hpp and zHash.inline.hpp.

#include "agent/runtimes/hotspot/concurrent/zgc_layout.h"
#include "agent/runtimes/hotspot/seen_objects.h"

namespace memscout::runtimes::hotspot {

/// ZHash::uint32_to_uint32, by which an object's index in its page is found in a ZForwarding.
std::uint32_t forwarding_hash(std::uint32_t from_index);

class ZgcReferences {
 public:
  /// For an object that may have moved to a place that cannot be read. It is neither null nor in the heap.
  static constexpr Address kNowhere = 1;

  ZgcReferences(Memory& memory, const ZgcLayout& layout)
      : memory_(memory), layout_(layout), mask_(memory.pointer(layout.mask)) {}

  /// Takes the value at ZgcLayout::mask, which changes in each cycle.
  void set_mask(std::uint64_t mask);

  /// Where the object is now, in the heap's first view. 0 for null, and for what is no reference.
  Address resolve(std::uint64_t reference);
  /// The same for an address that was resolved earlier, or that is from a stack of generational ZGC, which has no
  /// color.
  Address current(Address address);

 private:
  /// The ZForwarding of the page that had `address`; 0 unless the generation's last relocation chose that page.
  Address forwarding_of(Address address, std::size_t generation);
  /// Bit 0 is set if a young relocation has begun between two generational colors, and bit 1 for an old one.
  [[nodiscard]] unsigned flips_between(std::uint64_t color, std::uint64_t other) const;
  std::size_t stale_generation(std::uint64_t reference, Address address);
  Address forwarded(Address address, std::size_t generation);
  Address note_as_current(Address address, std::optional<std::size_t> but_for = {});

  Memory& memory_;
  const ZgcLayout& layout_;
  std::uint64_t mask_;
  /// By generation: the addresses given out that belong to the new life of a page that it has relocated.
  std::array<SeenObjects, 2> in_reused_pages_;
};

}  // namespace memscout::runtimes::hotspot
