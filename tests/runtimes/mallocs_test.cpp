#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/process/live_memory.h"
#include "agent/runtimes/jemalloc/jemalloc.h"
#include "agent/runtimes/musl/mallocng.h"
#include "agent/runtimes/unread_mallocs.h"
#include "tests/support/fake_mallocs.h"
#include "tests/support/running_workload.h"

namespace memscout::runtimes {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

Census census_by(decltype(jemalloc::open_reader) open, Memory& memory) {
  EXPECT_TRUE(memory.begin());
  return open(memory).value()->take_census(memory).value();
}

std::map<std::string, double> block_counts(const Census& census) {
  std::map<std::string, double> counts;
  for (const auto& type : census.types) counts[type.name] = std::round(type.count);
  return counts;
}

TEST(Jemalloc, NamesClassesInARealProcess) {
  const memscout::testing::RunningWorkload heap("known_heap 2", "LD_PRELOAD=libjemalloc.so.2");
  std::ignore = heap.read_lines(2);
  auto counts =
      block_counts(census_by(jemalloc::open_reader, *live_memory(ProcessHandle::open("/proc", heap.pid).value())));
  for (const auto& [name, count] : {std::pair{"shop::Session", 40'000},
                                    {"shop::Plain", 20'000},
                                    {"shop::Order", 20'000},
                                    {"512-byte blocks", 20'000},
                                    {"blocks of 2048 to 2303 bytes", 4000}}) {  // every other one is free
    EXPECT_NEAR(counts[name] / count, 1, 0.15) << name;
  }
  EXPECT_LT(counts["64-byte blocks"], 2000) << "100,000 of these were freed";
}

TEST(Jemalloc, TellsBlocksInUseFromFreeSlotsAndFreeExtents) {
  FakeJemalloc process;
  const auto slab = process.add_extent(1, 15, /*free_slots=*/0b1010);
  const auto large = process.add_extent(4, 64);
  process.add_extent(3, 0, 0, FakeJemalloc::kDirty);
  const auto census = census_by(jemalloc::open_reader, process.memory);
  EXPECT_THAT(block_counts(census), ElementsAre(Pair("128-byte blocks", 30), Pair("blocks of 16 to 18 KiB", 1)));
  EXPECT_EQ(census.kept_free_bytes, 2 * Bytes{128} + 3 * Memory::kPage);

  const auto allocator = jemalloc::find_malloc(process.memory);
  EXPECT_EQ(allocator->size_of_block(process.memory, slab, 0), 128);
  EXPECT_EQ(allocator->size_of_block(process.memory, slab + 128, 0), std::nullopt);
  EXPECT_EQ(allocator->size_for_request(121), 128);
  EXPECT_EQ(allocator->open_blocks(process.memory)->block_at(large + 6000).value().range.start, large);
  EXPECT_EQ(refuse_unread_malloc(process.memory).value(), nullptr);
}

TEST(Jemalloc, AnOlderVersionIsRefusedAndNotMisread) {
  FakeJemalloc process;
  process.add_extent(1, 15, 0, FakeJemalloc::kActive, /*szind_shift=*/18);
  EXPECT_TRUE(process.memory.begin());
  EXPECT_EQ(jemalloc::open_reader(process.memory).value(), nullptr);
  EXPECT_THAT(refuse_unread_malloc(process.memory).error().message, HasSubstr("before 5.3"));
}

TEST(Musl, CountsASlotThatHoldsAGroupByTheBlocksOfThat) {
  FakeMusl process;
  process.add_group(FakeMusl::kHeap, /*size_class=*/9, /*slots=*/25, /*free_slots=*/0b1100, /*pages=*/1);
  const auto inner = FakeMusl::kHeap + 16 + 160;
  process.add_group(inner, /*size_class=*/1, /*slots=*/4, /*free_slots=*/0b1, /*pages=*/0);
  const auto census = census_by(musl::open_reader, process.memory);
  EXPECT_THAT(block_counts(census), ElementsAre(Pair("156-byte blocks", 22), Pair("28-byte blocks", 3)));
  EXPECT_EQ(census.kept_free_bytes, 2 * 160 + 32);

  const auto allocator = musl::find_malloc(process.memory);
  EXPECT_EQ(allocator->size_of_block(process.memory, inner + 16 + 32, 0), 28);
  EXPECT_EQ(allocator->size_of_block(process.memory, inner + 16, 0), std::nullopt);
  EXPECT_EQ(allocator->size_for_request(28), 28);
  EXPECT_EQ(allocator->size_for_request(29), 44);
}

TEST(UnreadMallocs, AreNamed) {
  for (const auto& [file, name] : {std::pair{"/lib/libtcmalloc_minimal.so.4", "tcmalloc"},
                                   {"/lib/libmimalloc.so.2", "mimalloc"},
                                   {"/lib/ld-musl-x86_64.so.1", "musl"}}) {
    FakeMemory memory;
    memory.map(kGiB, Memory::kPage, file);
    EXPECT_TRUE(memory.begin());
    EXPECT_THAT(refuse_unread_malloc(memory).error().message, HasSubstr(name));
  }
  FakeMemory plain;
  EXPECT_TRUE(plain.begin());
  EXPECT_EQ(refuse_unread_malloc(plain).value(), nullptr);
}

}  // namespace
}  // namespace memscout::runtimes
