#include <array>
#include <functional>

#include "agent/runtimes/core/graph/garbage_filter.h"
#include "agent/runtimes/core/graph/holder_search.h"
#include "tests/runtimes/scripted_census.h"
#include "tests/support/fake_memory.h"

namespace memscout::runtimes::scripted {
namespace {

using graph::Link;
using ::testing::ElementsAre;

/// `orders`, a list of orders that each have a list of items and share one catalogue. It is computed, so it can be of
/// any size.
class Shop final : public graph::ObjectGraph {
 public:
  enum Kind : std::uint64_t { kOrders = 1, kOrder, kItems, kCatalogue };
  static Address address_of(Kind kind, std::uint64_t index = 0) { return kind << 48 | index; }

  std::optional<graph::Object> describe(Address address, std::size_t elements) override {
    ++described;
    graph::Object object{.type = address >> 48, .bytes = 100};
    const auto index = address - (object.type << 48);
    if (object.type == kOrders) {
      object.entries = orders;
      const auto sample = graph::spread(orders, elements);
      for (const auto at : sample) {
        object.references.push_back({address_of(kOrder, at), Link::element, 0,
                                     static_cast<double>(orders) / static_cast<double>(sample.size())});
      }
    } else if (object.type == kOrder) {
      object.references = {{address_of(kItems, index), Link::field, kItems},
                           {address_of(kCatalogue), Link::field, kCatalogue},
                           {address_of(kOrder, index + 1), Link::field, kOrder}};
    } else if (object.type == kItems) {
      object.entries = items;
      object.bytes = 8 * static_cast<double>(items);
    }
    return object;
  }
  std::string type_name(std::uint64_t type) override { return name_of(Link::field, type); }
  std::string name_of(Link /*link*/, Address name) override {
    return std::array{"", "orders", "order", "items", "catalogue"}.at(name);
  }

  Census search() {
    FakeMemory memory;
    EXPECT_TRUE(memory.begin({.cpu = Seconds(600)}));
    const graph::Scope scope{.before = "shop", .variables = {{address_of(kOrders), Link::variable, kOrders}}};
    Census census;
    holders.search(memory, *this, {&scope, 1}, census);
    return census;
  }

  std::uint64_t orders = 10'000;
  std::uint64_t items = 10;
  std::size_t described = 0;
  graph::HolderSearch holders;
};

TEST(HolderSearch, CostsTheSameForAnyNumberOfEntries) {
  Shop small;
  Shop large;
  large.orders = 100'000'000;
  small.search();
  EXPECT_EQ(large.search().holders.front().entries, large.orders);
  EXPECT_EQ(large.described, small.described);
}

TEST(HolderSearch, NamesTheOutermostCollectionThatGrows) {
  Shop shop;
  shop.search();
  shop.items = 20;
  EXPECT_THAT(holders_of(shop.search()), ElementsAre("shop.orders 10000", "shop.orders[*].items 200000"));
  shop.orders *= 2;
  EXPECT_THAT(holders_of(shop.search()), ElementsAre("shop.orders 20000"));
}

TEST(HolderSearch, GainsNeitherWhatIsSharedNorAnyEntryTwice) {
  Shop shop;
  shop.search();
  shop.orders += 5000;
  EXPECT_THAT(shop.search().holders.front().contents,
              ElementsAre(::testing::Field(&TypeAmount::name, "order"), ::testing::Field(&TypeAmount::name, "items")));
  const auto& holdings = shop.holders.holdings();
  EXPECT_NEAR(holdings.at("order").gained.count, 5000, 1);
  EXPECT_NEAR(holdings.at("items").gained.bytes, 5000 * 80, 100);
  EXPECT_FALSE(holdings.contains("catalogue"));
}

/// `head`, a linked list whose nodes each have a string that is joined from two, and a closure.
class LinkedList final : public graph::ObjectGraph {
 public:
  enum Kind : std::uint64_t { kNode = 1, kText, kClosure };

  std::optional<graph::Object> describe(Address address, std::size_t /*elements*/) override {
    graph::Object object{.type = address >> 48, .bytes = 100};
    const auto index = address - (object.type << 48);
    if (object.type == kNode) {
      object.references = {{kText << 48 | 4 * index, Link::field, kText},
                           {kClosure << 48 | index, Link::field, kClosure}};
      if (index > 1) object.references.push_back({address - 1, Link::field, kNode});
    } else if (object.type == kText && index % 4 == 0) {
      object.references = {{address + 1}, {address + 2}};
    }
    return object;
  }
  std::string type_name(std::uint64_t type) override { return name_of(Link::field, type); }
  std::string name_of(Link /*link*/, Address name) override {
    return std::array{"head", "node", "text", "closure"}.at(name);
  }
  graph::Landmark landmark_of(Address object) override {
    return {type_name(object >> 48), object >> 48 == kClosure ? graph::Author::program : graph::Author::package};
  }

  Holder search(std::uint64_t length) {
    FakeMemory memory;
    EXPECT_TRUE(memory.begin({.cpu = Seconds(600)}));
    const graph::Scope scope{.variables = {{kNode << 48 | length, Link::variable}}};
    Census census;
    holders_.search(memory, *this, {&scope, 1}, census);
    return census.holders.at(0);
  }

 private:
  graph::HolderSearch holders_;
};

TEST(HolderSearch, ALinkedListIsACollectionWithAllThatItsNodesKeep) {
  LinkedList list;
  list.search(5000);
  const auto holder = list.search(6000);
  EXPECT_EQ(holder.path, "head");
  EXPECT_EQ(holder.type, "chain of node");
  EXPECT_EQ(holder.entries, 6000);
  EXPECT_NEAR(holder.bytes, 6000 * 500, 1000);
  EXPECT_EQ(holder.entry, "closure") << "the program's own comes before a nearer one of a package";
}

/// What is reported of one type, in MiB, when the heap has `live(n)` and gains 10 MiB of garbage at each census.
std::vector<double> reported(const std::function<double(int)>& live, bool is_held,
                             const std::vector<int>& collections) {
  graph::GarbageFilter filter;
  std::vector<double> series;
  double garbage = 30;
  for (int index = 0; index < 12; ++index) {
    const bool collected = std::ranges::count(collections, index) > 0;
    garbage = collected ? index % 3 * 4 : garbage + 10;  // it comes at any time between two censuses
    Census census{.types = {{"str", 1, (live(index) + garbage) * kMiB}}};
    filter.correct(census, {{"str", {.gained = {0, is_held ? (live(index) - live(0)) * kMiB : 0}}}}, collected);
    series.push_back(census.types.at(0).bytes / kMiB);
  }
  return series;
}

TEST(GarbageFilter, GarbageNeverRises) {
  for (const auto& collections : {std::vector<int>{}, {3}, {3, 7}, {3, 7, 8}}) {
    EXPECT_THAT(reported([](int) { return 50; }, false, collections), ::testing::Each(90));
  }
}

TEST(GarbageFilter, WhatACollectionGainsRisesUnderTenTimesAsMuchGarbage) {
  for (const auto& collections : {std::vector<int>{}, {3, 7}}) {
    EXPECT_THAT(reported([](int index) { return 50 + index; }, true, collections),
                ElementsAre(90, 91, 92, 93, 94, 95, 96, 97, 98, 99, 100, 101));
  }
}

TEST(GarbageFilter, AGainOfObjectsThatWereThereAlreadyDoesNotRise) {
  graph::GarbageFilter filter;
  for (int index = 0; index < 12; ++index) {
    Census census{.types = {{"User", 1, 20 * kMiB}}};
    filter.correct(census, {{"User", {.gained = {0, static_cast<double>(index * kMiB)}}}}, index == 3);
    EXPECT_EQ(census.types.at(0).bytes, 20 * kMiB);
  }
}

TEST(GarbageFilter, WhatNoCollectionHasGainedIsUnproven) {
  graph::GarbageFilter filter;
  Census census;
  for (int index = 0; index < 4; ++index) {
    census = {.types = {{"str", 1, (50.0 + 11 * index) * kMiB}}};
    filter.correct(census, {{"str", {.gained = {0, static_cast<double>(index * kMiB)}}}}, false);
  }
  EXPECT_EQ(census.unproven_bytes, 30 * kMiB);
  EXPECT_EQ(filter.unproven_bytes_of("str"), 30 * kMiB);
}

TEST(GarbageFilter, ALeakWithNoHolderRisesOnceItHasOutlivedCollections) {
  const auto live = [](int index) { return 50 + 20 * index; };
  EXPECT_THAT(reported(live, false, {}), ::testing::Each(90));
  const auto series = reported(live, false, {3, 6, 9});
  EXPECT_GT(series.back(), series.front() + 60);
  EXPECT_LE(series.back(), live(9));
}

}  // namespace
}  // namespace memscout::runtimes::scripted
