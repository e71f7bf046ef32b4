#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>

#include "agent/runtimes/core/type_tally.h"
#include "tests/support/fake_memory.h"

namespace memscout::runtimes {
namespace {

constexpr Address kDeclared = 0x10000000;
constexpr Bytes kOnePage = Memory::kPage;

TEST(Memory, ReadsAcrossPagesAndRefusesWhatIsSwappedOrUnmapped) {
  FakeMemory memory;
  memory.map(kDeclared, 4 * kOnePage);
  memory.put_text(kDeclared + kOnePage - 3, "across");
  memory.put<int>(kDeclared + 3 * kOnePage, 7);
  memory.swap_out(kDeclared + 3 * kOnePage);
  ASSERT_TRUE(memory.begin());
  EXPECT_EQ(memory.read_text(kDeclared + kOnePage - 3), "across");
  EXPECT_EQ(memory.read_text(kDeclared + kOnePage - 3, 5), std::nullopt);
  EXPECT_EQ(memory.read<int>(kDeclared + 2 * kOnePage), 0);
  EXPECT_EQ(memory.read<int>(kDeclared + 3 * kOnePage), std::nullopt);
  EXPECT_EQ(memory.read<int>(kDeclared - 2), std::nullopt);
  EXPECT_EQ(memory.read_array<char>(kDeclared + 1, 3 * kOnePage - 1).at(kOnePage - 1), 'o');
  EXPECT_THAT(memory.read_array<char>(kDeclared, 4 * kOnePage), ::testing::IsEmpty());
  EXPECT_THAT(memory.read_array<int>(kDeclared, std::size_t{1} << 62), ::testing::IsEmpty());
}

TEST(Memory, EveryReadFailsOnceTheBudgetIsSpentOrAStopIsAsked) {
  FakeMemory memory;
  memory.map(kDeclared, 4 * kOnePage);
  ASSERT_TRUE(memory.begin({.bytes = kOnePage}));
  EXPECT_TRUE(memory.read<int>(kDeclared));
  EXPECT_FALSE(memory.read<int>(kDeclared + kOnePage));
  EXPECT_FALSE(memory.read<int>(kDeclared));

  ASSERT_TRUE(memory.begin({.pause = [] { return false; }}));
  int reads = 0;
  while (reads < 10'000 && memory.read<int>(kDeclared)) ++reads;
  EXPECT_LT(reads, 1000);
  EXPECT_TRUE(memory.spent());
}

TEST(Memory, ASampleEstimatesATypeWithinItsStatedError) {
  constexpr int kPages = 4000;
  FakeMemory memory;
  memory.map(kDeclared, 2 * kOnePage * kPages);
  double truth = 0;
  for (int page = 0; page < kPages; ++page) {
    const auto bytes = static_cast<int>(memory.random()() % kOnePage);
    memory.put(kDeclared + 2 * kOnePage * page, bytes);
    truth += bytes;
  }
  ASSERT_TRUE(memory.begin());
  const AddressRange all{kDeclared, kDeclared + 2 * kOnePage * kPages};
  constexpr int kRounds = 40;
  double squares = 0;
  for (int round = 0; round < kRounds; ++round) {
    const auto sample = memory.sample_pages({&all, 1}, 200);
    ASSERT_EQ(sample.pages.size(), 200);
    ASSERT_EQ(sample.resident_bytes, kPages * kOnePage);
    TypeTally tally;
    for (const auto page : sample.pages) {
      tally.next_unit(sample.weight);
      tally.add(1, memory.read<int>(page).value_or(0));
    }
    const auto amount = tally.finish([](std::uint64_t) { return "Order"; }).at(0);
    squares += std::pow((amount.bytes - truth) / amount.error_bytes, 2);
  }
  EXPECT_NEAR(std::sqrt(squares / kRounds), 1, 0.35);
}

}  // namespace
}  // namespace memscout::runtimes
