#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "agent/profile/sources/survivors/breakpoints.h"
#include "agent/profile/sources/survivors/ledger.h"
#include "agent/profile/sources/survivors/sharing.h"
#include "tests/profile/own_process.h"
#include "tests/support/fake_memory.h"

namespace memscout::profile::survivors {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

constexpr Address kBlocks = kGiB;
constexpr Bytes kBlockBytes = 256;

class DeclaredAllocatorView final : public AllocatorView {
 public:
  std::optional<BlockState> inspect(Memory&, Address block, const Fingerprint&) const override {
    if (!collection && freed.contains(block)) return std::nullopt;
    return BlockState{kBlockBytes, collection, !freed.contains(block)};
  }
  std::string type_of(Memory&, const BlockState&, const Fingerprint&) const override { return "Order"; }
  [[nodiscard]] std::string type_for_request(Bytes) const override { return {}; }

  std::set<Address> freed;
  std::optional<std::uint32_t> collection;
};

/// One thread under breakpoints. A block's content is one number.
class SurvivorLedger : public ::testing::Test {
 protected:
  SurvivorLedger() { memory.map(kBlocks, kMiB); }

  static Fingerprint filled(std::uint64_t content) {
    Fingerprint words;
    words.fill(0x4141'4141'0000'0000 + content);
    return words;
  }
  Address allocate(Origin& origin, std::uint64_t content) {
    const auto block = next_block += kBlockBytes;
    memory.put(block, filled(content));
    ledger.allocated({burst, hits, now}, block, origin, exposure);
    ledger.fingerprinted({burst, hits++ + FINGERPRINT_DELAY, now}, block, filled(content));
    return block;
  }
  void free_in_burst(Address block) { ledger.freed({burst, hits++, now}, block); }
  void end_burst() { ledger.end_burst(burst++, hits + FINGERPRINT_DELAY, true); }
  void check_after(Seconds wait) {
    now = after(now, wait);
    EXPECT_TRUE(memory.begin());
    ledger.check(memory, allocator, now);
  }
  /// How many survivors of a minute each origin has.
  std::map<const Origin*, int> believed() {
    check_after(Seconds(300));
    std::map<const Origin*, int> counts;
    for (const auto& survivor : ledger.survivors(Seconds(60))) ++counts[survivor.origin];
    return counts;
  }

  runtimes::FakeMemory memory;
  DeclaredAllocatorView allocator;
  Ledger ledger;
  Origin leak, churn;
  Exposure exposure = std::make_shared<Seconds>(1);
  Clock::time_point now = Clock::now();
  Address next_block = kBlocks;
  std::uint32_t burst = 1, hits = 0;
};

TEST_F(SurvivorLedger, AnAddressThatTheLeakTookOverIsNotItsFirstOwners) {
  for (int round = 0; round < 10; ++round) {
    allocate(leak, round);
    memory.put(allocate(churn, 100 + round), filled(200 + round));
  }
  end_burst();
  EXPECT_THAT(believed(), ElementsAre(Pair(&leak, 10)));
}

TEST_F(SurvivorLedger, LookAlikesOfCodeThatIsSeenToFreeAreNotBelieved) {
  for (int round = 0; round < 10; ++round) {
    allocate(leak, 1);
    free_in_burst(allocate(churn, 1));
    allocate(churn, 1);  // freed unseen, and now the leak's
  }
  end_burst();
  EXPECT_THAT(believed(), ElementsAre(Pair(&leak, 10)));
}

TEST_F(SurvivorLedger, NothingIsNamedWhileOnlyLookAlikesAreKnown) {
  for (int round = 0; round < 20; ++round) {
    const auto block = allocate(churn, 1);
    if (round % 2 == 0) allocator.freed.insert(block);
  }
  end_burst();
  EXPECT_THAT(believed(), IsEmpty());
}

TEST_F(SurvivorLedger, CodeThatForgetsOneFreeInTwentyIsBelieved) {
  for (int round = 1; round <= 200; ++round) {
    const auto block = allocate(leak, 1);
    if (round % 20 != 0) free_in_burst(block);
  }
  end_burst();
  EXPECT_THAT(believed(), ElementsAre(Pair(&leak, 10)));
}

TEST_F(SurvivorLedger, ABlockWithContentOfItsOwnIsBelievedThoughMostOfItsKindGo) {
  for (int round = 1; round <= 100; ++round) {
    const auto block = allocate(leak, round);
    if (round % 10 != 0) allocator.freed.insert(block);
  }
  end_burst();
  EXPECT_THAT(believed(), ElementsAre(Pair(&leak, 10)));
}

TEST_F(SurvivorLedger, ContentProvesNothingWhereOtherThreadsFreeTheBlocks) {
  for (int round = 0; round < 20; ++round) {
    const auto block = allocate(churn, round);
    if (round % 2 == 0) ledger.freed({burst + 1, 0, now}, block);
  }
  end_burst();
  EXPECT_THAT(believed(), IsEmpty());
}

TEST_F(SurvivorLedger, ContentProvesNothingIfTheThreadSleptBeforeItWasCopied) {
  for (int round = 0; round < 20; ++round) {
    const auto block = next_block += kBlockBytes;
    memory.put(block, filled(round));  // by now it may be another thread's
    ledger.allocated({burst, hits, now}, block, churn, exposure);
    ledger.fingerprinted({burst, hits++ + FINGERPRINT_DELAY, after(now, Seconds(0.005))}, block, filled(round));
    if (round % 2 == 0) allocator.freed.insert(block);
  }
  end_burst();
  EXPECT_THAT(believed(), IsEmpty());
}

TEST_F(SurvivorLedger, ABoundedCacheIsSeenThroughInTime) {
  for (int round = 0; round < 10; ++round) allocate(churn, round);
  end_burst();
  check_after(Seconds(30));
  EXPECT_THAT(ledger.survivors(Seconds(60)), IsEmpty());
  for (auto block = kBlocks; block <= next_block; block += kBlockBytes) allocator.freed.insert(block);
  EXPECT_THAT(believed(), IsEmpty());
}

TEST_F(SurvivorLedger, GarbageWaitsForTwoCollections) {
  allocator.collection = 7;
  for (int round = 0; round < 10; ++round) {
    allocate(leak, 1);
    allocate(churn, 1);
  }
  end_burst();
  EXPECT_THAT(believed(), IsEmpty());
  allocator.collection = 8;  // it was under way at their birth
  EXPECT_THAT(believed(), IsEmpty());
  allocator.collection = 9;
  for (auto block = next_block; block > kBlocks; block -= 2 * kBlockBytes) allocator.freed.insert(block);
  EXPECT_THAT(believed(), ElementsAre(Pair(&leak, 10)));
}

TEST_F(SurvivorLedger, ThinningKeepsTheWeight) {
  for (int round = 0; round < 3000; ++round) allocate(leak, round);
  end_burst();
  check_after(Seconds(100));
  double bytes = 0;
  const auto survivors = ledger.survivors(Seconds(60));
  for (const auto& survivor : survivors) bytes += survivor.weight;
  EXPECT_LE(survivors.size(), 400);
  EXPECT_NEAR(bytes / kBlockBytes, 3000, 600);
}

TEST(Fingerprints, LinksCountersAndEmptyFieldsMayChange) {
  const auto is_writable = [](Address word) { return word >= kBlocks && word < 2 * kBlocks; };
  constexpr Address kTable = 3 * kBlocks;
  const Fingerprint first{kTable, kBlocks + 16, 3, 0, 0x6472'6163'2d31'3233};
  const auto unchanged = [&](const Fingerprint& words) { return unchanged_words(first, words, 40, is_writable); };
  EXPECT_EQ(unchanged({kTable, 0, 4, 99'999'999, first[4], 1}), WordSet(0b10001));
  EXPECT_EQ(unchanged({kTable + 64, first[1], 3, 0, first[4]}), std::nullopt) << "another class";
  EXPECT_EQ(unchanged({kTable, first[1], 3, 0, 0x6472'6163'2d39'3939}), WordSet()) << "no longer any proof";
}

TEST(Sharing, GivesEachTypesGrowthToItsSurvivorsAndNamesNothingOnFew) {
  const OwnProcess own;
  const auto type = [&](const char* name, Bytes bytes) {
    return HeldStack{.process = own.process->command(), .frames = {{.function = name}}, .held = bytes};
  };
  const StackSet types{.duration = Seconds(60), .stacks = {type("Order", 9000), type("Unseen", 1000)}, .held = 10'000};
  const Origin major{.trace = {0x100}}, minor{.trace = {0x200}}, stray{.trace = {0x300}};
  Sharing sharing(types);
  sharing.add(*own.process, std::vector(4, Survivor{&major, "Order", 10}));
  EXPECT_EQ(sharing.finish(), std::nullopt);

  sharing.add(*own.process, std::vector(2, Survivor{&major, "Order", 10}));
  sharing.add(*own.process, std::vector(5, Survivor{&minor, "Order", 4}));
  sharing.add(*own.process, {{&stray, "Order", 10}});
  const auto set = sharing.finish().value();
  EXPECT_EQ(set.held, 10'000);
  ASSERT_EQ(set.stacks.size(), 2);
  EXPECT_EQ(set.stacks[0].held, 6000);
  EXPECT_EQ(set.stacks[1].held, 2000);
}

}  // namespace
}  // namespace memscout::profile::survivors
