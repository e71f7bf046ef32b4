#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include "agent/profile/address_space/page_map.h"
#include "agent/profile/sources/thread_census.h"
#include "agent/profile/stacks/held_samples.h"
#include "agent/profile/symbols/blame.h"
#include "tests/profile/file_with.h"
#include "tests/profile/own_process.h"

namespace memscout::profile {
namespace {

constexpr int kSampledPid = 42;

void record_fault(HeldSamples& ledger, stack_stream stream, std::uint64_t page, std::uint64_t ip,
                  std::uint8_t shift = 0) {
  ledger.record({.subject = page, .stream = static_cast<std::uint8_t>(stream), .shift = shift},
                ip == 0 ? nullptr : std::make_unique<StackCopy>(StackCopy{.ip = ip}));
}

TEST(HeldSamples, APageBelongsToTheLastStackThatFaultedOnIt) {
  HeldSamples ledger;
  record_fault(ledger, STREAM_PAGES, 7, 0x100);
  record_fault(ledger, STREAM_PAGES, 7, 0x200);
  EXPECT_EQ(ledger.samples(STREAM_PAGES).at(7).stack->ip, 0x200);
  record_fault(ledger, STREAM_PAGES, 7, 0);
  EXPECT_TRUE(ledger.samples(STREAM_PAGES).empty());
}

TEST(HeldSamples, ASampleIsAsOldAsItsEventHoweverLateThatIsRead) {
  HeldSamples ledger;
  for (const auto stream : {STREAM_REGIONS, STREAM_THREADS}) {
    ledger.record({.time_ns = 7'000'000'000, .stream = static_cast<std::uint8_t>(stream)},
                  std::make_unique<StackCopy>());
    EXPECT_EQ(ledger.samples(stream).at(0).born, Clock::time_point(std::chrono::seconds(7)));
  }
}

TEST(HeldSamples, ASecondFaultShowsThatARegionIsNoHugePage) {
  HeldSamples ledger;
  const auto& regions = ledger.samples(STREAM_REGIONS);
  record_fault(ledger, STREAM_REGIONS, kRegionPages + 9, 0x100);
  EXPECT_TRUE(regions.at(1).stack);
  record_fault(ledger, STREAM_REGIONS, kRegionPages + 30, 0x100);
  EXPECT_FALSE(regions.at(1).stack);
  record_fault(ledger, STREAM_REGIONS, kRegionPages, 0x200);  // it was unmapped, and is being filled again
  EXPECT_EQ(regions.at(1).stack->ip, 0x200);
}

TEST(HeldSamples, AHugePageThatIsFilledAgainLosesItsStackEvenIfNoOtherComes) {
  HeldSamples ledger;
  auto& regions = ledger.samples(STREAM_REGIONS);
  regions[1].trace = {0x100};
  record_fault(ledger, STREAM_REGIONS, kRegionPages + 30, 0);  // NUMA balancing makes a held page fault
  EXPECT_EQ(regions.at(1).trace, Trace{0x100});
  record_fault(ledger, STREAM_REGIONS, kRegionPages, 0);  // the ring had no room for the stack
  EXPECT_TRUE(regions.at(1).trace.empty());
}

TEST(HeldSamples, ALastFaultOnARegionsFirstPageDoesNotMakeItAHugePage) {
  const Bytes whole = kHugePagePages * kPageBytes;
  HeldSamples ledger;
  record_fault(ledger, STREAM_PAGES, kRegionPages, 0x100);
  EXPECT_TRUE(ledger.is_huge_page(1, whole));
  EXPECT_FALSE(ledger.is_huge_page(1, whole / 4));
  for (const auto page : {kRegionPages + 100, kRegionPages + 300}) ledger.samples(STREAM_PAGES)[page].trace = {0x200};
  EXPECT_FALSE(ledger.is_huge_page(1, whole));
}

TEST(HeldSamples, ThinningKeepsTheEstimate) {
  constexpr unsigned kPages = 20'000;
  HeldSamples ledger;
  for (std::uint64_t page = 0; page < kPages; ++page) {
    if (is_sampled(kSampledPid, page, 3) != 0) record_fault(ledger, STREAM_PAGES, page, 0x100, 3);
  }
  for (const unsigned shift : {3, 5, 8}) {
    ledger.thin(STREAM_PAGES, kSampledPid, shift, {});
    double estimate = 0;
    for (const auto& [page, sample] : ledger.samples(STREAM_PAGES)) estimate += 1 << sample.shift;
    EXPECT_NEAR(estimate, kPages, 0.05 * kPages) << shift;
    EXPECT_NEAR(static_cast<double>(ledger.samples(STREAM_PAGES).size()), kPages >> shift, 4);
  }
}

TEST(SamplingRate, HalvesUnderLoadAndComesBack) {
  SamplingRate rate(3);
  for (int event = 0; event < 1000; ++event) rate.count(3, 100);
  EXPECT_EQ(rate.shift(), 4) << "events that were already under way count only once";
  for (int event = 0; event < 110; ++event) rate.count(rate.shift(), 100);
  EXPECT_EQ(rate.shift(), 6);
  for (int second = 0; second < 10; ++second) rate.relax(100);
  EXPECT_EQ(rate.shift(), 3);
}

TEST(AgedAmount, YoungMemoryCountsOnlyForAStackThatKeepsWhatItTakes) {
  EXPECT_EQ((AgedAmount{.old = 800, .young = 200}.still_held(0.2)), 1000);
  EXPECT_EQ((AgedAmount{.old = 0, .young = 2000}.still_held(0.2)), 0);
  EXPECT_EQ((AgedAmount{.old = 8, .young = 2000}.still_held(0.2)), 12);
}

TEST(PageMap, CountsOnlyPagesThatAreNewAndStillHeld) {
  auto* block =
      static_cast<char*>(::mmap(nullptr, 8 * kPageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const auto touch = [&](int page) { static_cast<volatile char*>(block)[page * kPageBytes] = 1; };
  touch(0);
  const OwnProcess own;
  const auto page_map = own.process->handle().open_page_map().value();
  // Only the block's mapping: a sanitizer maps terabytes more.
  const auto* mapping = find_mapping(own.process->map(), reinterpret_cast<std::uint64_t>(block));
  ASSERT_NE(mapping, nullptr);
  EarlierPages earlier;
  Bytes left = 100 * kGiB;
  ASSERT_TRUE(earlier.read(page_map, {*mapping}, left, own.process->allowance(), {}));
  for (const int page : {0, 1, 2, 3}) touch(page);
  ::madvise(block + kPageBytes, kPageBytes, MADV_DONTNEED);
  EXPECT_EQ(count_new_pages(page_map, earlier, reinterpret_cast<std::uint64_t>(block) / kPageBytes, 8, false), 2);

  left = kPageBytes;
  EXPECT_FALSE(EarlierPages().read(page_map, {*mapping}, left, own.process->allowance(), {}));
  ::munmap(block, 8 * kPageBytes);
}

TEST(MemoryMap, TellsWhatEachMappingIs) {
  Allowance allowance(kMiB);
  const auto tmpfs = TmpfsMounts::read(
      file_with("30 25 0:26 / /dev/shm rw - tmpfs shm rw\n31 25 8:1 / /data rw - ext4 /dev/sda1 rw\n"), allowance);
  const auto maps = file_with(
      "1000-2000 rw-p 00003000 08:01 77     /usr/bin/my app\n"
      "2000-9000 rw-p 00000000 00:00 0      [heap]\n"
      "10000-11000 ---p 00000000 00:00 0 \n"
      "11000-20000 rw-p 00000000 00:00 0 \n"
      "30000-40000 rw-p 00000000 00:00 0 \n"
      "40000-50000 rw-s 00000000 00:1a 5    /dev/shm/queue\n"
      "50000-60000 rw-s 00000000 08:01 6    /data/index\n"
      "60000-70000 rw-s 00000000 00:01 7    /memfd:frames (deleted)\n"
      "damaged\n");
  const auto map = read_memory_map(maps, tmpfs, allowance).mappings;
  std::vector<std::optional<MappingKind>> kinds;
  std::ranges::transform(map, std::back_inserter(kinds), &Mapping::kind);
  using enum MappingKind;
  EXPECT_THAT(kinds, ::testing::ElementsAre(file_copy, heap, thread_stacks, anonymous, shared_memory, std::nullopt,
                                            shared_memory));
  EXPECT_EQ(find_mapping(map, 0x1fff)->path, "/usr/bin/my app");
  EXPECT_EQ(find_mapping(map, 0x9000), nullptr);
}

std::string blamed_among(const std::vector<Frame>& frames) { return frames[blamed_frame(frames)].function; }

TEST(Blame, SkipsAllocatorsAndStandardLibraries) {
  const auto go = [](const char* name) { return Frame{.function = name, .file = "/src/x.go"}; };
  EXPECT_EQ(blamed_among({{"sysmalloc"}, {"malloc"}, {"operator new"}, {"std::vector<int>::reserve"}, {"Cart::add"}}),
            "Cart::add");
  EXPECT_EQ(blamed_among({{.function = "__fill", .module = "/lib/libc.so.6"}, {"add"}, {"main"}}), "add");
  EXPECT_EQ(blamed_among({go("runtime.makeslice"), go("encoding/json.Unmarshal"), go("io.example/cart.Load")}),
            "io.example/cart.Load");
  EXPECT_EQ(blamed_among({go("runtime.newobject"), go("net/http.(*conn).serve"), go("runtime.goexit")}),
            "net/http.(*conn).serve");
  EXPECT_EQ(blamed_among({{"malloc"}}), "malloc");
}

TEST(Blame, PassesOverAProgramsOwnAllocatorAndFramesWithoutAName) {
  EXPECT_EQ(blamed_among({{"malloc"}, {"zmalloc"}, {"createObject"}, {"main"}}), "createObject");
  EXPECT_EQ(blamed_among({{"malloc"}, {}, {"MemoryContextAllocZero"}, {"palloc0"}, {"makeNode"}}), "makeNode");
}

std::vector<std::string> blamed_together(const std::vector<std::vector<Frame>>& traces) {
  std::vector<HeldStack> stacks;
  stacks.reserve(traces.size());
  for (const auto& frames : traces) stacks.push_back({.frames = frames, .blamed = blamed_frame(frames), .held = 100});
  blame_common_caller(stacks);
  std::vector<std::string> names(stacks.size());
  std::ranges::transform(stacks, names.begin(), [](const auto& stack) { return stack.frames[stack.blamed].function; });
  return names;
}

TEST(Blame, MovesToTheDeepestFunctionThatNearlyAllBytesCameThrough) {
  EXPECT_THAT(
      blamed_together({{{"new_key"}, {"add"}, {"serve"}}, {{"new_value"}, {"add"}, {"serve"}}, {{"add"}, {"serve"}}}),
      ::testing::Each("add"));
  EXPECT_THAT(
      blamed_together({{{"copy"}, {"copy"}, {"prepare"}}, {{"copy"}, {"prepare"}}, {{"describe"}, {"prepare"}}}),
      ::testing::Each("prepare"));
  EXPECT_THAT(blamed_together({{{"keep"}, {"serve"}}, {{"keep"}, {"serve"}}, {{"log"}, {"serve"}}}),
              ::testing::ElementsAre("keep", "keep", "log"));
}

}  // namespace
}  // namespace memscout::profile
