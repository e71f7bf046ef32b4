#pragma once

// The least that makes a FakeMemory a program with glibc's malloc, or with Go's heap.

#include <array>
#include <cstdint>
#include <limits>

#include "tests/support/fake_memory.h"

namespace memscout::runtimes {

struct FakeGlibc {
  static constexpr Address kHeap = 0x5500'0000'0000;
  static constexpr Address kConstants = 0x7f00'0000'0000;
  static constexpr Address kVariables = kConstants + kMiB;
  static constexpr Address kBins = kVariables + 0x100;

  FakeMemory memory;
  Address top = kHeap;
  Bytes heap_bytes;

  explicit FakeGlibc(Bytes bytes) : heap_bytes(bytes) {
    memory.map(kHeap, bytes, "[heap]");
    memory.map(kConstants, Memory::kPage, "/lib/libc.so.6").writable = false;
    memory.map(kVariables, Memory::kPage, "/lib/libc.so.6");
    for (Address bin = kBins; bin < kBins + 127ULL * 16; bin += 16) memory.put(bin, std::array{bin - 16, bin - 16});
  }

  /// Cuts a chunk from the top, and gives its block.
  Address allocate(Bytes chunk_bytes, std::uint64_t first_word = 0) {
    const auto block = top + 16;
    memory.put(top + 8, std::array{chunk_bytes | 1, first_word});
    top += chunk_bytes;
    memory.put(top + 8, (kHeap + heap_bytes - top) | 1);
    return block;
  }

  /// The address that an object has of the virtual table of a class whose mangled name is at `name`.
  Address virtual_table(Address name) {
    constexpr Address kTable = kConstants + 0x110, kInfo = kConstants + 0x200;
    constexpr Address kTableOfInfo = kConstants + 0x310, kInfoOfInfo = kConstants + 0x400, kKind = kConstants + 0x500;
    memory.put(kTable - 8, kInfo);
    memory.put(kInfo, std::array{kTableOfInfo, name});
    memory.put(kTableOfInfo - 8, kInfoOfInfo);
    memory.put(kInfoOfInfo + 8, kKind);
    memory.put_text(kKind, "N10__cxxabiv117__class_type_infoE");
    return kTable;
  }
};

struct FakeGo {
  static constexpr Address kVariables = 0x50'0000;
  static constexpr Address kHeap = 0xc0'0000'0000;
  static constexpr Address kRecords = 0x7f00'0000'0000;  ///< Of the spans, each followed by its marks.
  static constexpr Address kAllSpans = kRecords + kMiB;
  static constexpr Address kArena = kRecords + 2 * kMiB;
  static constexpr Address kArenas = kRecords + 8 * kMiB;
  static constexpr Bytes kSpanBytes = 8 * kKiB;

  struct Version {
    Bytes marks, sweep_generation, spans_in_arena;
  };
  static constexpr Version k119{72, 88, 2 * kMiB}, k120{72, 88, kMiB + 16 * kKiB}, k121{72, 96, kMiB + 16 * kKiB},
      k122{64, 88, 0};

  FakeMemory memory;
  Version version;
  std::uint64_t spans = 0;

  explicit FakeGo(Version go) : version(go) {
    memory.program_name = "/app";
    memory.map(kVariables, Memory::kPage, "/app");
    memory.map(kVariables + Memory::kPage, Memory::kPage);
    memory.map(kHeap, 4 * kMiB);
    memory.map(kRecords, 40 * kMiB);
    memory.put_text(kVariables, "\xff Go buildinf:");
    memory.put(kVariables + Memory::kPage + 0x100, kArenas);
    memory.put(kArenas + ((1ULL << 21) + (kHeap >> 26)) * 8, kArena);
  }

  /// A span of one page, of which the last collection marked the objects in `marks`.
  void add_span(Bytes object_bytes, std::uint64_t marks) {
    const auto record = kRecords + spans * 256;
    const auto objects = kSpanBytes / object_bytes;
    const auto reciprocal = static_cast<std::uint32_t>(std::numeric_limits<std::uint32_t>::max() / object_bytes + 1);
    memory.put(record + 24, std::array<std::uint64_t, 2>{kHeap + spans * kSpanBytes, 1});
    memory.put(record + 48, version.marks == 64 ? std::array<std::uint64_t, 2>{objects << 16, 0}
                                                : std::array<std::uint64_t, 2>{0, objects});
    memory.put(record + version.marks, record + 128);
    memory.put(record + version.sweep_generation, std::array<std::uint32_t, 3>{8, reciprocal, 1U << 24});
    memory.put(record + version.sweep_generation + 16, object_bytes);
    memory.put(record + 128, marks);
    memory.put(kArena + version.spans_in_arena + spans * 8, record);
    memory.put(kAllSpans + spans * 8, record);
    memory.put(kVariables + Memory::kPage, std::array<std::uint64_t, 3>{kAllSpans, ++spans, 8192});
  }
};

}  // namespace memscout::runtimes
