#include <gmock/gmock.h>
#include <gtest/gtest.h>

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

TEST(Memory, GivesItsResidentPagesAsRuns) {
  FakeMemory memory;
  memory.map(kDeclared, 6 * kOnePage);
  for (const int page : {1, 2, 5}) memory.put(kDeclared + page * kOnePage, 1);
  ASSERT_TRUE(memory.begin());
  EXPECT_THAT(memory.resident_runs({kDeclared, kDeclared + 6 * kOnePage}),
              ::testing::ElementsAre(::testing::FieldsAre(kDeclared + kOnePage, kDeclared + 3 * kOnePage),
                                     ::testing::FieldsAre(kDeclared + 5 * kOnePage, kDeclared + 6 * kOnePage)));
}

}  // namespace
}  // namespace memscout::runtimes
