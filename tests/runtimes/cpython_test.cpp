#include "agent/runtimes/cpython/lexer.h"
#include "agent/runtimes/cpython/line_table.h"
#include "agent/runtimes/cpython/python_reader.h"
#include "tests/runtimes/scripted_census.h"
#include "tests/support/python_heap.h"

namespace memscout::runtimes::scripted {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Address list_of_texts(PythonHeap& heap, std::size_t count) {
  std::vector<Address> texts(count);
  for (auto& text : texts) text = heap.text(std::string(200, 'v'));
  return heap.list(texts);
}

TEST(PythonCensus, CountsLiveInstancesWithTheirAttributes) {
  PythonHeap heap;
  const auto order = heap.make_class("shop", "Order", {heap.name("id"), heap.name("total")});
  heap.set_module("shop", "Order()", {});
  for (int index = 0; index < 300; ++index) {
    const auto instance = heap.instance(order, {0, 0});
    if (index % 3 == 1) heap.memory.put<Address>(instance, 0);                 // freed
    if (index % 3 == 2) heap.memory.put<Address>(instance, 0x7f00'0000'1000);  // on the allocator's list
  }
  const auto amount = amount_of(census_of(heap.memory, cpython::open_reader).value(), "shop.Order");
  EXPECT_EQ(amount.count, 100);
  EXPECT_EQ(amount.bytes, 100 * (48 + 32));
}

TEST(PythonCensus, CountsLongObjectsWhoseHeadsTheSampleMisses) {
  constexpr std::size_t kCount = 60, kLength = 1'000'000;
  PythonHeap heap(64 * kMiB);
  for (std::size_t index = 0; index < kCount; ++index) heap.bytes(kLength);
  const auto amount = amount_of(census_of(heap.memory, cpython::open_reader).value(), "bytes");
  EXPECT_NEAR(amount.bytes, kCount * kLength, 0.1 * kCount * kLength);
  EXPECT_NEAR(amount.count, kCount, 0.1 * kCount);
}

TEST(PythonCensus, TakesNoLowPointerForACountOrALength) {
  PythonHeap heap(512 * kMiB);
  const auto real = heap.bytes(10);
  ASSERT_TRUE(heap.memory.begin());
  const auto type = heap.memory.pointer(real + 8);
  heap.memory.put<Address>(heap.tuple({type, heap.type_type}), 0);  // freed
  heap.list({real, type, 100});
  EXPECT_EQ(amount_of(census_of(heap.memory, cpython::open_reader).value(), "bytes").count, 1);
}

TEST(PythonLexer, FindsOnlyWhatIsCode) {
  const auto identifiers_in = [](std::string_view source) {
    std::string found;
    cpython::find_identifiers(source, [&](std::string_view word) { found += std::string(word) + " "; });
    return found;
  };
  EXPECT_EQ(identifiers_in(R"(a.b = {'no': c, "no": 12e3}  # no)"), "a b c ");
  EXPECT_EQ(identifiers_in(R"(a('no\'no', "no\\", '', b))"), "a b ");
  EXPECT_EQ(identifiers_in("a = '''no ' no\nno''' + größe"), "a größe ");
  EXPECT_EQ(identifiers_in("\xef\xbb\xbfx = 'no\\\r\nno' # no\r\ny = \"\"\"no"), "x y ");
}

TEST(PythonCensus, NamesWhatTheSourceHasButNoKey) {
  PythonHeap heap;
  const auto carts = heap.name("carts");
  const auto store = heap.make_class("shop", "Store", {carts, heap.name("from_setattr"), heap.name("_Store__seen")});
  heap.set_module("shop", "store = Store(by_user, 'from_setattr', self.carts, self.__seen)  # on_the_module",
                  {{heap.name("store"), heap.instance(store, {list_of_texts(heap, 100), list_of_texts(heap, 101),
                                                              list_of_texts(heap, 104)})},
                   {heap.name("by_user"), heap.dict({{heap.name("carts"), list_of_texts(heap, 102)}})},
                   {heap.name("on_the_module"), list_of_texts(heap, 103)},
                   {heap.name("generated"), heap.function({heap.name("from_setattr")}, "<string>")}});
  EXPECT_THAT(holders_of(census_of(heap.memory, cpython::open_reader).value()),
              ::testing::UnorderedElementsAre("shop[*] 103", "shop.store.carts 100", "shop.store[*] 101",
                                              "shop.by_user[*] 102", "shop.store._Store__seen 104"));
}

TEST(PythonCensus, NamesNoClassOrModuleThatWasMadeAtRunTime) {
  PythonHeap heap;
  heap.instance(heap.make_class("shop", "tenant_42", {}), {});
  heap.instance(heap.make_class("shop", "tenant.with_a_dot", {}), {});
  heap.instance(heap.make_class("tenant_42", "Order", {}), {});
  heap.set_module("tenant_42", "Order(cache)", {{heap.name("cache"), list_of_texts(heap, 100)}});
  const auto census = census_of(heap.memory, cpython::open_reader).value();
  EXPECT_EQ(amount_of(census, "subclass of object").count, 2);
  EXPECT_EQ(amount_of(census, "Order").count, 1);
  EXPECT_THAT(holders_of(census), ElementsAre("sys.modules[*].cache 100"));
}

TEST(PythonCensus, TakesNamesFromCompiledCodeWhereThereIsNoSource) {
  PythonHeap heap;
  heap.set_module("shop", "",
                  {{heap.name("orders"), list_of_texts(heap, 100)},
                   {heap.name("token"), list_of_texts(heap, 101)},
                   {heap.name("add"), heap.function({heap.name("orders")})},
                   {heap.name("generated"), heap.function({heap.name("token")}, "<string>")}});
  EXPECT_THAT(holders_of(census_of(heap.memory, cpython::open_reader).value()),
              ElementsAre("shop.orders 100", "shop[*] 101"));
}

TEST(PythonCensus, CountsWhatNothingHoldsOnlyOnceItHasOutlivedAFullCollection) {
  PythonHeap heap;
  heap.set_module("shop", "", {});
  heap.set_collections(1, 1);
  heap.bytes(100);
  ASSERT_TRUE(heap.memory.begin({.cpu = Seconds(600)}));
  const auto reader = cpython::open_reader(heap.memory).value();
  const auto count_after = [&](int censuses) {
    while (--censuses > 0) EXPECT_TRUE(reader->take_census(heap.memory));
    return amount_of(reader->take_census(heap.memory).value(), "bytes").count;
  };
  EXPECT_EQ(count_after(1), 1);
  for (int index = 0; index < 99; ++index) heap.bytes(100);
  heap.set_collections(2, 1);
  EXPECT_EQ(count_after(4), 1);
  heap.set_collections(3, 2);
  EXPECT_NEAR(count_after(4), 90, 10);  // less what may have come since the collection
}

TEST(PythonCensus, PassesOverSwappedPages) {
  PythonHeap heap;
  const auto texts = list_of_texts(heap, 1000);
  heap.set_module("shop", "texts = list()", {{heap.name("texts"), texts}});
  for (Bytes offset = 64 * kKiB; offset < 128 * kKiB; offset += Memory::kPage)
    heap.memory.swap_out(PythonHeap::kStart + offset);
  const auto census = census_of(heap.memory, cpython::open_reader).value();
  EXPECT_THAT(holders_of(census), ElementsAre("shop.texts 1000"));
  EXPECT_NEAR(amount_of(census, "str").count, 1000 - 64.0 * kKiB / 288, 10);
}

TEST(PythonLines, FollowEachFormOfTheTable) {
  const std::vector<std::uint8_t> table{0x81, 0x00,                          // two units on the same line
                                        0xe0, 0x04, 0x09,                    // one, two lines on
                                        0xf8,                                // one with no line
                                        0xf2, 0x48, 0x03, 0x00, 0x01, 0x01,  // three, a hundred lines on
                                        0xe8, 0x07};                         // one, three lines back
  std::vector<int> lines;
  lines.reserve(9);
  for (std::uint64_t unit = 0; unit < 9; ++unit) lines.push_back(cpython::line_of_unit(table, 10, unit).value_or(0));
  EXPECT_THAT(lines, ElementsAre(10, 10, 12, 0, 112, 112, 112, 109, 0));
}

TEST(PythonInsertions, TakeNoLaterEntryForOneThatHadItsAddress) {
  PythonHeap heap;
  const auto older = heap.text("older"), newer = heap.text("newer");
  const auto texts = heap.list({older, newer});
  ASSERT_TRUE(heap.memory.begin());
  const auto reader = cpython::open_reader(heap.memory).value()->open_insertions(texts);
  const SizeWrite write{.size = 2, .registers = {7, newer}};
  const auto added = reader->identify(heap.memory, std::vector<Addition>{{&write, 2}, {&write, 1}}).value();
  EXPECT_FALSE(added.back()) << "the list has been too short for it since";
  const std::vector elements{added.front().value()};
  EXPECT_EQ(elements.front().object, newer);
  EXPECT_TRUE(reader->follow(heap.memory, elements).value().front());

  heap.memory.put_text(newer + 40, "other");
  heap.memory.forget_cached_pages();
  EXPECT_FALSE(reader->follow(heap.memory, elements).value().front());
}

TEST(PythonCensus, RefusesLayoutsThatItDoesNotKnow) {
  PythonHeap newer;
  newer.memory.put<std::uint64_t>(PythonHeap::kVersion, 0x031000f0);
  EXPECT_THAT(census_of(newer.memory, cpython::open_reader).error().message, HasSubstr("Python 3.16"));

  PythonHeap without_table;
  without_table.memory.put<std::uint64_t>(PythonHeap::kVersion, 0x030f00f0);
  EXPECT_THAT(census_of(without_table.memory, cpython::open_reader).error().message, HasSubstr("table of offsets"));

  PythonHeap free_threaded;
  free_threaded.memory.put<Address>(free_threaded.type_type + 8, 0);
  EXPECT_THAT(census_of(free_threaded.memory, cpython::open_reader).error().message, HasSubstr("free-threaded"));

  FakeMemory other;
  EXPECT_EQ(census_of(other, cpython::open_reader).error().message, "no such heap");
}

}  // namespace
}  // namespace memscout::runtimes::scripted
