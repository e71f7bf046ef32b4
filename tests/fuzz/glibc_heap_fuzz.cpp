// A process's malloc heap. The input is patches to a sound one, each a place and a word.

#include <array>
#include <cstring>

#include "agent/runtimes/glibc/reader.h"
#include "tests/fuzz/damaged_heap.h"
#include "tests/support/fake_native_heaps.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memscout;
  using namespace memscout::runtimes;
  constexpr Address kThreadHeap = 0x7e00'0000'0000;
  constexpr Address kMapped = 0x7e80'0000'1000;
  constexpr std::array kPlaces{FakeGlibc::kHeap, FakeGlibc::kConstants, FakeGlibc::kVariables, kThreadHeap, kMapped};

  FakeGlibc process(32 * kKiB);
  auto& memory = process.memory;
  memory.put_text(FakeGlibc::kConstants + 0x600, "N4shop5OrderE");
  const auto table = process.virtual_table(FakeGlibc::kConstants + 0x600);
  for (const Bytes bytes : {32, 48, 96, 96, 1040, 10'000, 64}) process.allocate(bytes, table);
  memory.map(kThreadHeap, 16 * kKiB);
  memory.put(kThreadHeap, std::array<std::uint64_t, 4>{kThreadHeap + 48, 0, 16 * kKiB, 16 * kKiB});
  memory.map(kMapped, 16 * kKiB);
  memory.put(kMapped + 8, 8 * kKiB | 2);

  struct Patch {
    std::uint8_t place, points_to;
    std::uint16_t word;
    std::uint32_t value;
  };
  for (Patch patch{}; size >= sizeof patch; data += sizeof patch, size -= sizeof patch) {
    std::memcpy(&patch, data, sizeof patch);
    const auto base =
        patch.points_to < kPlaces.size() ? kPlaces.at(patch.points_to) : Address{patch.points_to / 128U} * -kGiB;
    memory.put(kPlaces.at(patch.place % kPlaces.size()) + patch.word % 2048 * 8ULL, base + patch.value);
  }
  read_blocks(memory, glibc::open_reader);
  return 0;
}
