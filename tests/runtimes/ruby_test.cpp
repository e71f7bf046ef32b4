#include <gmock/gmock.h>

#include "agent/runtimes/ruby/lexer.h"
#include "agent/runtimes/ruby/ruby_reader.h"
#include "tests/runtimes/scripted_census.h"
#include "tests/support/ruby_heap.h"

namespace memscout::runtimes::ruby {
namespace {

using scripted::amount_of;
using scripted::holders_of;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

class RubyCensus : public ::testing::Test {
 protected:
  static constexpr Bytes kText = 10'000;

  /// Each call is the same reader's next census.
  Census next_census() {
    EXPECT_TRUE(heap_.memory.begin({.cpu = Seconds(600)}));
    if (!reader_) reader_ = open_reader(heap_.memory).value();
    return reader_->take_census(heap_.memory).value();
  }
  RubyHeap::Words texts(std::size_t count, std::uint64_t age = RubyHeap::kOld) {
    RubyHeap::Words made(count);
    for (auto& text : made) text = heap_.long_text(kText, age);
    return made;
  }
  double texts_counted() { return amount_of(next_census(), "String").bytes / (kText + RubyHeap::kSlot); }

  RubyHeap heap_;
  std::unique_ptr<HeapReader> reader_;
};

std::vector<std::string> ruby_identifiers(std::string_view source) {
  std::vector<std::string> words;
  find_identifiers(source, [&](std::string_view word) { words.emplace_back(word); });
  return words;
}

TEST_F(RubyCensus, CountsBytesThatStringsShareOnce) {
  for (const auto root : texts(50)) {
    for (int copy = 0; copy < 3; ++copy) heap_.copy_of(root);
  }
  EXPECT_NEAR(texts_counted(), 52, 1);
}

TEST_F(RubyCensus, NamesHoldersAsRubyWritesThem) {
  const auto shop = heap_.define_class("Shop", heap_.object_class);
  heap_.define("Shop", shop);
  heap_.define("ORDERS", heap_.hash(texts(40)));
  heap_.set_variables(shop, {{"@@carts", heap_.array(texts(20))},
                             {"@audit", heap_.instance(shop, {{"@lines", heap_.array(texts(30))}})}});
  heap_.set_source("class Shop\n ORDERS = @@carts = @audit\n attr_reader :lines\nend");
  EXPECT_THAT(holders_of(next_census()), UnorderedElementsAre("ORDERS 40", "Shop.@@carts 20", "Shop.@audit.@lines 30"));
}

TEST_F(RubyCensus, ShowsNoNameThatWasMadeFromData) {
  const auto tenant = heap_.define_class("Acme", heap_.object_class);
  heap_.define("Acme", tenant);
  heap_.define("STORE", heap_.instance(tenant, {{"@token", heap_.array(texts(20))}}));
  heap_.set_source("STORE.instance_variable_set('@token', []) # Acme");
  const auto census = next_census();
  EXPECT_THAT(holders_of(census), ElementsAre("STORE[*] 20"));
  EXPECT_EQ(amount_of(census, "Acme").count, 0);
  EXPECT_EQ(amount_of(census, "subclass of Object").count, 1);
}

TEST_F(RubyCensus, TakesOldObjectsForGarbageUntilAMajorCollectionHasLeftThem) {
  const auto before = texts_counted();
  auto dead = texts(100);
  dead.resize(40);
  EXPECT_NEAR(texts_counted(), before, 1);
  EXPECT_NEAR(static_cast<double>(next_census().unproven_bytes.value_or(0)), 100 * kText, 5 * kText);
  for (int census = 0; census < 6; ++census) next_census();
  heap_.begin_major_collection();
  next_census();
  EXPECT_NEAR(texts_counted(), before, 1);
  heap_.finish_marking(dead);
  next_census();
  EXPECT_NEAR(texts_counted(), before + 60, 5);
}

TEST_F(RubyCensus, TakesYoungObjectsForGarbageUnlessACollectionHoldsThem) {
  heap_.define("KEPT", heap_.array(texts(20, 0)));
  const auto before = texts_counted();
  EXPECT_NEAR(before, 20, 1);
  texts(100, 0);
  EXPECT_NEAR(texts_counted(), before, 1);
  EXPECT_NEAR(static_cast<double>(next_census().unproven_bytes.value_or(0)), 100 * kText, 5 * kText);
}

TEST_F(RubyCensus, DropsATableWhoseSizesDisagree) {
  const auto table = heap_.hash(texts(40));
  heap_.define("ORDERS", table);
  heap_.memory.put(table + 40, std::uint64_t{1} << 40);
  EXPECT_THAT(next_census().holders, ::testing::IsEmpty());
}

TEST_F(RubyCensus, RefusesAVersionOrALayoutThatItDoesNotKnow) {
  heap_.set_version(4, 1);
  EXPECT_THAT(scripted::census_of(heap_.memory, open_reader).error().message,
              HasSubstr("it is Ruby 4.1, and only CRuby 3.1 to 4.0 can be read"));
  heap_.set_version(3, 1);
  EXPECT_THAT(scripted::census_of(heap_.memory, open_reader).error().message, HasSubstr("not laid out as"));
}

TEST_F(RubyCensus, PassesOverOtherPrograms) {
  heap_.memory.symbols_by_file.clear();
  EXPECT_EQ(scripted::census_of(heap_.memory, open_reader).error().message, "no such heap");
}

TEST(RubyLexer, LeavesOutLiteralsAndComments) {
  EXPECT_THAT(ruby_identifiers("@a = $b + :c # no\nd('no', \"no\\\" no\nno\", %w[no [no] no], /no'/, %i[e])"),
              ElementsAre("a", "b", "c", "d", "i", "e"));
  EXPECT_THAT(ruby_identifiers("a(<<~'T', b)\n  no it's\n  T\nc\n=begin\nno\n=end\nd\n__END__\nno"),
              ElementsAre("a", "b", "c", "d"));
}

TEST(RubyLexer, TakesOperatorsForNoLiterals) {
  EXPECT_THAT(ruby_identifiers("a / b % c << d; e<<F; $' + g; ?\" + h\ni"),
              ElementsAre("a", "b", "c", "d", "e", "F", "g", "h", "i"));
}

}  // namespace
}  // namespace memscout::runtimes::ruby
