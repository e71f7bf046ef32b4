#include "agent/series/table/cells.h"

#include <gtest/gtest.h>

#include "agent/series/table/dates.h"
#include "agent/series/table/headings.h"

namespace memscout::series {
namespace {

TEST(Cells, NumbersInEverySpelling) {
  for (const char* cell : {"1234567.5", "1234567,5", "1,234,567.5", "1.234.567,5", "1 234 567,5",
                           "1\u202f234\u202f567,5", "1'234'567.5", "12,34,567.5", "1.2345675E+06", "+1234567.5 B"}) {
    EXPECT_EQ(parse_number(cell).value_or(Number{}).value, 1234567.5) << cell;
  }
  for (const char* cell : {"", "-", "abc", "1.2.3", "10.0.0.1", "1,23.4", "1e999"})
    EXPECT_FALSE(parse_number(cell)) << cell;
}

TEST(Cells, OnlyOneMarkBeforeThreeDigitsIsDoubtful) {
  EXPECT_EQ(parse_number("1,234")->doubtful_mark, ',');
  EXPECT_EQ(parse_number("123.456 MiB")->doubtful_mark, '.');
  for (const char* cell : {"0,234", "1234,567", "1,23", "1,234e3", "1.234,567", "1.234.567"}) {
    EXPECT_EQ(parse_number(cell)->doubtful_mark, 0) << cell;
    EXPECT_EQ(parse_number(cell)->decimal_mark, ',') << cell;
  }
}

TEST(Dates, OneInstantInEverySpelling) {
  for (const char* cell : {"2025-01-31T13:05:00Z",
                           "2025-01-31 13:05",
                           "2025-01-31T18:35:00+05:30",
                           "2025-01-31T08:05:00-0500",
                           "2025-01-31 13:05:00.000 +0000 UTC",
                           "2025/01/31 13:05:00",
                           "31/01/2025 13:05",
                           "1/31/2025 1:05:00 PM",
                           "1/31/25, 1:05\u202fpm",
                           "31.01.2025 13:05:00",
                           "31-01-2025 13:05",
                           "31 Jan 2025 13:05:00",
                           "31-Jan-25 13:05",
                           "January 31, 2025 at 1:05 PM",
                           "Jan 31, 2025 @ 13:05:00.000",
                           "Fri, 31 Jan 2025 13:05:00 GMT",
                           "Fri Jan 31 13:05:00 UTC 2025",
                           "Fri Jan 31 2025 14:05:00 GMT+0100 (Central European Time)",
                           "[31/Jan/2025:13:05:00 +0000]",
                           "20250131130500",
                           "20250131T130500Z",
                           "2025-01-31_13-05-00"}) {
    EXPECT_EQ(parse_stamp(cell).value_or(Stamp{}).seconds, 1738328700) << cell;
  }
  EXPECT_EQ(parse_stamp("1970-01-01 12:00:01,25 AM")->seconds, 1.25);
}

TEST(Dates, RejectsWhatIsNoDate) {
  for (const char* cell : {"2025-02-30", "2025-01-31 25:00", "13/13/2025", "1738328700", "1738328700000", "12.5",
                           "Jan 31 13:05:00", "2025-01-31 13:05 or so", "mongo"}) {
    EXPECT_FALSE(parse_stamp(cell)) << cell;
  }
}

TEST(Headings, NameTheirUnits) {
  const std::vector<std::pair<const char*, double>> cases{
      {"rss_kb", 1024},        {"VmRSS (kB)", 1024},
      {"Memory (MiB)", kMiB},  {"MEMORY [GIB]", kGiB},
      {"heapMB", 1e6},         {"cart (Mi B)", kMiB},
      {"used megabytes", 1e6}, {"rss-mb", 1e6},
      {"size (G)", kGiB},      {"memory_usage_bytes{pod=\"a_gb\"}", 1}};
  for (const auto& [heading, bytes] : cases) EXPECT_EQ(Heading(heading).bytes_per_unit(), bytes) << heading;
  for (const char* name : {"shop-gb", "replica b", "cache-2gb", "memory", "thumb", "RSS: quickstart-kb-7d9f",
                           "memory of quickstart-kb", "memory shop/gb/cart"})
    EXPECT_FALSE(Heading(name).bytes_per_unit()) << name;
}

TEST(Headings, SayWhatTheyMeasure) {
  const auto expect = [](Measure measure, std::initializer_list<const char*> headings) {
    for (const char* heading : headings) EXPECT_EQ(Heading(heading).measure(), measure) << heading;
  };
  expect(Measure::memory_in_use,
         {"rss", "VmRSS (kB)", "usedMemory", "heapUsed", "Real (MB)", "used", "MEM USAGE / LIMIT", "total_rss",
          "container_memory_working_set_bytes", "Memory (w/o cache)", "RSS: redis-cache-0"});
  expect(Measure::other_memory,
         {"cachedMemory", "MemAvailable", "buff/cache", "VSZ", "Virtual (MB)", "MemTotal", "heap_free_mb"});
  expect(Measure::other,
         {"cpu_usage", "PID", "total_IO_write", "MEM %", "memory limit", "gc_time", "disk used (GB)", "Read [KB/s]"});
  expect(Measure::unknown, {"value", "cart", "redis-cache", "memory-hog-7d9f", "queue_size", "ts-basic-service"});
}

}  // namespace
}  // namespace memscout::series
