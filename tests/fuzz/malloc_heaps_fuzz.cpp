// A heap of jemalloc and one of musl. The input damages the records of each, and the headers of musl's blocks.

#include "agent/runtimes/jemalloc/jemalloc.h"
#include "agent/runtimes/musl/mallocng.h"
#include "tests/fuzz/damaged_heap.h"
#include "tests/support/fake_mallocs.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memscout;
  using namespace memscout::runtimes;
  const std::span input(data, size);
  const auto first_half = input.first(size / 2), second_half = input.subspan(size / 2);

  FakeJemalloc on_jemalloc;
  on_jemalloc.add_extent(1, 15, 0b1010);
  on_jemalloc.add_extent(4, 64);
  on_jemalloc.add_extent(2, 0, 0, FakeJemalloc::kDirty);
  if (!on_jemalloc.memory.begin()) std::abort();
  damage(on_jemalloc.memory, {FakeJemalloc::kRecords, FakeJemalloc::kRecords + 384}, first_half);
  damage(on_jemalloc.memory, {FakeJemalloc::kLeaf, FakeJemalloc::kLeaf + 64}, second_half);
  read_blocks(on_jemalloc.memory, jemalloc::open_reader);

  FakeMusl on_musl;
  on_musl.add_group(FakeMusl::kHeap, 9, 25, 0b1100, 1);
  on_musl.add_group(FakeMusl::kHeap + 176, 1, 4, 0b1, 0);
  if (!on_musl.memory.begin()) std::abort();
  damage(on_musl.memory, {FakeMusl::kArea, FakeMusl::kArea + 144}, first_half);
  damage(on_musl.memory, {FakeMusl::kHeap, FakeMusl::kHeap + 512}, second_half);
  read_blocks(on_musl.memory, musl::open_reader);
  return 0;
}
