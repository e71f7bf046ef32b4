// What people log in loops, and what goes wrong with such logs.

#include "tests/series/read_text.h"

namespace memscout::series {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;

constexpr double kMebi = kMiB;
constexpr double kNineOClock = 1931245200;  // on 14 March 2031
const ReadOptions kEveryMinute{.interval = Seconds(60)};

std::string rows_of(int count, const std::function<std::string(int)>& row) {
  std::string text;
  for (int i = 0; i < count; ++i) text += row(i) + "\n";
  return text;
}

TEST(Logs, DockerStatsAsText) {
  const auto text = rows_of(2, [](int i) {
    return fmt::format(
        "\x1b[2J\x1b[HCONTAINER ID   NAME     CPU %     MEM USAGE / LIMIT   MEM %     NET I/O         BLOCK I/O   "
        "PIDS\n"
        "0a1b2c3d4e5f   ledger   1.20%     {}MiB / 2GiB       14.65%    1.2kB / 3.4kB   0B / 0B     9\n"
        "012345678901   db       0.10%     1.5GiB / 4GiB       37.50%    9MB / 3MB       0B / 0B     4",
        300 + i);
  });
  EXPECT_EQ(series_in(text, kEveryMinute), (NamedPoints{{"ledger", {{0, 300 * kMebi}, {60, 301 * kMebi}}},
                                                        {"db", {{0, 1536 * kMebi}, {60, 1536 * kMebi}}}}));
  EXPECT_EQ(read_text(text, kEveryMinute).value().series.at(0).limit, 2 * kGiB);
  EXPECT_THAT(error_in(text), HasSubstr("--interval"));
}

TEST(Logs, DockerStatsAsJsonBetweenDates) {
  const auto text = rows_of(2, [](int i) {
    return fmt::format(
        "{:.0f}\n"
        R"({{"BlockIO":"0B / 0B","CPUPerc":"1.2%","Container":"0a1b2c3d4e5f","ID":"0a1b2c3d4e5f","MemPerc":"14%",)"
        R"("MemUsage":"{}MiB / 2GiB","Name":"ledger","NetIO":"1kB / 3kB","PIDs":"9"}})",
        kNineOClock + 60 * i, 300 + i);
  });
  EXPECT_EQ(series_in(text), (NamedPoints{{"ledger", {{kNineOClock, 300 * kMebi}, {kNineOClock + 60, 301 * kMebi}}}}));
}

TEST(Logs, EachDateLineTimesItsBlock) {
  for (const char* date :
       {"===== Fri Mar 14 09:0{}:00 UTC 2031 =====", "2031-03-14T10:0{}:00+01:00", "# Fri, 14 Mar 2031 09:0{}:00 +0000",
        "Fri Mar 14 09:0{}:00 AM UTC 2031", "Fri 14 Mar 2031 09:0{}:00 AM UTC", "Fri 14 Mar 09:0{}:00 UTC 2031"}) {
    const auto text = rows_of(2, [&](int i) {
      return fmt::format(fmt::runtime(date), i) +
             fmt::format("\nNAME     CPU(cores)   MEMORY(bytes)\ncart-1   12m          {}Mi", 300 + i);
    });
    EXPECT_EQ(series_in(text), (NamedPoints{{"cart-1", {{kNineOClock, 300 * kMebi}, {kNineOClock + 60, 301 * kMebi}}}}))
        << date;
  }
}

TEST(Logs, JsonLinesWithNestedKeys) {
  const std::string text = R"({"time":0,"tags":[1,{"a":2}],"memory":{"rss_mb":5,"heapTotal":9},"cpu":3})"
                           "\n\n"
                           R"({"memory":{"rss_mb":6},"time":60})"
                           "\n";
  EXPECT_EQ(series_in(text), (NamedPoints{{"memory.rss_mb", {{0, 5e6}, {60, 6e6}}}}));
  EXPECT_THAT(notes_on(text + R"({"time":120,"mem)"), Contains(HasSubstr("cut short")));
  EXPECT_THAT(error_in(text + "oops\n"), HasSubstr("line 4: 'oops' is not a JSON object"));
}

TEST(Logs, RepeatedHeadingsLoseNoRow) {
  const auto text = rows_of(400, [](int i) { return fmt::format("name,rss_mib\nledger,{}", 300 + i); });
  const auto points = points_in(text, kEveryMinute);
  EXPECT_EQ(points.size(), 400);
  EXPECT_EQ(points.back(), (Point{399 * 60, 699 * kMebi}));
}

TEST(Logs, OtherHeadingsFurtherDownAreRefused) {
  const auto table = [](const char* unit, int rows) {
    return fmt::format("time,rss_{}\n", unit) + rows_of(rows, [](int i) { return fmt::format("{},5", i); });
  };
  EXPECT_THAT(error_in(table("mb", 2) + table("kb", 9)), HasSubstr("line 4 starts a table with other headings"));
  EXPECT_THAT(error_in(table("mb", 400) + table("kb", 2)), HasSubstr("line 402 starts a table"));
}

TEST(Logs, AHeadingAfterAHashIsKept) {
  EXPECT_EQ(series_in("# Elapsed time   CPU (%)     Real (MB)   Virtual (MB)\n   0.000   3.000   300.000   2000.000\n"
                      "  60.000   3.000   320.000   2000.000\n"),
            (NamedPoints{{"Real (MB)", {{0, 3e8}, {60, 3.2e8}}}}));
  EXPECT_EQ(points_in("# timestamp rss_mib\n2031-03-14 09:00:00 5\n2031-03-14 09:01:00 6\n"),
            (Points{{kNineOClock, 5 * kMebi}, {kNineOClock + 60, 6 * kMebi}}));
}

TEST(Logs, ACutLastLineIsLeftOutWithANote) {
  const std::string whole = "time,rss\n0,300 MiB\n60,310 MiB\n";
  for (const char* cut : {"120,3", "120,320", "120,320 Mx", "12", "120,"}) {
    EXPECT_EQ(points_in(whole + cut).size(), 2) << cut;
    EXPECT_THAT(notes_on(whole + cut), Contains(HasSubstr("line 4 is the last and looks cut short"))) << cut;
  }
  EXPECT_EQ(points_in(whole + "120,320 MiB").size(), 3);
  EXPECT_EQ(points_in(whole + "120,3 MiB\n").size(), 3);
}

TEST(Logs, AWildTimeIsLeftOutWithANote) {
  for (const int wild_row : {0, 7, 19}) {
    for (const double wild : {0.0, kNineOClock + 4e7}) {
      const auto text = "time,MB\n" + rows_of(20, [&](int i) {
                          return fmt::format("{:.0f},{}", i == wild_row ? wild : kNineOClock + 60 * i, 5 + i);
                        });
      const auto points = points_in(text);
      EXPECT_EQ(points.size(), 19) << text;
      EXPECT_LT(points.back().seconds - points.front().seconds, 20 * 60) << text;
      EXPECT_THAT(notes_on(text), Contains(HasSubstr("far from the others"))) << text;
    }
  }
  const auto shuffled = "time,MB\n" + rows_of(100, [](int i) { return fmt::format("{},5", i * 37 % 100 * 60); });
  EXPECT_EQ(points_in(shuffled).size(), 100);
}

TEST(Logs, OtherToolsLogsGetTheCauseAndAWayOn) {
  EXPECT_THAT(error_in("<?xml version=\"1.0\"?>\n<testResults/>\n"), AllOf(HasSubstr("XML"), HasSubstr("CSV")));
  EXPECT_THAT(error_in("Linux 6.1.0 (box) \t03/14/2031 \t_x86_64_\t(4 CPU)\n\n09:00:00 AM UID\n"),
              HasSubstr("pidstat"));
  const std::string mprof = "MEM 300.000000 1931245200.0000\nMEM 320.000000 1931245260.0000\n";
  EXPECT_THAT(error_in("CMDLINE python app.py\n" + mprof), HasSubstr("--column 2 --time-column 3 --unit MiB"));
  EXPECT_EQ(points_in(mprof, {.bytes_per_unit = kMebi, .time_column = "3", .value_columns = {"2"}}).back(),
            (Point{kNineOClock + 60, 320 * kMebi}));
}

TEST(Zones, NamesAndAbbreviationsAreLookedUp) {
  for (const char* time : {"10:00:00 CET", "11:00:00 CEST", "18:00:00 JST", "02:00:00 PDT", "03:00:00 CST",
                           "14:30:00 IST", "10:00:00 Europe/Berlin", "09:00:00 GMT"}) {
    EXPECT_EQ(points_in(fmt::format("time,MB\n2031-03-14 {},5\n", time))[0].seconds, kNineOClock) << time;
  }
}

TEST(Zones, AnUnknownOrSharedNameIsNeverSilent) {
  EXPECT_THAT(error_in("time,MB\n2031-03-14 09:00:00 XYZT,5\n"),
              AllOf(HasSubstr("'XYZT' is unknown"), HasSubstr("--time-zone")));
  EXPECT_THAT(error_in("time,MB\n2031-03-14 09:00:00,5\n", {.time_zone = "Mars/Olympus"}), HasSubstr("Mars/Olympus"));
  const std::string china = "time,MB\n2031-03-14 17:00:00 CST,5\n";
  EXPECT_THAT(notes_on(china), Contains(HasSubstr("took CST as in America/Chicago")));
  EXPECT_EQ(points_in(china, {.time_zone = "Asia/Shanghai"})[0].seconds, kNineOClock);
}

TEST(Zones, TheHourThatComesTwiceRunsOn) {
  const auto points = points_in(
      "time,MB\n2025-10-26 02:00,5\n2025-10-26 02:30,5\n2025-10-26 02:00,5\n2025-10-26 02:30,5\n2025-10-26 03:00,5\n",
      {.time_zone = "Europe/Berlin"});
  ASSERT_EQ(points.size(), 5);
  EXPECT_EQ(points.back().seconds - points.front().seconds, 2 * 3600);
}

}  // namespace
}  // namespace memscout::series
