#include "agent/runtimes/v8/source_map.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace memscout::runtimes::v8 {
namespace {

// The first line has one segment. The second has one at column 0 for cart.ts:1, and one at column 20 for shop.ts:17,
// which has the second name.
constexpr std::string_view kSourceMap = R"({"version": 3, "sources": ["../src/cart.ts", "../src/shop.ts"],
  "sourcesContent": ["a", "b"], "names": ["total", "onAbort"], "mappings": "AAAA;AAAA,oBCgBAC"})";

std::string looked_up(std::string_view map, TextPlace place) {
  const auto found = look_up_in_source_map(map, place);
  return found ? fmt::format("{}:{} {}", found->source, found->line + 1, found->name) : "nothing";
}

TEST(SourceMap, GivesTheFileTheLineAndANameThatStartsJustThere) {
  EXPECT_EQ(looked_up(kSourceMap, {1, 19}), "../src/cart.ts:1 ");
  EXPECT_EQ(looked_up(kSourceMap, {1, 20}), "../src/shop.ts:17 onAbort");
  EXPECT_EQ(looked_up(kSourceMap, {1, 25}), "../src/shop.ts:17 ");
  EXPECT_EQ(looked_up(kSourceMap, {2, 0}), "nothing");
  EXPECT_EQ(looked_up("\xef\xbb\xbf" + std::string(kSourceMap) + "\r\n", {1, 20}), "../src/shop.ts:17 onAbort");
}

TEST(SourceMap, OneThatIsDamagedGivesNothing) {
  for (const std::string_view map :
       {std::string_view(), kSourceMap.substr(0, 60), std::string_view("[1]"), std::string_view(R"({"mappings": 7})"),
        std::string_view(R"({"sources": ["a"], "mappings": "A*AA"})"),
        std::string_view(R"({"sources": ["a"], "mappings": "ACAA"})"),
        std::string_view(R"({"sources": ["a"], "mappings": "AAgggggggggA"})")}) {
    EXPECT_EQ(looked_up(map, {0, 0}), "nothing") << map;
  }
}

}  // namespace
}  // namespace memscout::runtimes::v8
