#pragma once

// ZGC's own structures in a FakeMemory, and a heap of two granules.

#include <map>
#include <stdexcept>
#include <utility>

#include "agent/runtimes/hotspot/concurrent/zgc_references.h"
#include "agent/runtimes/hotspot/layout.h"
#include "tests/support/fake_memory.h"

namespace memscout::runtimes::hotspot {

class FakeZgc {
 public:
  static constexpr Address kStructures = 0x10'0000, kBase = 0x400'0000'0000;
  static constexpr Bytes kGranule = 2 * kMiB;
  static constexpr std::uint64_t kEntries = 8;  ///< In each ZForwarding.
  static constexpr std::uint32_t kSeqnum = 5;

  /// With one generation it is relocating, and so Remapped is the good color.
  explicit FakeZgc(bool is_generational) {
    layout = {.colors = {.is_generational = is_generational, .base = kBase},
              .mask = take(8),
              .global_seqnum = take(8),
              .max_capacity = 2 * kGranule,
              .used = {take(8)},
              .granule_shift = 21,
              .page_map = take(16),
              .forwarding_maps = {is_generational ? take(16) : 0, take(16)},
              .page = {.type = 0, .seqnum = 4, .start = 8, .top = 16},
              .forwarding = {.start = 0, .object_alignment_shift = 8, .length = 16, .entries = 24}};
    memory.map(kStructures, 64 * kKiB);
    for (unsigned view = 0; view < layout.colors.views(); ++view)
      memory.map(layout.colors.in_view(kBase, view), layout.max_capacity, "/memfd:java_heap").shared = true;
    memory.put(layout.mask, is_generational ? good_color() : 3 * kBase);
    memory.put(layout.global_seqnum, kSeqnum);
    if (!memory.begin({.bytes = 4 * kMiB, .cpu = Seconds{600}})) throw std::logic_error("it has no regions");
  }

  /// A generational reference that is good just now, as on x86-64.
  [[nodiscard]] std::uint64_t colored(Address address) const { return address << (13 + flips_) | good_color(); }

  /// Moves objects out of the first granule. Returns its ZForwarding.
  Address relocate(std::size_t generation, const std::map<Address, Address>& moves) {
    const auto forwarding = take(layout.forwarding.entries + 8 * kEntries);
    memory.put(forwarding + layout.forwarding.object_alignment_shift, std::uint64_t{3});
    memory.put(forwarding + layout.forwarding.length, kEntries);
    const auto entry = [&](std::uint64_t slot) { return forwarding + layout.forwarding.entries + slot % kEntries * 8; };
    for (const auto& [from, to] : moves) {
      const auto index = (from - kBase) >> 3;
      auto slot = forwarding_hash(static_cast<std::uint32_t>(index));
      while (memory.pointer(entry(slot)) != 0) ++slot;
      memory.put(entry(slot), index << 46 | (to - kBase) << 1 | 1);
    }
    memory.put(layout.forwarding_maps.at(generation), forwarding);
    flips_ ^= 1U << generation;
    if (layout.colors.is_generational) memory.put(layout.mask, good_color());
    return forwarding;
  }

  void add_page(std::uint64_t granule, std::uint32_t seqnum) {
    const auto page = take(24);
    memory.put(page + layout.page.seqnum, seqnum);
    memory.put(page + layout.page.start, granule * kGranule);
    memory.put(page + layout.page.top, (granule + 1) * kGranule);
    memory.put(layout.page_map + 8 * granule, page);
  }

  /// Without classes or threads.
  [[nodiscard]] Layout as_jvm() const {
    return {.objects = {.heap = {kBase, 2 * kBase}}, .heap = {.zgc = layout, .used = layout.used}};
  }

  FakeMemory memory;
  ZgcLayout layout;

 private:
  [[nodiscard]] std::uint64_t good_color() const { return std::uint64_t{0x1000} << flips_; }
  Address take(Bytes bytes) { return std::exchange(top_, top_ + bytes); }

  Address top_ = kStructures;
  unsigned flips_ = 0;
};

}  // namespace memscout::runtimes::hotspot
