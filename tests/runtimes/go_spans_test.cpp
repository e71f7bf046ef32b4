#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/runtimes/go/reader.h"
#include "agent/runtimes/go/spans.h"
#include "tests/support/fake_native_heaps.h"

namespace memscout::runtimes::go {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

TEST(GoCensus, CountsOnlyMarkedObjectsInEachLayout) {
  for (const auto version : {FakeGo::k119, FakeGo::k120, FakeGo::k121, FakeGo::k122}) {
    FakeGo process(version);
    process.add_span(1024, 0b1011);
    process.add_span(128, 0xff);
    process.add_span(512, 0);
    EXPECT_TRUE(process.memory.begin());
    const auto census = open_reader(process.memory).value()->take_census(process.memory).value();
    EXPECT_THAT(census.types,
                ElementsAre(FieldsAre("1024-byte objects", 3, 3072, 0), FieldsAre("128-byte objects", 8, 1024, 0)));

    const auto span = Spans::find(process.memory).value().span_at(process.memory, FakeGo::kHeap).value();
    EXPECT_EQ(span.sweeps, 4);
    EXPECT_TRUE(is_marked(process.memory, span, FakeGo::kHeap + 1024 + 8));
    EXPECT_FALSE(is_marked(process.memory, span, FakeGo::kHeap + 2048));
  }
}

TEST(GoCensus, RefusesALayoutThatItDoesNotKnow) {
  FakeGo process({.marks = 64, .sweep_generation = 104, .spans_in_arena = 0});
  process.add_span(1024, 1);
  EXPECT_TRUE(process.memory.begin());
  EXPECT_THAT(open_reader(process.memory).error().message, HasSubstr("not known"));
}

TEST(GoCensus, PassesOverOtherPrograms) {
  FakeGlibc process(kMiB);
  process.memory.program_name = "/lib/libc.so.6";
  EXPECT_TRUE(process.memory.begin());
  EXPECT_EQ(open_reader(process.memory).value(), nullptr);
}

}  // namespace
}  // namespace memscout::runtimes::go
