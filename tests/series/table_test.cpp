#include <zlib.h>

#include "tests/series/read_text.h"

namespace memscout::series {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr double kM = kMiB;

TEST(Table, EveryDialectGivesTheSamePoints) {
  for (const char* text : {
           "time,MiB\n0,1.5\n60,2\n120,1200.25\n",
           "time,MiB\r\n0,1.5\r\n60,2\r\n120,1200.25",
           "time,MiB\r0,1.5\r60,2\r120,1200.25\r",
           "time\tMiB\n0\t1.5\n60\t2\n120\t1200.25\n",
           "time;MiB\n0;1,5\n60;2\n120;1.200,25\n",
           "time,MiB\n0,\"1,5\"\n60,2\n120,\"1200,25\"\n",
           "  time   MiB\n     0   1.5\n    60     2\n   120  1200.25\n",
           "| time | MiB |\n|---|---|\n| 0 | 1.5 |\n| 60 | 2 |\n| 120 | 1200.25 |\n",
           "\xef\xbb\xbfsep=;\n\"Time\";\"cart\"\n0;1.5 MiB\n60;2048 KiB\n120;1200.25 MiB\n",
           "Memory report\nInterval,60\n\ntime,MiB\n0,1.5\n\n60,2\n120,1200.25\nTotal,1203.75\n,\n",
           "# a 5\" disk\n# time,MiB\n0,1.5\n# restarted\n60,2\n120,1200.25\n",
           "time,memory\nmin,MiB\n0,1.5\n1,2\n2,1200.25\n",
           "time;\tMiB;\tRead [KB/s]\n0;\t1.5;\t9\n60;\t2;\t9\n120;\t1200.25;\t9\nExported 2025-01-31\n",
           "sample,time,load (MiB)\n1,0,1.5\n2,60,2\n3,120,1200.25\n",
           "MiB,time\n1200.25,120\n2,60\n1.5,0\n",
           "time,MiB\n60,2\n0,1.5\n120,1200.25\n60,2\n",
           "time,MiB\n0,1.5\n10,\n20,NaN\n30,#DIV/0!\n40,-1\n50\n60,2\ntime,MiB\n120,1200.25\n",
           ",time_ms,pid,rss_kb,cpu %,status\n0,0,7,1536,3,ok\n1,60000,7,2048,9,slow\n2,120000,8,1229056,4,ok\n",
           "time,value,unit\n0,1.5,MiB\n60,2048,KiB\n120,1200.25,MiB\n",
           "0,1572864\n60,2097152\n120,1258553344\n",
           "0:00:00,1.5MiB / 2GiB\n0:01:00,2MiB / 2GiB\n0:02:00,1200.25MiB / 2GiB\n",
       }) {
    EXPECT_EQ(points_in(text), (Points{{0, 1.5 * kM}, {60, 2 * kM}, {120, 1200.25 * kM}})) << text;
  }
}

TEST(Table, ReadsUtf16AndGzip) {
  std::string text = "time,MiB\n";
  for (int row = 0; row < 30'000; ++row) text += fmt::format("{},{}\n", row, row + 1);  // more than one piece
  const auto plain = points_in(text);
  ASSERT_EQ(plain.size(), 30'000);

  std::string wide = "\xff\xfe";
  for (const char c : text) wide += {c, '\0'};
  EXPECT_EQ(points_in(wide), plain);

  const memscout::testing::FileTree tree;
  const std::string path = tree / "a.csv.gz";
  gzFile file = ::gzopen(path.c_str(), "w");
  ::gzputs(file, text.c_str());
  ::gzclose(file);
  EXPECT_EQ(read_recording(path)->series[0].points.back(), plain.back());
  std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
  EXPECT_THAT(read_recording(path).error().message, HasSubstr("cut short"));
}

TEST(Table, TimesInEveryForm) {
  const Points expected{{1738367940, 5e6}, {1738368000, 6e6}};
  for (const char* text : {
           "time,bytes\n1738367940,5e6\n1738368000,6e6\n",
           "time,bytes\n1738367940000,5e6\n1738368000000,6e6\n",
           "time,bytes\n1738367940000000000,5e6\n1738368000000000000,6e6\n",
           "Date,Time,bytes\n2025-01-31,23:59:00,5e6\n2025-02-01,00:00:00,6e6\n",
           "2025-01-31 23:59:00 5e6\n2025-02-01 00:00:00 6e6\n",
           "time,bytes\n45688.999305556,5e6\n45689,6e6\n",
           "_start,_time,_value\n2025-01-01,2025-01-31T23:59:00Z,5e6\n2025-01-01,2025-02-01T00:00:00Z,6e6\n",
       }) {
    EXPECT_EQ(points_in(text), expected) << text;
  }
  EXPECT_EQ(points_in("time,MB\n23:59:00,5\n00:00:00,6\n"), (Points{{86340, 5e6}, {86400, 6e6}}));
  EXPECT_EQ(points_in("5e6,1738367940\n7e6,1738367950\n6e6,1738368000\n").back(), expected.back());
  EXPECT_EQ(points_in("MB\n5\n6\n", {.interval = Seconds(10)}), (Points{{0, 5e6}, {10, 6e6}}));
}

TEST(Table, WideAndLongFormsAgree) {
  const NamedPoints expected{{"cart", {{0, 1e6}, {60, 2e6}}}, {"rate-limit", {{60, 3e6}}}};
  EXPECT_EQ(series_in("Time,cart,rate-limit\n0,1 MB,\n60,2 MB,3 MB\n"), expected);
  EXPECT_EQ(series_in("time,pod,mb\n0,cart,1\n60,cart,2\n60,rate-limit,3\n"), expected);
  EXPECT_EQ(series_in("Series;Time;Value\ncart;0;1e6\ncart;60;2e6\nrate-limit;60;3e6\n"), expected);
  EXPECT_EQ(series_in("time,who,mb,source\n0,cart,1,lab\n60,cart,2,lab\n60,rate-limit,3,lab\n"), expected);
}

TEST(Table, NamesJoinTheirColumns) {
  EXPECT_EQ(series_in("time,namespace,pod,rss_mb,heap_mb\n0,shop,cart,3,2\n"),
            (NamedPoints{{"shop/cart rss_mb", {{0, 3e6}}}, {"shop/cart heap_mb", {{0, 2e6}}}}));
  EXPECT_EQ(series_in("time,pid,mb\n0,7,3\n0,8,5\n"), (NamedPoints{{"7", {{0, 3e6}}}, {"8", {{0, 5e6}}}}));
  EXPECT_EQ(series_in("time,\"a\x1b[2J\xff\"\n0,3e6\n")[0].first, "a\\x1b[2J\\xff");
}

TEST(Table, ASeriesMayStartAfterTheSampledRows) {
  std::string text = "time,old,new\n";
  for (int row = 0; row < 1000; ++row) text += fmt::format("{},5e6,\n", row);
  EXPECT_EQ(series_in(text + "1000,,7e6\n").at(1), std::pair(std::string("new"), Points{{1000, 7e6}}));
}

TEST(Table, ALaterCellSettlesEarlierOnes) {
  std::string text = "time;MiB\n";
  for (int row = 0; row < 1000; ++row) text += fmt::format("01/02/2025 00:{:02}:{:02};1.234\n", row / 60, row % 60);
  EXPECT_EQ(points_in(text + "13/02/2025 00:00;1,5\n").front(), (Point{1738368000, 1234 * kM}));
  EXPECT_EQ(points_in(text + "01/13/2025 00:00;1.5\n").front(), (Point{1735776000, 1.234 * kM}));
}

TEST(Table, AmbiguousNumbersNameTheLineAndTheFlag) {
  const std::string text = "time;MiB\n0;900\n60;1,234\n";
  EXPECT_THAT(error_in(text), AllOf(HasSubstr("line 3: '1,234'"), HasSubstr("--decimal")));
  EXPECT_EQ(points_in(text, {.decimal_mark = ','}).back().bytes, 1.234 * kM);
  EXPECT_EQ(points_in(text, {.decimal_mark = '.'}).back().bytes, 1234 * kM);
  EXPECT_THAT(error_in("time;MiB\n0;1.234\n"), HasSubstr("--decimal"));
  EXPECT_EQ(points_in("time,GiB\n0,1.234\n").back().bytes, 1.234 * kGiB);
  EXPECT_EQ(points_in("time,rss_kb\n0,\"156,041\"\n").back().bytes, 156041 * 1024.0);
}

TEST(Table, AmbiguousDatesNameTheLineAndTheFlag) {
  const std::string text = "time,MB\n01/02/2025 00:00,5\n";
  EXPECT_THAT(error_in(text), AllOf(HasSubstr("line 2: '01/02/2025 00:00'"), HasSubstr("--date-order")));
  EXPECT_EQ(points_in(text, {.date_order = DateOrder::day_first})[0].seconds, 1738368000);
  EXPECT_EQ(points_in(text, {.date_order = DateOrder::month_first})[0].seconds, 1735776000);
  EXPECT_THAT(error_in("time,MB\n13/02/2025,5\n02/14/2025,6\n"), AllOf(HasSubstr("line 2"), HasSubstr("line 3")));
  EXPECT_THAT(error_in("time,MB\n13/02/2025,5\n", {.date_order = DateOrder::month_first}), HasSubstr("--date-order"));

  const std::string overnight = "time,MB\n01/02/2025 23:59,5\n02/02/2025 00:00,6\n";
  EXPECT_EQ(points_in(overnight)[1].seconds, 1738454400);
  EXPECT_THAT(notes_on(overnight), Contains(HasSubstr("day first")));
}

TEST(Table, BadRowsAreNamedOrSkippedOnRequest) {
  const std::string text = "time,MB,note\n0,5,\"two\nlines\"\n\n60,about 6\n120,7\n180,8\n";
  EXPECT_THAT(error_in(text), AllOf(HasSubstr("line 5: 'about 6' under 'MB'"), HasSubstr("--skip-bad-rows")));
  EXPECT_EQ(points_in(text, {.skip_bad_rows = true}), (Points{{0, 5e6}, {120, 7e6}, {180, 8e6}}));
  EXPECT_THAT(notes_on(text, {.skip_bad_rows = true}), Contains(HasSubstr("skipped 1 bad row (first on line 5")));
}

TEST(Table, WhatWouldBeMisreadIsRefused) {
  EXPECT_THAT(error_in("time,MB\n0,12,5\n60,13,5\n"), HasSubstr("line 2: 3 cells under 2 headings"));
  EXPECT_THAT(error_in("time,MB\n0,5\n0,900\n60,5\n60,900\n"), HasSubstr("--name-column"));
  EXPECT_THAT(error_in("time,MB\n0,5\n60,\"6\n120,7\n"), HasSubstr("line 3 opens a quote"));
  EXPECT_THAT(error_in("time,MB\n0,5\n60,6%\n120,7\n"), HasSubstr("'6%'"));
  EXPECT_THAT(error_in("time_ms,MB\n1738367940,5\n"), HasSubstr("--time-unit"));
  EXPECT_THAT(error_in("rss\n5\n6\n"), HasSubstr("--interval"));
  EXPECT_THAT(error_in("time,cpu\n0,5\n"), HasSubstr("--column"));
  EXPECT_THAT(error_in("time,a,time,b\n0,5,1,6\n"), HasSubstr("different times"));
  EXPECT_THAT(error_in("time,MB\n0,5\n", {.value_columns = {"rss"}}), HasSubstr("none of the columns 'time', 'MB'"));
  EXPECT_THAT(error_in("time,MB\n"), HasSubstr("no rows"));
  EXPECT_THAT(error_in(" \n"), HasSubstr("empty"));
  EXPECT_THAT(error_in("PK\x03\x04...."), HasSubstr("save the sheet as CSV"));
  EXPECT_THAT(error_in("<!doctype html>"), HasSubstr("web page"));
}

TEST(Table, FlagsOverrideWhatIsInferred) {
  const ReadOptions options{.bytes_per_unit = kM,
                            .seconds_per_unit = 60,
                            .time_column = "3",
                            .value_columns = {"LIMIT"},
                            .name_columns = {"shard"}};
  EXPECT_EQ(series_in("shard,limit,x,time\n1,5,2,9\n", options), (NamedPoints{{"1", {{120, 5 * kM}}}}));
}

TEST(Table, SaysWhatItLeftOut) {
  EXPECT_THAT(notes_on("time,rss_mb\n0,5\n60,6\n"), IsEmpty());
  EXPECT_THAT(notes_on("time,rss_mb,threads\n0,5,9\n"), Contains(HasSubstr("left out 'threads'")));
}

TEST(Table, RefusesWhatIsTooLarge) {
  const memscout::testing::FileTree tree{{"big.csv", "time,bytes\n0,1\n"}};
  std::filesystem::resize_file(tree / "big.csv", kMaxInputBytes + 1);
  EXPECT_THAT(read_recording(tree / "big.csv").error().message, HasSubstr("larger than 256 MiB"));

  std::string text = "time,pod,bytes\n";
  for (std::size_t pod = 0; pod <= kMaxSeries; ++pod) text += fmt::format("0,pod-{},5\n", pod);
  EXPECT_THAT(error_in(text), HasSubstr("more than 10000 series"));
  EXPECT_THAT(error_in("time,bytes\n0," + std::string(5 * kMiB, '1')), HasSubstr("line 2 is longer than"));
}

}  // namespace
}  // namespace memscout::series
