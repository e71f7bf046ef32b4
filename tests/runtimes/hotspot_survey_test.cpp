#include <gmock/gmock.h>

#include "agent/runtimes/hotspot/corrections.h"
#include "agent/runtimes/hotspot/hotspot_reader.h"
#include "agent/runtimes/hotspot/survey.h"
#include "tests/support/fake_jvm.h"

namespace memscout::runtimes::hotspot {
namespace {

using ::testing::HasSubstr;

class HotSpotSurvey : public ::testing::TestWithParam<bool> {
 protected:
  HotSpotSurvey() {
    jvm.define("shop/Order", {"customer:L", "earlier:L", "total:J"});
    jvm.define("shop/Customer", {"id:J"});
    jvm.define("shop/Ledger", {"count:J", "unpaid:L"});
    jvm.define("shop/Checkout", {"static first:L", "static second:L"});
  }

  std::vector<Address> make(const std::string& klass, std::size_t count) {
    std::vector<Address> objects(count);
    for (auto& object : objects) object = jvm.make(klass);
    return objects;
  }

  Result<Survey> survey() {
    return jvm.memory.begin({.cpu = Seconds{600}}).and_then([this] { return survey_heap(jvm.memory, jvm.layout); });
  }

  double live_count(const std::string& type) {
    const auto types = survey().value().types;
    const auto found = std::ranges::find(types, type, &TypeAmount::name);
    return found == types.end() ? 0 : found->count;
  }

  FakeJvm jvm{GetParam()};
};

TEST_P(HotSpotSurvey, CountsWhatIsReachableAndNoGarbage) {
  make("shop/Order", 5000);
  jvm.set_static("shop/Checkout", "second", jvm.make_map(make("shop/Order", 1000)));
  EXPECT_EQ(live_count("shop.Order"), 1000);
  EXPECT_EQ(live_count("java.util.HashMap$Node"), 1000);
}

TEST_P(HotSpotSurvey, NamesTheWayThroughASingleton) {
  const auto ledger = jvm.make("shop/Ledger");
  jvm.set_static("shop/Checkout", "second", ledger);
  jvm.set(ledger, "shop/Ledger", "unpaid", jvm.make_map(make("shop/Order", 1000)));
  const auto holders = survey().value().holders;
  ASSERT_EQ(holders.size(), 1);
  const auto& holder = holders.front().holder;
  EXPECT_EQ(holder.root + " " + holder.path + " " + holder.type, "the static field Checkout.second.unpaid HashMap");
  EXPECT_EQ(holder.entries, 1000);
  EXPECT_EQ(holder.contents.front().name, "shop.Order");
}

TEST_P(HotSpotSurvey, ALargeMapIsSampledAndWhatItsEntriesShareIsNotMultiplied) {
  const auto customers = make("shop/Customer", 3000);
  const auto orders = make("shop/Order", 30'000);
  for (std::size_t index = 0; index < orders.size(); ++index) {
    jvm.set(orders[index], "shop/Order", "customer", customers[index * 7 % customers.size()]);
  }
  jvm.set_static("shop/Checkout", "first", jvm.make_map(orders));
  EXPECT_NEAR(live_count("shop.Order"), 30'000, 1500);
  EXPECT_NEAR(live_count("shop.Customer"), 3000, 300);
}

TEST_P(HotSpotSurvey, ACachesOrderOfUseDoesNotCountItsEntriesAgain) {
  make("shop/Order", 30'000);  // garbage, so that the pages set no bound
  const auto orders = make("shop/Order", 10'000);
  for (std::size_t index = 1; index < orders.size(); ++index)
    jvm.set(orders[index], "shop/Order", "earlier", orders[index - 1]);
  jvm.set_static("shop/Checkout", "first", jvm.make_map(orders));
  EXPECT_NEAR(live_count("shop.Order"), 10'000, 2500);
}

TEST_P(HotSpotSurvey, AListIsFollowedOnceEvenIfItIsARing) {
  const auto orders = make("shop/Order", 9000);
  for (std::size_t index = 0; index < orders.size(); ++index) {
    jvm.set(orders[index], "shop/Order", "earlier", orders[(index + 1) % orders.size()]);
  }
  jvm.set_static("shop/Checkout", "first", orders.front());
  EXPECT_NEAR(live_count("shop.Order"), 9000, 1);
  EXPECT_EQ(survey().value().holders.at(0).holder.type, "chain of Order");
}

TEST_P(HotSpotSurvey, AWeakReferenceKeepsNothingAlive) {
  const auto reference = jvm.make("java/lang/ref/Reference");
  jvm.set(reference, "java/lang/ref/Reference", "referent", jvm.make("shop/Order"));
  jvm.set_static("shop/Checkout", "first", reference);
  EXPECT_EQ(live_count("java.lang.ref.Reference"), 1);
  EXPECT_EQ(live_count("shop.Order"), 0);
}

TEST_P(HotSpotSurvey, TextWhereANameWasIsNotReported) {
  jvm.set_static("shop/Checkout", "first", jvm.make("shop/Order"));
  ASSERT_TRUE(jvm.memory.begin());
  const auto symbol = jvm.memory.pointer(jvm.address_of("shop/Order") + jvm.layout.classes.name);
  jvm.memory.put_text(symbol + 2, "pw=hunter2");
  EXPECT_THAT(survey().value().types, ::testing::IsEmpty());
}

TEST_P(HotSpotSurvey, ASwappedPageIsNeverTouched) {
  const auto orders = make("shop/Order", 1000);
  jvm.set_static("shop/Checkout", "first", jvm.make_map(orders));
  jvm.memory.swap_out(orders[500] / Memory::kPage * Memory::kPage);
  EXPECT_NEAR(live_count("shop.Order"), 900, 5);
}

TEST_P(HotSpotSurvey, ALayoutThatDoesNotFitIsRefused) {
  jvm.layout.objects.classes->shift = 3;
  EXPECT_THAT(survey().error().message, HasSubstr("not laid out as its own tables say"));
}

TEST_P(HotSpotSurvey, ACollectionThatMovesMuchSpoilsIt) {
  const auto orders = make("shop/Order", 2000);
  jvm.set_static("shop/Checkout", "first", jvm.make_map(orders));
  for (const auto order : orders) jvm.memory.put(order + 8, 0U);
  std::uint32_t collections = 0;
  ASSERT_TRUE(jvm.memory.begin({.cpu = Seconds{600}, .pause = [&] {
                                  jvm.memory.put(jvm.layout.heap.collections, ++collections);
                                  return true;
                                }}));
  EXPECT_THAT(survey_heap(jvm.memory, jvm.layout).error().message, HasSubstr("a collection moved"));
}

TEST_P(HotSpotSurvey, AFullCollectionSpoilsItThoughNothingSeemsLost) {
  jvm.set_static("shop/Checkout", "first", jvm.make_map(make("shop/Order", 2000)));
  std::uint32_t count = 0;
  ASSERT_TRUE(jvm.memory.begin({.cpu = Seconds{600}, .pause = [&] {
                                  ++count;
                                  jvm.memory.put(jvm.layout.heap.collections, CollectionCounts{count, count});
                                  return true;
                                }}));
  EXPECT_THAT(survey_heap(jvm.memory, jvm.layout).error().message, HasSubstr("a collection moved"));
}

TEST_P(HotSpotSurvey, NoneIsTakenDuringAPause) {
  ASSERT_TRUE(survey());
  jvm.memory.put(jvm.layout.heap.is_collecting, true);
  EXPECT_THAT(survey().error().message, HasSubstr("is moving its objects"));
}

INSTANTIATE_TEST_SUITE_P(FieldStream, HotSpotSurvey, ::testing::Bool());

TEST(HotSpotCorrections, ASampledTreeAndWhatItHoldsAreScaledToItsOwnCount) {
  Klass map;
  map.role = Role::map;
  Klass entry;
  entry.name = "java.util.TreeMap$Entry";
  const Klass order;
  LiveSet live{.paths = {{.klass = &map, .count = 1, .entries = 50'000},
                         {.parent = 0, .klass = &entry, .count = 100'000, .variance = 1},
                         {.parent = 1, .klass = &order, .count = 100'000, .variance = 1}}};
  correct_by_sizes(live);
  EXPECT_EQ(live.paths[2].count, 50'000);
}

TEST(HotSpotTables, OtherProgramsAreLeftAloneAndUnknownJvmsAreExplained) {
  FakeMemory memory;
  ASSERT_TRUE(memory.begin());
  EXPECT_EQ(open_reader(memory).value(), nullptr);

  memory.map(0x10000, 0x1000, "/jdk/libjvm.so");
  ASSERT_TRUE(memory.begin());
  EXPECT_THAT(open_reader(memory).error().message, HasSubstr("not HotSpot's"));

  memory.symbols_by_file["/jdk/libjvm.so"] = {{"gHotSpotVMStructs", 0x10000}};
  EXPECT_THAT(open_reader(memory).error().message, HasSubstr("this version of HotSpot is unknown"));
}

TEST_P(HotSpotSurvey, NamesNoClassOrFieldThatWasMadeAtRunTime) {
  jvm.add_loader(/*from_files=*/false);
  jvm.define("secret/Rule", {"secret_field:L"}, "shop/Customer");
  jvm.define("secret/Script", {"static secret_rules:L"});
  const auto rule = jvm.make("secret/Rule");
  jvm.set(rule, "secret/Rule", "secret_field", jvm.make_map(make("secret/Rule", 1000)));
  jvm.set_static("secret/Script", "secret_rules", rule);
  EXPECT_EQ(live_count("subclass of shop.Customer"), 1001);
  const auto holder = survey().value().holders.at(0).holder;
  EXPECT_EQ(holder.path, "[*][*]");
  EXPECT_THAT(holder.contents,
              ::testing::Each(::testing::Field(&TypeAmount::name, ::testing::Not(HasSubstr("secret")))));
}

}  // namespace
}  // namespace memscout::runtimes::hotspot
