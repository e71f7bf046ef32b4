#include "agent/runtimes/v8/lexer.h"
#include "agent/runtimes/v8/node_gauge.h"
#include "agent/runtimes/v8/node_reader.h"
#include "tests/runtimes/scripted_census.h"
#include "tests/support/node_heap.h"

namespace memscout::runtimes::scripted {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string identifiers_in(std::string_view source) {
  std::string found;
  v8::Lexer lexer([&](std::string_view word) { found += std::string(word) + " "; });
  for (const auto& letter : source) lexer.read({&letter, 1});
  lexer.read("\n");
  return found;
}

TEST(JavaScriptLexer, FindsOnlyWhatIsCode) {
  EXPECT_EQ(identifiers_in(R"(a.b = {c: 'no', "no": 12e3, $d_1})"), "a b c $d_1 ");
  EXPECT_EQ(identifiers_in(R"(a('no\'no', "no\\", b))"), "a b ");
  EXPECT_EQ(identifiers_in("a // no\nb /* no\n*no **/ c /*/ no */"), "a b c ");
  EXPECT_EQ(identifiers_in("`no ${a({b: `no${c}no`})} no\nno \\${no}` + d"), "a b c d ");
  EXPECT_EQ(identifiers_in(R"(a = /no'[/"]\/no/; return /"/.b("no"))"), "a return b ");
  EXPECT_EQ(identifiers_in("a / b / (c) / d"), "a b c d ");
}

Address array_of_texts(NodeHeap& heap, std::size_t count) {
  std::vector<std::uint64_t> texts(count);
  for (auto& text : texts) text = heap.text(std::string(200, 'v'));
  return heap.array(texts);
}

TEST(NodeCensus, CountsInstancesButNotWhatWasSwept) {
  NodeHeap heap;
  const auto order = heap.shape_of("Order", {"id", "total"});
  heap.set_script("[eval]", "new Order()", {});
  heap.prepare_to_free();
  const auto first_dead = heap.instance(order, {0, 0});
  for (int index = 0; index < 50; ++index) heap.instance(order, {0, 0});
  heap.free_since(first_dead);
  for (int index = 0; index < 100; ++index) heap.instance(order, {0, 0});
  const auto census = census_of(heap.memory, v8::open_reader).value();
  EXPECT_EQ(amount_of(census, "Order").count, 100);
  EXPECT_EQ(amount_of(census, "Order").bytes, 100 * 40);
  EXPECT_EQ(census.limit_bytes, NodeHeap::kLimit);
}

TEST(NodeCensus, NamesAPropertyThatTheSourceHasButNoKey) {
  NodeHeap heap;
  const auto shape = heap.shape_of("", {"token_in_a_string", "carts", "token_from_a_request"});
  const auto store =
      heap.instance(shape, {array_of_texts(heap, 100), array_of_texts(heap, 101), array_of_texts(heap, 102)});
  heap.memory.files["/my srv/shop.mjs"] = "";
  heap.set_script("file:///my%20srv/shop.mjs?token_in_a_query", "store.carts.push(store['token_in_a_string'])",
                  {{"store", store}});
  const auto census = census_of(heap.memory, v8::open_reader).value();
  EXPECT_THAT(holders_of(census),
              ElementsAre("store[*] in shop.mjs 100", "store.carts in shop.mjs 101", "store[*] in shop.mjs 102"));
  EXPECT_EQ(amount_of(census, "Object {carts}").count, 1);
}

TEST(NodeCensus, TakesNoNamesFromTextThatIsNoFile) {
  for (const auto* file : {"data:text/javascript,({token: []})", "evalmachine.<anonymous>", "/jobs/made_up.js"}) {
    NodeHeap heap;
    const auto store = heap.instance(heap.shape_of("Tenant", {"token"}), {array_of_texts(heap, 100)});
    heap.set_script(file, "store = new Tenant({token: []})", {{"store", store}});
    const auto census = census_of(heap.memory, v8::open_reader).value();
    EXPECT_THAT(holders_of(census), ElementsAre("[*][*] 100")) << file;
    EXPECT_THAT(census.types,
                ::testing::Each(::testing::Field(&TypeAmount::name, ::testing::Not(HasSubstr("Tenant")))));
  }
}

TEST(NodeCensus, TakesNoNamesFromAFileOfData) {
  NodeHeap heap;
  heap.memory.files["/tmp/tenants.js"] = "";
  const auto store = heap.instance(heap.shape_of("", {"token"}), {array_of_texts(heap, 100)});
  heap.set_script("/tmp/tenants.js", "module.exports = {token: []}", {{"exports", store}});
  EXPECT_THAT(holders_of(census_of(heap.memory, v8::open_reader).value()), ElementsAre("[*][*] in tenants.js 100"));
}

TEST(NodeCensus, RefusesLayoutsThatItDoesNotKnow) {
  NodeHeap other_version;
  other_version.memory.put<std::int32_t>(NodeHeap::kMinor, 9);
  EXPECT_THAT(census_of(other_version.memory, v8::open_reader).error().message, HasSubstr("V8 12.9"));

  NodeHeap other_build;
  other_build.memory.put<Bytes>(NodeHeap::kHeap + 8 * 9, 0);
  EXPECT_THAT(census_of(other_build.memory, v8::open_reader).error().message, HasSubstr("not laid out"));
}

class GaugedNode final : public GaugedProcess {
 public:
  Result<void> refresh(Address address, std::span<std::byte> copy) override {
    return look([&](Memory& memory) -> Result<void> {
      if (!memory.read_bytes(address, copy)) return fail("unreadable");
      return {};
    });
  }
  Result<void> refresh_perf_file(std::span<std::byte> /*copy*/) override { return fail("it is no JVM"); }
  Result<void> look(const std::function<Result<void>(Memory&)>& reader) override {
    return heap.memory.begin({.cpu = Seconds(600)}).and_then([&] { return reader(heap.memory); });
  }

  void set_old_space(Bytes used) {
    heap.memory.put<Bytes>(NodeHeap::space(2) + 8 * 3, 100 * kMiB);
    heap.memory.put(NodeHeap::space(2) + 8 * 14, used);
  }
  void collect(Bytes survived) {
    heap.memory.put(NodeHeap::kHeap + 8 * 54, ++collections);
    heap.memory.put(NodeHeap::kHeap + 8 * 258, survived);
  }

  NodeHeap heap;
  std::uint32_t collections = 0;
};

TEST(NodeGauge, TellsOnceWhatSurvivedEachCollection) {
  GaugedNode node;
  const auto gauge = v8::make_gauge();
  const auto pool = [&] { return gauge->read(node).value().pools.at(Bound::heap); };
  node.set_old_space(30 * kMiB);
  EXPECT_EQ(pool().used, 30 * kMiB);
  EXPECT_EQ(pool().limit, NodeHeap::kLimit);
  EXPECT_EQ(pool().survived, std::nullopt);
  node.collect(0);  // while it runs
  EXPECT_EQ(pool().survived, std::nullopt);
  node.heap.memory.put(NodeHeap::kHeap + 8 * 258, 20 * kMiB);
  EXPECT_EQ(pool().survived, 20 * kMiB);
  EXPECT_EQ(pool().survived, std::nullopt);
}

TEST(NodeGauge, VouchesForNothingThatNoCollectionHasGained) {
  GaugedNode node;
  node.heap.set_script("/shop.js", "", {{"cache", array_of_texts(node.heap, 100)}});
  const auto gauge = v8::make_gauge();
  for (const Bytes used : {10, 20, 30}) {
    node.set_old_space(used * kMiB);
    ASSERT_TRUE(gauge->read(node));
    EXPECT_EQ(gauge->search(node).gained, 0);
  }
}

}  // namespace
}  // namespace memscout::runtimes::scripted
