// Only memory in use is judged.

#include "tests/series/read_text.h"

namespace memscout::series {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> names_in(const std::string& text, const ReadOptions& options = {}) {
  std::vector<std::string> names;
  for (const auto& [name, points] : series_in(text, options)) names.push_back(name);
  return names;
}

TEST(Columns, WhatIsKnownToBeInUseComesFirst) {
  EXPECT_THAT(names_in("elapsed_secs,success,total_IO_write,memory_bytes\n0,9e6,4e7,2e8\n"),
              ElementsAre("memory_bytes"));
  EXPECT_THAT(names_in("time,usedMemory,cachedMemory,availableMemory\n0,9e8,3e8,6e9\n"), ElementsAre("usedMemory"));
  EXPECT_THAT(names_in("time,pid,rss,vsz\n0,4012345,9e8,3e9\n"), ElementsAre("rss"));
  EXPECT_THAT(names_in("time,jobs,cart_mb\n0,9e6,300\n"), ElementsAre("cart_mb"));
  EXPECT_THAT(notes_on("time,rss,cache\n0,9e8,3e9\n"), Contains(HasSubstr("left out 'cache'")));
}

TEST(Columns, TheOnlyCandidateIsTaken) {
  EXPECT_THAT(names_in("ts,cpu,current\n0,3,307200\n"), ElementsAre("current"));
}

TEST(Columns, AChoiceIsAskedFor) {
  EXPECT_THAT(error_in("time,success,retries\n0,900,3\n"),
              AllOf(HasSubstr("'success', 'retries'"), HasSubstr("--column")));
  EXPECT_THAT(error_in("2031-03-14 09:00:00|ledger|1228800|9216000\n"), HasSubstr("--column"));
  EXPECT_THAT(error_in("time,available_memory_mb\n0,4000\n"),
              HasSubstr("none of 'available_memory_mb' is memory in use"));
  EXPECT_THAT(names_in("time,available_memory_mb\n0,4000\n", {.value_columns = {"2"}}),
              ElementsAre("available_memory_mb"));
}

TEST(Columns, WorkloadsAreAllKeptWhateverTheirNames) {
  EXPECT_THAT(names_in("time,memory-hog,redis-cache,cache,cart\n0,9e8,3e8,5e7,6e9\n"),
              ElementsAre("memory-hog", "redis-cache", "cache", "cart"));
  EXPECT_THAT(names_in("\"Time\",\"heap\",\"pause\"\n0,9e8,4096\n"), ElementsAre("heap", "pause"));
}

TEST(Columns, RowsOfOtherMetricsAreLeftOut) {
  const std::string text = "time,metric,value\n0,rss_kb,5000\n0,cpu_seconds,7\n0,cache_kb,9000\n";
  EXPECT_EQ(series_in(text), (NamedPoints{{"rss_kb", {{0, 5000 * 1024}}}}));
  EXPECT_EQ(names_in(text, {.value_columns = {"value"}}).size(), 3);
}

TEST(Columns, AllZerosIsNoReading) {
  EXPECT_THAT(error_in("time,rss\n0,0\n60,0\n"), HasSubstr("every value of 'rss' is 0"));
  EXPECT_THAT(notes_on("time,rss,heap\n0,5e6,0\n"), Contains(HasSubstr("left out 'heap', with nothing but 0")));
}

TEST(Units, AreKnownFromTheFileOrTheToolButNeverFromAName) {
  const auto known = [](const std::string& text) { return read_text(text).value().series.at(0).unit_known; };
  EXPECT_TRUE(known("time,rss_kb\n0,5\n"));
  EXPECT_TRUE(known("\"Time\",\"cart\"\n0,5000000\n"));
  EXPECT_TRUE(known(R"({"metric":{},"values":[[0,"5000000"]]})"));
  EXPECT_FALSE(known("\"Time\",\"cart\"\n0,300\n"));
  EXPECT_FALSE(known("time,rss\n0,5000000\n"));
  EXPECT_FALSE(known("time,pod,value\n0,mem-kb,5000000\n"));
  EXPECT_EQ(points_in("\"Time\",\"RSS: quickstart-kb-7d9f6c5b84-x2k9p\"\n0,314572800\n")[0].bytes, 300 * kMiB);
}

TEST(Prometheus, OnlyMemoryInUseIsJudgedAndWarningsArePassedOn) {
  const auto answer = [](const char* metric) {
    return fmt::format(
        R"({{"warnings":["a store did not answer"],"data":{{"result":[{{"metric":{{"__name__":"{}"}},"values":[[0,"5e6"]]}}]}}}})",
        metric);
  };
  EXPECT_THAT(notes_on(answer("container_memory_rss")), Contains(HasSubstr("a store did not answer")));
  for (const char* metric :
       {"container_memory_cache", "go_memstats_alloc_bytes_total", "node_memory_MemAvailable_bytes"}) {
    EXPECT_THAT(error_in(answer(metric)), AllOf(HasSubstr(metric), HasSubstr("--column")));
    EXPECT_THAT(names_in(answer(metric), {.value_columns = {metric}}), ElementsAre(metric));
  }
}

}  // namespace
}  // namespace memscout::series
