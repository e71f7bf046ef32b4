#include "agent/runtimes/dotnet/dotnet_gauge.h"
#include "agent/runtimes/dotnet/dotnet_reader.h"
#include "tests/runtimes/scripted_census.h"
#include "tests/support/dotnet_heap.h"

namespace memscout::runtimes::scripted {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<Address> dotnet_buffers(DotnetHeap& heap, std::size_t count) {
  std::vector<Address> buffers(count);
  for (auto& buffer : buffers) buffer = heap.buffer();
  return buffers;
}

class GaugedDotnet final : public GaugedProcess {
 public:
  DotnetHeap heap;

  PoolReading read() { return gauge_->read(*this).value().pools.at(Bound::heap); }
  bool wants_search() { return gauge_->read(*this).value().wants_search; }
  std::optional<double> search() { return gauge_->search(*this).gained; }
  bool excuses_growth() { return gauge_->read(*this).value().touched.has_value(); }
  bool fails() { return !gauge_->read(*this); }

  Result<void> refresh(Address address, std::span<std::byte> copy) override {
    return look([&](Memory& memory) { return memory.read_bytes(address, copy) ? Result<void>() : fail("unmapped"); });
  }
  Result<void> refresh_perf_file(std::span<std::byte> /*copy*/) override { return fail("it is no JVM"); }
  Result<void> look(const std::function<Result<void>(Memory&)>& reader) override { return heap.memory.look(reader); }

 private:
  std::unique_ptr<HeapGauge> gauge_ = dotnet::make_gauge();
};

TEST(DotnetCensus, CountsInstancesButNotWhatWasSwept) {
  DotnetHeap heap;
  const auto order = heap.define("Shop.Order", {"id", "total"});
  const auto first_dead = heap.end();
  for (int index = 0; index < 2000; ++index) heap.instance(order, {0, 0});
  heap.sweep(first_dead, heap.end());
  for (int index = 0; index < 100; ++index) heap.instance(order, {0, 0});
  heap.buffer();
  const auto census = census_of(heap.memory, dotnet::open_reader).value();
  EXPECT_EQ(amount_of(census, "Shop.Order").count, 100);
  EXPECT_EQ(amount_of(census, "Shop.Order").bytes, 100 * 32);
  EXPECT_EQ(amount_of(census, "byte[]").bytes, kKiB);
  EXPECT_EQ(census.limit_bytes, DotnetHeap::kLimit);
}

TEST(DotnetCensus, ASampleOfALargeHeapPassesOverSweptObjects) {
  DotnetHeap heap;
  for (int run = 0; run < 10; ++run) {
    dotnet_buffers(heap, 500);
    const auto dead = dotnet_buffers(heap, 500);
    heap.sweep(dead.front(), heap.end());
  }
  EXPECT_NEAR(amount_of(census_of(heap.memory, dotnet::open_reader).value(), "byte[]").count, 5000, 250);
}

TEST(DotnetCensus, NamesAListByItsStaticFieldAndProperty) {
  DotnetHeap heap;
  const auto ledger = heap.define("Shop.Ledger", {"<Lines>k__BackingField"});
  heap.define("Shop.Store", {}, 8, {{"Audit", heap.instance(ledger, {heap.list(dotnet_buffers(heap, 40), 64)})}});
  const auto census = census_of(heap.memory, dotnet::open_reader).value();
  ASSERT_THAT(holders_of(census), ElementsAre("Shop.Store.Audit.Lines 40"));
  EXPECT_EQ(census.holders[0].root, "the static field");
  EXPECT_EQ(census.holders[0].contents.at(0).name, "byte[]");
  EXPECT_EQ(census.holders[0].contents.at(0).bytes, 40 * kKiB);
}

TEST(DotnetCensus, CountsTheHandlersOfAnEvent) {
  DotnetHeap heap;
  const auto handler = heap.define("System.MulticastDelegate", {"_target", "_invocationList", "_invocationCount"});
  auto handlers = dotnet_buffers(heap, 30);
  for (auto& each : handlers) each = heap.instance(handler, {each, 0, 0});
  handlers.resize(32);
  heap.define("Shop.Prices", {}, 8, {{"Changed", heap.instance(handler, {0, heap.array(handlers), 30})}});
  EXPECT_THAT(holders_of(census_of(heap.memory, dotnet::open_reader).value()), ElementsAre("Shop.Prices.Changed 30"));
}

TEST(DotnetCensus, BlamesTheQueueOfTimersAndNotTheOwnerOfOne) {
  DotnetHeap heap;
  const auto timer = heap.define("System.Threading.TimerQueueTimer", {"_associatedTimerQueue", "_next", "_state"});
  const auto queue_type = heap.define("System.Threading.TimerQueue", {"_longTimers", "<ActiveCount>k__BackingField"});
  const auto queue = heap.instance(queue_type, {0, 500});
  Address newest = 0;
  for (const auto state : dotnet_buffers(heap, 500)) newest = heap.instance(timer, {queue, newest, state});
  heap.memory.put(queue + 8, newest);
  heap.define("Shop.Clock", {}, 8, {{"Innocent", newest}, {"Queues", heap.array({heap.array({queue})})}});
  const auto census = census_of(heap.memory, dotnet::open_reader).value();
  ASSERT_THAT(holders_of(census), ElementsAre("Shop.Clock.Queues[*][*] 500"));
  EXPECT_NEAR(census.holders[0].contents.at(0).count, 500, 10);
}

TEST(DotnetCensus, DropsAListThatIsLongerThanItsArray) {
  DotnetHeap heap;
  const auto list = heap.list({}, 4);
  heap.memory.put(list + 16, 5000);
  heap.define("Shop.Store", {}, 8, {{"Orders", list}});
  EXPECT_THAT(census_of(heap.memory, dotnet::open_reader).value().holders, IsEmpty());
}

TEST(DotnetCensus, DoesNotCountOldGarbageAsGrowth) {
  DotnetHeap heap;
  dotnet_buffers(heap, 10);
  ASSERT_TRUE(heap.memory.begin());
  const auto reader = dotnet::open_reader(heap.memory).value();
  ASSERT_TRUE(reader->take_census(heap.memory));
  dotnet_buffers(heap, 100);
  const auto census = reader->take_census(heap.memory).value();
  EXPECT_EQ(amount_of(census, "byte[]").bytes, 10 * kKiB);
  EXPECT_EQ(census.unproven_bytes, 100 * kKiB);
}

TEST(DotnetCensus, RefusesWhatItDoesNotKnow) {
  for (const auto* version : {"7.0.20", "11.0.1"}) {
    DotnetHeap heap(version);
    EXPECT_THAT(census_of(heap.memory, dotnet::open_reader).error().message, HasSubstr("only 8 to 10 can be read"));
  }
  DotnetHeap heap;
  heap.set_moving(true);
  EXPECT_THAT(census_of(heap.memory, dotnet::open_reader).error().message, HasSubstr("collector was at work"));
  heap.memory.map(0x5000'0000'0000, Memory::kPage, "/dotnet/libclrgc.so");
  EXPECT_THAT(census_of(heap.memory, dotnet::open_reader).error().message, HasSubstr("DOTNET_GCName"));
  FakeMemory other;
  EXPECT_EQ(census_of(other, dotnet::open_reader).error().message, "no such heap");
}

TEST(DotnetGauge, GivesTheSurvivorsOnceWhenABackgroundCollectionHasEnded) {
  GaugedDotnet process;
  const auto buffers = dotnet_buffers(process.heap, 100);
  EXPECT_EQ(process.read().used, 100 * kKiB);
  EXPECT_EQ(process.read().limit, DotnetHeap::kLimit);
  process.heap.start_full_collection();
  process.heap.sweep(buffers[10], buffers[70]);
  EXPECT_EQ(process.read().survived, std::nullopt);
  process.heap.end_full_collection();
  EXPECT_EQ(process.read().survived, 40 * kKiB);
  EXPECT_EQ(process.read().survived, std::nullopt);
  EXPECT_EQ(process.read().used, 40 * kKiB);
}

TEST(DotnetGauge, CountsWhatAListGainsWhileNothingIsPromoted) {
  GaugedDotnet process;
  auto& heap = process.heap;
  heap.promote(false);
  const auto list = heap.list(dotnet_buffers(heap, 60), 64);
  heap.define("Shop.Store", {}, 8, {{"Orders", list}});
  heap.memory.put(list + 16, 20);
  EXPECT_FALSE(process.wants_search());
  EXPECT_EQ(process.read().used, 0);
  EXPECT_TRUE(process.wants_search());
  process.search();
  heap.memory.put(list + 16, 60);
  EXPECT_GT(process.search(), 0);
  EXPECT_NEAR(static_cast<double>(process.read().used), 40 * kKiB, kKiB);
  heap.promote(true);
  EXPECT_EQ(process.read().used, heap.end() - DotnetHeap::kObjects);
}

TEST(DotnetGauge, ExcusesNoGrowthWhileNothingHasLookedIntoItsYoungGenerations) {
  GaugedDotnet process;
  EXPECT_TRUE(process.excuses_growth());
  for (int pass = 0; pass < 20; ++pass) process.read();
  EXPECT_FALSE(process.excuses_growth());
  for (int search = 0; search < 2; ++search) EXPECT_EQ(process.search(), 0);
  EXPECT_TRUE(process.excuses_growth());
}

TEST(DotnetGauge, HasNoLimitUnlessOneIsSet) {
  GaugedDotnet process;
  process.heap.remove_limit();
  EXPECT_EQ(process.read().limit, std::nullopt);
}

TEST(DotnetGauge, KeepsItsLastReadingThroughACollectionButNotForEver) {
  GaugedDotnet process;
  process.heap.buffer();
  process.read();
  process.heap.set_moving(true);
  process.heap.buffer();
  EXPECT_EQ(process.read().used, kKiB);
  for (int pass = 0; pass < 20; ++pass) process.fails();
  EXPECT_TRUE(process.fails());
}

}  // namespace
}  // namespace memscout::runtimes::scripted
