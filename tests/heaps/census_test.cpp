#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <functional>
#include <random>

#include "agent/heaps/cpu_budget.h"
#include "agent/heaps/watched_heaps.h"
#include "agent/process/live_memory.h"
#include "tests/support/descriptor_shortage.h"
#include "tests/support/fake_memory.h"

namespace memscout::heaps {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr double kMega = 1e6;

std::vector<Reading> readings_of(int count, double error, const std::function<double(int)>& value) {
  std::vector<Reading> readings;
  readings.reserve(count);
  for (int time = 0; time < count; ++time) readings.push_back({static_cast<double>(time), value(time), error});
  return readings;
}

/// Of many profiles, each asked after every census as a session does, the share that ever shows a rise.
double share_blamed(double error, const std::function<double(int time, double phase)>& value) {
  constexpr int kProfiles = 300;
  int blamed = 0;
  for (int profile = 0; profile < kProfiles; ++profile) {
    const auto all = readings_of(40, error, [&](int time) { return value(time, profile / double{kProfiles}); });
    bool ever = false;
    for (std::size_t count = 1; count <= all.size(); ++count)
      ever = ever || lasting_rise(std::span(all).first(count)) > 0;
    blamed += ever ? 1 : 0;
  }
  return blamed / double{kProfiles};
}

TEST(LastingRise, SamplingNoiseAndGarbageAreNoGrowth) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same every time
  std::normal_distribution<double> noise;
  std::uniform_real_distribution<double> tooth;
  EXPECT_LE(share_blamed(1, [&](int, double) { return 100 + noise(random); }), 0.01);
  EXPECT_LE(share_blamed(0, [&](int, double) { return 100 + 50 * tooth(random); }), 0.02);
}

TEST(LastingRise, AToothOfAnyLengthIsNoGrowthOnceItHasFallen) {
  for (int period = 2; period < 30; ++period) {
    for (int phase = 0; phase < period; ++phase) {
      EXPECT_EQ(lasting_rise(readings_of(60, 0, [&](int time) { return (time + phase) % period; })), 0) << period;
    }
  }
}

TEST(LastingRise, FindsALeakBeneathGarbageAndNoise) {
  std::mt19937 random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same every time
  std::normal_distribution<double> noise;
  EXPECT_NEAR(lasting_rise(readings_of(64, 0, [](int time) { return time + 30 * (time % 7); })), 63, 6);
  EXPECT_NEAR(lasting_rise(readings_of(30, 5, [&](int time) { return 500 + time + 5 * noise(random); })), 29, 9);
  EXPECT_NEAR(lasting_rise(readings_of(4, 0, [](int time) { return 10 * time; })), 30, 0.01);
}

TEST(LastingRise, ACacheThatHasFilledIsNoGrowth) {
  EXPECT_EQ(lasting_rise(readings_of(40, 0, [](int time) { return std::min(time, 18); })), 0);
}

TEST(LastingRise, CensusesThatComeEverMoreRarelyShowRareStepsButNoFilledCache) {
  const auto rise_of = [](auto value) {
    std::vector<Reading> readings;
    for (const double time : {0, 20, 40, 60, 80, 100, 200, 400, 600, 800}) readings.push_back({time, value(time)});
    return lasting_rise(readings);
  };
  EXPECT_NEAR(rise_of([](double time) { return 16 * std::floor(time / 260); }), 48, 8);
  EXPECT_EQ(rise_of([](double time) { return std::clamp(time, 100.0, 400.0); }), 0);
}

/// Orders leak into a map; buffers are garbage, and thirty times as much.
runtimes::Census shop_census(int time) {
  const double orders = 1000 + 100 * time;
  return {.types = {{"Order", orders, orders * 1000}, {"Buffer", 50, (1 + time % 3) * 3 * kMega}},
          .holders = {{"the static field",
                       "Shop.catalogue",
                       "ArrayList",
                       900'000,
                       {{"Item", 900'000, 90 * kMega}},
                       "",
                       90 * kMega},
                      {"the static field",
                       "Shop.orders",
                       "HashMap",
                       static_cast<std::uint64_t>(orders),
                       {{"Order", orders, orders * 1000}},
                       "Order",
                       orders * 1000}},
          .used_bytes = static_cast<Bytes>(orders * 1000),
          .kept_free_bytes = kMiB};
}

TEST(CensusHistory, BlamesWhatLastsAndFindsItsHolder) {
  CensusHistory history;
  for (int time = 0; time <= 500; ++time) history.add(Seconds(time), shop_census(time));
  const auto found = history.judge();
  ASSERT_THAT(found.growing, ElementsAre(Field(&TypeSize::name, "Order")));
  EXPECT_NEAR(static_cast<double>(found.growing[0].bytes), 50 * kMega, kMega);
  EXPECT_NEAR(static_cast<double>(found.growing[0].objects), 50'000, 1000);
  EXPECT_EQ(found.summary.holders.at(0).path, "Shop.orders");
  EXPECT_EQ(found.summary.holders.at(0).gained, 50'000);
  EXPECT_TRUE(found.summary.holders.at(0).holds_growth);
  EXPECT_EQ(found.summary.holders.at(1).gained, 0);
  EXPECT_EQ(found.summary.used_growth, 50'000'000);
  EXPECT_EQ(found.summary.kept_free_growth, 0);
}

TEST(CensusHistory, AHolderOfManySmallEntriesOfTheLeakedTypeIsNotBlamed) {
  for (const bool is_found : {true, false}) {
    CensusHistory history;
    for (std::uint64_t time = 0; time <= 20; ++time) {
      const auto pages = static_cast<double>(time) * kMega;
      runtimes::Census census{
          .types = {{"str", 1000, kMega + pages}},
          .holders = {{"the variable", "words", "set", 100 + 1000 * time, {{"str", 1, pages / 50}}, "", pages / 50}}};
      if (is_found)
        census.holders.push_back({"the variable", "pages", "list", 1 + 10 * time, {{"str", 1, pages}}, "", pages});
      history.add(Seconds(time), census);
    }
    const auto holders = history.judge().summary.holders;
    EXPECT_EQ(holders.front().path, is_found ? "pages" : "words");
    EXPECT_EQ(holders.front().holds_growth, is_found);
    EXPECT_FALSE(holders.back().holds_growth);
  }
}

TEST(CensusHistory, FreeMemoryGrowsThoughBurstsOfWorkUseItUp) {
  CensusHistory history;
  for (Bytes time = 0; time <= 40; ++time) {
    const auto in_burst = time % 4 == 3 ? time * kMiB : 0;
    history.add(Seconds(time), {.used_bytes = kMiB + in_burst, .kept_free_bytes = time * kMiB - in_burst});
  }
  const auto summary = history.judge().summary;
  EXPECT_EQ(summary.used_growth, 0);
  EXPECT_GT(summary.kept_free_growth, 30 * kMiB);
}

TEST(CensusHistory, AGrowingHolderShowsTheLeakInAFewCensusesOfATypeThatIsMostlyGarbage) {
  for (const bool held : {true, false}) {
    CensusHistory history;
    for (int time = 0; time < 7; ++time) {
      auto census = shop_census(time);
      census.types[0].bytes += (time * 2 % 3) * 2 * kMega;
      if (!held) census.holders.clear();
      history.add(Seconds(time), census);
    }
    const auto growing = history.judge().growing;
    EXPECT_EQ(growing.empty() ? 0 : growing.front().bytes, held ? 600'000 : 0);
  }
}

TEST(CensusHistory, ATypeGrowsByNoLessThanItsHolderGainsOfIt) {
  CensusHistory history;
  for (int time = 0; time < 7; ++time) {
    auto census = shop_census(time);
    census.types[0].bytes -= time * 50'000;  // garbage of the same type is collected meanwhile
    history.add(Seconds(time), census);
  }
  EXPECT_EQ(history.judge().growing.at(0).bytes, 600'000);
}

TEST(CensusHistory, OneCensusGivesSizesAndNoGrowth) {
  CensusHistory history;
  auto census = shop_census(0);
  census.types[0].name = "Or\x1b[2Jder";
  history.add(Seconds(0), census);
  const auto found = history.judge();
  EXPECT_THAT(found.growing, IsEmpty());
  EXPECT_EQ(found.summary.used_growth, std::nullopt);
  EXPECT_EQ(found.summary.largest_types.at(1).name, "Or\\x1b[2Jder");
}

TEST(WatchedHeaps, AHeapThatCannotBeReadGetsANoteAndSpoilsNoOther) {
  struct Shop : runtimes::HeapReader {
    Result<runtimes::Census> take_census(Memory&) override { return shop_census(0); }
  };
  using Opened = Result<std::unique_ptr<runtimes::HeapReader>>;
  const std::vector<runtimes::Runtime> rows{
      {.name = "Absent", .kind = runtimes::HeapKind::managed, .open_reader = [](Memory&) -> Opened { return nullptr; }},
      {.name = "Future",
       .kind = runtimes::HeapKind::managed,
       .open_reader = [](Memory&) -> Opened { return fail("its version is not known"); }},
      {.name = "Broken",
       .kind = runtimes::HeapKind::managed,
       .open_reader = [](Memory&) -> Opened { throw std::out_of_range("index"); }},
      {.name = "Shop", .kind = runtimes::HeapKind::native, .open_reader = [](Memory&) -> Opened {
         return std::make_unique<Shop>();
       }}};
  WatchedHeaps heaps(7, "app", std::make_unique<runtimes::FakeMemory>(), rows);
  for (int round = 0; round < 3; ++round) heaps.take_round({});
  const auto found = heaps.findings();
  EXPECT_THAT(found.notes, ElementsAre("The Future heap of app cannot be read, because its version is not known.",
                                       HasSubstr("its reader failed")));
  ASSERT_EQ(found.heaps.size(), 1);
  EXPECT_EQ(found.heaps[0].summary.censuses, 3);
}

TEST(WatchedHeaps, CensusesGoOnAsSoonAsASpellOfTornOnesEnds) {
  static bool is_collecting = false;
  struct Collected : runtimes::HeapReader {
    Result<runtimes::Census> take_census(Memory&) override {
      if (is_collecting) return fail("its collector is moving its objects");
      return shop_census(0);
    }
  };
  using Opened = Result<std::unique_ptr<runtimes::HeapReader>>;
  const std::vector<runtimes::Runtime> rows{
      {.name = "Shop", .kind = runtimes::HeapKind::managed, .open_reader = [](Memory&) -> Opened {
         return std::make_unique<Collected>();
       }}};
  WatchedHeaps heaps(7, "app", std::make_unique<runtimes::FakeMemory>(), rows);
  for (int round = 0; round < 50; ++round) {
    is_collecting = round >= 35 && round < 45;
    heaps.take_round({});
  }
  EXPECT_EQ(heaps.findings().heaps.at(0).summary.censuses, 40);
  EXPECT_THAT(heaps.findings().notes, IsEmpty());
}

TEST(WatchedHeaps, AHeapThatKeepsFailingKeepsItsNoteAndGivesNoOldCensusAsCurrent) {
  static bool fails = false;
  struct Failing : runtimes::HeapReader {
    Result<runtimes::Census> take_census(Memory&) override {
      if (fails) return fail("it takes too long to read");
      return shop_census(0);
    }
  };
  using Opened = Result<std::unique_ptr<runtimes::HeapReader>>;
  const std::vector<runtimes::Runtime> rows{
      {.name = "Shop", .kind = runtimes::HeapKind::managed, .open_reader = [](Memory&) -> Opened {
         return std::make_unique<Failing>();
       }}};
  WatchedHeaps heaps(7, "app", std::make_unique<runtimes::FakeMemory>(), rows);
  for (int round = 0; round < 40; ++round) {
    fails = round >= 10;
    heaps.take_round({});
    if (round < 16) continue;
    EXPECT_THAT(heaps.findings().heaps, IsEmpty()) << round;
    EXPECT_THAT(heaps.findings().notes, ElementsAre(HasSubstr("takes too long"))) << round;
  }
}

TEST(WatchedHeaps, AShortageOfDescriptorsIsToldAndLeavesNoTrace) {
  struct Shop : runtimes::HeapReader {
    Result<runtimes::Census> take_census(Memory&) override { return shop_census(0); }
  };
  using Opened = Result<std::unique_ptr<runtimes::HeapReader>>;
  const std::vector<runtimes::Runtime> rows{
      {.name = "Shop", .kind = runtimes::HeapKind::managed, .open_reader = [](Memory&) -> Opened {
         return std::make_unique<Shop>();
       }}};
  WatchedHeaps heaps(7, "app", live_memory(ProcessHandle::open("/proc", ::getpid()).value()), rows);
  {
    const memscout::testing::DescriptorShortage shortage;
    for (int round = 0; round < 40; ++round) heaps.take_round({});
  }
  EXPECT_THAT(heaps.findings().notes, ElementsAre(HasSubstr("short of descriptors")));
  heaps.take_round({});
  EXPECT_THAT(heaps.findings().notes, IsEmpty());
  EXPECT_EQ(heaps.findings().heaps.size(), 1);
}

/// Its entries at three censuses, 20 s apart.
HolderGain gain_of(std::array<std::uint64_t, 3> entries, const std::function<double(double)>& bytes_at) {
  HolderHistory history;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    history.add(20.0 * static_cast<double>(index),
                {.entries = entries.at(index), .bytes = bytes_at(static_cast<double>(entries.at(index)))});
  }
  return history.gain();
}

TEST(HolderHistory, ThreeCensusesShowWhatNewEntriesKeepAlive) {
  const auto even = [](double entries) { return entries * 1000; };
  EXPECT_EQ(gain_of({100, 150, 200}, even).per_second(), 2500);
  EXPECT_EQ(gain_of({100, 200, 200}, even).bytes, 0) << "it has filled";
  EXPECT_EQ(gain_of({100, 102, 104}, even).bytes, 0) << "any pool varies by that";
  EXPECT_EQ(gain_of({3, 4, 5}, [](double entries) { return entries * kMega; }).bytes, 2 * kMega);
  EXPECT_EQ(gain_of({10, 20, 30}, [](double entries) { return 500 * kMega + entries * 100; }).bytes, 2000)
      << "one old entry is huge";
}

TEST(CpuBudget, SavesUpForABurstAndKeepsHalfForWhatCannotWait) {
  CpuBudget budget(0.02);
  const auto wait_for = [&](double cost, bool can_wait) {
    return std::max(0.0, Seconds(budget.time_to_afford(Seconds(cost), can_wait) - Clock::now()).count());
  };
  EXPECT_EQ(wait_for(18, false), 0);
  budget.spend(Seconds(11));
  EXPECT_EQ(wait_for(3, false), 0);
  EXPECT_NEAR(wait_for(1, true), 150, 10);
  EXPECT_FALSE(budget.has_plenty());
}

}  // namespace
}  // namespace memscout::heaps
