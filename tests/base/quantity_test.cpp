#include "agent/base/quantity.h"

#include <gtest/gtest.h>

namespace memscout {
namespace {

TEST(Quantity, Sizes) {
  EXPECT_EQ(parse_bytes("2Gi").value(), 2 * kGiB);
  EXPECT_EQ(parse_bytes("512MiB").value(), 512 * kMiB);
  EXPECT_EQ(parse_bytes("1.5 GB").value(), 1'500'000'000);
  EXPECT_EQ(parse_bytes("1024").value(), 1024);
  for (const char* bad : {"", "Gi", "-1", "1,5Gi", "2 Gx", "nan", "99999Pi"}) EXPECT_FALSE(parse_bytes(bad)) << bad;
}

TEST(Quantity, Durations) {
  EXPECT_EQ(parse_duration("10s").value(), Seconds(10));
  EXPECT_EQ(parse_duration("1h30m").value(), Seconds(5400));
  EXPECT_EQ(parse_duration("14d").value(), Seconds(14 * 86400));
  EXPECT_EQ(parse_duration("500ms").value(), Seconds(0.5));
  for (const char* bad : {"", "10", "h", "1h30", "-5m", "5 years", "99999w"}) EXPECT_FALSE(parse_duration(bad)) << bad;
}

TEST(Quantity, ToolsAndKubernetesDifferOnlyInKilobytesAndBareLetters) {
  const auto both = [](const char* unit) {
    return std::pair(*bytes_per_unit(unit), *bytes_per_unit(unit, SizeUnits::tools));
  };
  EXPECT_EQ(both("kB"), std::pair(1e3, 1024.0));
  EXPECT_EQ(both("G"), std::pair(1e9, 0x1p30));
  for (const char* unit : {"MB", "megabytes", "Mbyte"}) EXPECT_EQ(both(unit), std::pair(1e6, 1e6)) << unit;
  for (const char* unit : {"Mi", "MiB", "mebibytes"}) EXPECT_EQ(both(unit), std::pair(0x1p20, 0x1p20)) << unit;
  for (const char* word : {"", "i", "mega", "thumb", "MiBs"}) EXPECT_FALSE(bytes_per_unit(word)) << word;
}

}  // namespace
}  // namespace memscout
