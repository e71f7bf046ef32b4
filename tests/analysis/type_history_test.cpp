#include "agent/analysis/leak/type_history.h"

#include <gtest/gtest.h>

namespace memscout::analysis {
namespace {

/// A target that is killed and stays away has no readings, while the window of its verdict moves on.
TEST(TypeHistory, NamesNoTypeForAWindowAfterItsLastReading) {
  TypeHistory types;
  for (Bytes second = 0; second <= 235; second += 5) types.add(Time(Seconds(second)), {.anon = second * 50 * kMiB});
  EXPECT_EQ(types.fastest_since(Time()), MemoryType::anon);
  for (const double since : {235.0, 240.0, 1e6}) EXPECT_EQ(types.fastest_since(Time(Seconds(since))), std::nullopt);
}

}  // namespace
}  // namespace memscout::analysis
