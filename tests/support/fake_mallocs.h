#pragma once

// The smallest heaps of jemalloc and musl that their readers accept.

#include <array>
#include <cstdint>

#include "tests/support/fake_memory.h"

namespace memscout::runtimes {

struct FakeJemalloc {
  static constexpr Address kLibrary = 0x7f00'0000'0000, kVariables = kLibrary + Memory::kPage;
  static constexpr Address kRoot = kVariables + 2 * Memory::kPage;
  static constexpr Address kRecords = 0x7e00'0000'0000, kLeaf = kRecords + Memory::kPage, kHeap = 0x7d00'0000'0000;
  static constexpr Bytes kTableBytes = 2 * kMiB;
  enum State : std::uint8_t { kActive, kDirty };

  /// The first 64 size classes are the multiples of 8. Larger ones begin at 16 KiB.
  static Bytes size_of(std::uint64_t size_class) {
    return size_class < 64 ? 8 * (size_class + 1)
                           : 16 * kKiB * (size_class - 63) * (size_class - 63) * (size_class - 63);
  }

  FakeJemalloc() {
    memory.map(kLibrary, Memory::kPage, "/lib/libjemalloc.so.2").writable = false;
    memory.map(kVariables, 2 * kTableBytes, "/lib/libjemalloc.so.2").offset = Memory::kPage;
    memory.map(kRecords, 2 * kTableBytes);
    memory.map(kHeap, kMiB);
    for (std::uint64_t index = 0; index < 200; ++index) memory.put(kVariables + 8 * index, size_of(index));
    memory.put(kRoot + kHeap / kGiB * 8, kLeaf);
  }

  /// Of resident pages. It is a slab unless its blocks are of 16 KiB or more. `szind_shift` is 18 before 5.3.
  Address add_extent(Bytes pages, std::uint64_t size_class, std::uint64_t free_slots = 0, State state = kActive,
                     unsigned szind_shift = 20) {
    const std::uint64_t is_slab = state == kActive && size_class < 64 ? 1 : 0;
    const auto start = next_page;
    const auto record = kRecords + 128 * extents++;
    next_page += pages * Memory::kPage;
    memory.put(record, std::array{is_slab << 12 | std::uint64_t{state} << 17 | size_class << szind_shift, start,
                                  pages * Memory::kPage});
    memory.put(record + 64, free_slots);
    for (auto page = start; page < next_page; page += Memory::kPage) {
      memory.put(page, std::uint64_t{1});
      if (is_slab != 0 || page == start || page + Memory::kPage == next_page)
        memory.put(kLeaf + (page - kHeap) / Memory::kPage * 8,
                   size_class << 48 | record | std::uint64_t{state} << 2 | is_slab);
    }
    return start;
  }

  FakeMemory memory;
  Address next_page = kHeap;
  std::uint64_t extents = 0;
};

struct FakeMusl {
  static constexpr Address kArea = 0x5500'0000'0000, kHeap = 0x7d00'0000'0000;

  FakeMusl() {
    memory.map(kArea, Memory::kPage, "[heap]");
    memory.map(kHeap, kMiB);
    memory.put(kArea, std::array<std::uint64_t, 3>{0x5ec2e7, 0, 101});
  }

  /// A size class below 10 has slots of 16 bytes more than the one before. `pages` is 0 inside another group.
  void add_group(Address start, std::uint64_t size_class, std::uint64_t slots, std::uint64_t free_slots, Bytes pages) {
    const auto record = kArea + 24 + 40 * groups++;
    memory.put(record + 16, std::array{start, free_slots, (slots - 1) | size_class << 6 | pages << 12});
    memory.put(start, record);
    for (std::uint64_t slot = 1; slot < slots && size_class < 10; ++slot)
      memory.put(start + 16 + slot * 16 * (size_class + 1) - 2, static_cast<std::uint16_t>(slot * (size_class + 1)));
    if (pages == 0) memory.put(start - 3, std::uint8_t{6 << 5});
  }

  FakeMemory memory;
  std::uint64_t groups = 0;
};

}  // namespace memscout::runtimes
