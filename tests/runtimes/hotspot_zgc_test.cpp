#include <gmock/gmock.h>

#include "agent/runtimes/hotspot/concurrent/heap_floor.h"
#include "agent/runtimes/hotspot/concurrent/heap_view.h"
#include "agent/runtimes/hotspot/concurrent/zgc_pages.h"
#include "tests/support/fake_zgc.h"

namespace memscout::runtimes::hotspot {
namespace {

constexpr Address kZgcObject = FakeZgc::kBase + 0x40, kZgcCopy = FakeZgc::kBase + FakeZgc::kGranule + 0x80;

TEST(HotSpotZgc, ColorsComeOffInEveryEncoding) {
  const ZgcColors single{.base = 0x400'0000'0000};
  EXPECT_EQ(single.uncolored(0x1000'0000'0040), 0x400'0000'0040);
  EXPECT_EQ(single.uncolored(0x2800'0000'0040), 0x400'0000'0040) << "it is also marked as finalizable";
  EXPECT_EQ(single.uncolored(0x7f12'0000'0040), 0);
  const ZgcColors x86{.is_generational = true, .base = single.base};
  EXPECT_EQ(x86.uncolored(0x400'0000'0040UL << 13 | 0x1510), 0x400'0000'0040);
  EXPECT_EQ(x86.uncolored(0x400'0000'0040UL << 16 | 0x8510), 0x400'0000'0040);
  EXPECT_EQ(x86.uncolored(0x8510), 0) << "null has a color too";
  const ZgcColors arm64{.is_generational = true, .is_inverted = true, .base = single.base};
  EXPECT_EQ(arm64.uncolored(0x400'0000'0040UL << 16 | 0xe510), 0x400'0000'0040);
}

TEST(HotSpotZgc, OnlyAStaleReferenceIsForwarded) {
  FakeZgc zgc(/*is_generational=*/false);
  zgc.relocate(ZgcLayout::kOld, {{kZgcObject, kZgcCopy}});
  ZgcReferences references(zgc.memory, zgc.layout);
  EXPECT_EQ(references.resolve(kZgcObject), kZgcCopy);
  EXPECT_EQ(references.resolve(kZgcObject + 8), kZgcObject + 8) << "it has not been moved yet";
  EXPECT_EQ(references.resolve(zgc.layout.colors.in_view(kZgcObject, 2)), kZgcObject);
}

TEST(HotSpotZgc, EachGenerationForwardsOnlyWhatIsStaleForIt) {
  FakeZgc zgc(/*is_generational=*/true);
  const auto before = zgc.colored(kZgcObject);
  zgc.relocate(ZgcLayout::kOld, {{kZgcObject, kZgcCopy}});
  const auto between = zgc.colored(kZgcObject);
  zgc.relocate(ZgcLayout::kYoung, {{kZgcObject, kZgcCopy + 8}});
  ZgcReferences references(zgc.memory, zgc.layout);
  EXPECT_EQ(references.resolve(before | 0x30), kZgcCopy);
  EXPECT_EQ(references.resolve(between), kZgcCopy + 8);
  EXPECT_EQ(references.resolve(zgc.colored(kZgcObject)), kZgcObject);
}

TEST(HotSpotZgc, AnAddressFromBeforeARelocationIsToldFromOneInTheReusedPage) {
  FakeZgc zgc(/*is_generational=*/true);
  ZgcReferences references(zgc.memory, zgc.layout);
  const auto early = references.resolve(zgc.colored(kZgcObject));
  zgc.relocate(ZgcLayout::kYoung, {{kZgcObject, kZgcCopy}, {kZgcObject + 64, kZgcCopy + 64}});
  references.set_mask(zgc.memory.pointer(zgc.layout.mask));
  const auto late = references.resolve(zgc.colored(kZgcObject + 64));
  EXPECT_EQ(references.current(early), kZgcCopy);
  EXPECT_EQ(references.current(late), late);
}

TEST(HotSpotZgc, AForwardingThatMakesNoSenseLeadsNowhere) {
  FakeZgc zgc(/*is_generational=*/false);
  const auto forwarding = zgc.relocate(ZgcLayout::kOld, {});
  for (std::uint64_t slot = 0; slot < FakeZgc::kEntries; ++slot)
    zgc.memory.put(forwarding + zgc.layout.forwarding.entries + slot * 8, std::uint64_t{1});
  EXPECT_EQ(ZgcReferences(zgc.memory, zgc.layout).resolve(kZgcObject), ZgcReferences::kNowhere);
}

TEST(HotSpotZgc, APageIsReadThroughTheViewThatHasIt) {
  FakeZgc zgc(/*is_generational=*/false);
  const auto seam = FakeZgc::kBase + Memory::kPage;
  zgc.memory.put(zgc.layout.colors.in_view(seam - 4, 2), 1U);
  zgc.memory.put(zgc.layout.colors.in_view(seam, 1), 2U);
  const auto jvm = zgc.as_jvm();
  HeapView view(zgc.memory, jvm);
  EXPECT_THAT(view.read_array<std::uint32_t>(seam - 4, 2), ::testing::ElementsAre(1, 2));
  EXPECT_FALSE(view.read<std::uint32_t>(seam + Memory::kPage)) << "no view has it";
}

TEST(HotSpotZgc, PagesOfThisCycleAreNotOld) {
  FakeZgc zgc(/*is_generational=*/false);
  zgc.add_page(0, /*seqnum=*/FakeZgc::kSeqnum - 1);
  zgc.add_page(1, FakeZgc::kSeqnum);
  const auto pages = surviving_pages(zgc.memory, zgc.layout);
  ASSERT_EQ(pages.size(), 1);
  EXPECT_EQ(pages.front().start, FakeZgc::kBase);
}

class HotSpotHeapFloor : public ::testing::Test {
 protected:
  /// Takes readings of a sawtooth, each after a cycle, and gives the last figure for survivors.
  std::optional<Bytes> run(Bytes lowest, Bytes highest) {
    std::optional<Bytes> survived;
    for (Bytes reading = 0; reading < 60; ++reading) {
      heap = {.survived = highest, .limit = 1000};
      floor.apply(lowest + (highest - lowest) * (reading * 3 % 5) / 4, heap);
      if (heap.survived) survived = heap.survived;
    }
    return survived;
  }

  HeapFloor floor;
  PoolReading heap;
};

TEST_F(HotSpotHeapFloor, ItLeavesTheSurvivorsToSearches) {
  EXPECT_FALSE(run(200, 950));
  EXPECT_EQ(heap.used, 200);
}

TEST_F(HotSpotHeapFloor, ItStandsInWhileSearchesFail) {
  for (int search = 0; search < 4; ++search) floor.note_search(std::nullopt);
  EXPECT_EQ(run(200, 950), 200);
  floor.note_search(100);
  EXPECT_EQ(run(200, 950), 100);
  EXPECT_FALSE(run(200, 950));
}

TEST_F(HotSpotHeapFloor, AHeapThatStaysFullCountsThoughSearchesFindLittle) {
  floor.note_search(100);
  EXPECT_EQ(run(900, 990), 900);
}

}  // namespace
}  // namespace memscout::runtimes::hotspot
