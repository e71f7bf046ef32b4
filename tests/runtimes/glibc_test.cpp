#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>
#include <string>

#include "agent/process/live_memory.h"
#include "agent/runtimes/core/block_sizes.h"
#include "agent/runtimes/glibc/reader.h"
#include "tests/support/fake_native_heaps.h"
#include "tests/support/running_workload.h"

namespace memscout::runtimes::glibc {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;

Census census_of(Memory& memory) {
  EXPECT_TRUE(memory.begin());
  return open_reader(memory).value()->take_census(memory).value();
}

double count_of(const Census& census, const std::string& name) {
  const auto found = std::ranges::find(census.types, name, &TypeAmount::name);
  return found == census.types.end() ? 0 : found->count;
}

/// tests/workloads/known_heap, which waits until this goes.
struct KnownHeap : memscout::testing::RunningWorkload {
  explicit KnownHeap(int scale) : RunningWorkload(fmt::format("known_heap {}", scale)) {
    std::string filling;
    read_lines(2) >> filling >> used_bytes >> free_bytes;
  }
  double used_bytes = 0, free_bytes = 0;
};

TEST(GlibcCensus, AgreesWithMallocAndNamesClassesInARealProcess) {
  constexpr double kTolerance = 0.1;
  for (const int scale : {1, 4}) {
    SCOPED_TRACE(scale);
    const KnownHeap heap(scale);
    const auto census = census_of(*live_memory(ProcessHandle::open("/proc", heap.pid).value()));
    EXPECT_NEAR(static_cast<double>(census.used_bytes.value()) / heap.used_bytes, 1, kTolerance);
    EXPECT_NEAR(static_cast<double>(census.kept_free_bytes.value()) / heap.free_bytes, 1, 2 * kTolerance);
    for (const auto& [name, count] : {std::pair{"shop::Session", 20'000},
                                      {"shop::Plain", 10'000},      // made by make_shared
                                      {"shop::Order", 10'000},      // in the nodes of a map
                                      {"504-byte blocks", 10'000},  // in a thread's arena
                                      {"blocks of 288 to 320 KiB", 10}}) {
      EXPECT_NEAR(count_of(census, name) / (count * scale), 1, kTolerance) << name;
    }
    EXPECT_NEAR(count_of(census, "blocks of 48 to 52 KiB") / (400 * scale), 1, 3 * kTolerance);
    EXPECT_LT(count_of(census, "56-byte blocks"), 500) << "these are all in a fast bin";
  }
}

TEST(GlibcCensus, TakesAClassNameOnlyFromAFileThatCannotBeWritten) {
  FakeGlibc process(64 * kKiB);
  const auto name_in_file = FakeGlibc::kConstants + 0x600;
  const auto name_in_heap = process.allocate(64);
  for (const auto name : {name_in_file, name_in_heap}) process.memory.put_text(name, "N4shop6SecretE");
  process.allocate(48, process.virtual_table(name_in_file));
  EXPECT_EQ(count_of(census_of(process.memory), "shop::Secret"), 1);
  process.virtual_table(name_in_heap);
  EXPECT_THAT(census_of(process.memory).types,
              ElementsAre(Field(&TypeAmount::name, "56-byte blocks"), Field(&TypeAmount::name, "40-byte blocks")));
}

TEST(GlibcCensus, FindsTheChainAgainBehindATornHeader) {
  FakeGlibc process(64 * kKiB);
  for (int chunk = 0; chunk < 500; ++chunk) process.allocate(96);
  process.memory.put(FakeGlibc::kHeap + 100ULL * 96 + 8, std::uint64_t{0xdeadbeef});
  const auto census = census_of(process.memory);
  EXPECT_NEAR(count_of(census, "88-byte blocks"), 500, 2);
  EXPECT_EQ(census.types.size(), 1);
}

TEST(GlibcCensus, LeavesSwappedPagesAlone) {
  FakeGlibc process(64 * kKiB);
  for (int chunk = 0; chunk < 512; ++chunk) process.allocate(64);
  process.memory.swap_out(FakeGlibc::kHeap + 3 * Memory::kPage);  // a read of it would throw
  EXPECT_NEAR(count_of(census_of(process.memory), "56-byte blocks"), 512 - 64, 2);
}

TEST(GlibcCensus, ReadsMappedChunksOfBothLayoutsAndBehindAStack) {
  constexpr Address kRegion = 0x7e00'0000'1000;
  constexpr Bytes kChunk = 264 * kKiB;
  FakeGlibc process(64 * kKiB);
  process.memory.map(kRegion, kMiB + 2 * kChunk);
  process.memory.put(kRegion + kMiB - 8, Address{1});
  process.memory.put(kRegion + kMiB + 8, kChunk | 2);
  process.memory.put(kRegion + kMiB + kChunk + 8, (kChunk - 16) | 2);
  const auto census = census_of(process.memory);
  EXPECT_EQ(count_of(census, "blocks of 256 to 288 KiB"), 2);
  EXPECT_EQ(census.used_bytes, 2 * Memory::kPage) << "only what is resident counts";
}

TEST(GlibcCensus, GivesAnErrorAndNoHalfCountWhenTheBudgetEnds) {
  FakeGlibc process(kMiB);
  for (int chunk = 0; chunk < 900; ++chunk) process.allocate(1024);
  EXPECT_TRUE(process.memory.begin({.bytes = 256 * kKiB}));
  EXPECT_FALSE(open_reader(process.memory).value()->take_census(process.memory));
}

TEST(BlockSizes, SmallOnesAreExactAndLargeOnesShareAName) {
  EXPECT_EQ(size_class_name(1032, "blocks"), "1032-byte blocks");
  EXPECT_EQ(size_class_name(4104, "blocks"), "blocks of 4096 to 4607 bytes");
  EXPECT_EQ(size_class_name(65544, "blocks"), "blocks of 64 to 72 KiB");
  EXPECT_EQ(size_class_name(3 * kGiB, "objects"), "objects of 1 MiB or more");
}

}  // namespace
}  // namespace memscout::runtimes::glibc
