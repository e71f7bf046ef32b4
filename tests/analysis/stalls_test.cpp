// `throttled`, `thrashing` and `huge_page_bloat`.

#include <gtest/gtest.h>

#include "tests/analysis/judged_target.h"

namespace memscout::analysis {
namespace {

using namespace std::chrono_literals;

/// What the kernel counts in a second.
struct StrainLoad {
  std::optional<double> stall_ratio;
  std::uint64_t high_events = 0;
  std::uint64_t limit_events = 0;
  Bytes reclaimed = 0;
  std::optional<Bytes> refaulted = 0;
  std::uint64_t major_faults = 0;
};

std::string run_under(JudgedTarget& judged, const StrainLoad& load, Seconds duration = 2min) {
  auto& strain = judged.target.sample.strain;
  const double pass_seconds = 10 / judged.now.speedup;
  const auto add = [&](std::optional<std::uint64_t>& count, std::uint64_t per_second) {
    count = count.value_or(0) + static_cast<std::uint64_t>(static_cast<double>(per_second) * pass_seconds);
  };
  return judged.run(duration, [&] {
    if (load.stall_ratio) strain.stalled = strain.stalled.value_or(0s) + Seconds(*load.stall_ratio * pass_seconds);
    add(strain.high_events, load.high_events);
    add(strain.limit_events, load.limit_events);
    add(strain.reclaimed, load.reclaimed);
    if (load.refaulted) add(strain.refaulted, *load.refaulted);
    add(strain.major_faults, load.major_faults);
  });
}

void set_high(JudgedTarget& judged, Bytes high) {
  auto& sample = judged.target.sample;
  sample.rooms.push_back({Bound::high, minus_or_zero(high, sample.memory->anon), high});
}

TEST(Throttled, IsRaisedWhileItStallsAtMemoryHigh) {
  for (const double speedup : {1, 10}) {
    JudgedTarget cart;
    cart.now.speedup = speedup;
    set_high(cart, 96 * kMiB);
    ASSERT_EQ(run_under(cart, {.stall_ratio = 0.9, .high_events = 5, .reclaimed = kMiB, .refaulted = kMiB}),
              "throttled");
    EXPECT_NEAR(cart.figures<Throttled>().stall_ratio.value(), 0.9, 0.01);
    EXPECT_EQ(cart.figures<Throttled>().high, 96 * kMiB);
    EXPECT_EQ(run_under(cart, {.stall_ratio = 0}), "");
  }
}

TEST(Throttled, WithoutPressureFilesEventsTell) {
  JudgedTarget cart;
  set_high(cart, 96 * kMiB);
  EXPECT_EQ(run_under(cart, {}), "");
  ASSERT_EQ(run_under(cart, {.high_events = 2}), "throttled");
  EXPECT_FALSE(cart.figures<Throttled>().stall_ratio);
}

TEST(Throttled, AMomentsStallAndARestartAreNot) {
  JudgedTarget cart;
  set_high(cart, 96 * kMiB);
  run_under(cart, {.stall_ratio = 0}, 30s);
  EXPECT_EQ(run_under(cart, {.stall_ratio = 1, .high_events = 5}, 20s), "");
  for (int pass = 0; pass < 12; ++pass) EXPECT_EQ(run_under(cart, {.stall_ratio = 0}, 10s), "");
  ASSERT_EQ(run_under(cart, {.stall_ratio = 1}), "throttled");
  cart.target.sample.identity.id = 2;
  EXPECT_EQ(cart.run(20s), "");
}

TEST(Thrashing, IsRaisedAtItsOwnLimitAtMemoryHighAndAtItsPods) {
  const StrainLoad rereading{.stall_ratio = 0.12, .reclaimed = 8 * kMiB, .refaulted = 8 * kMiB};
  JudgedTarget own;
  auto load = rereading;
  load.limit_events = 100;
  ASSERT_EQ(run_under(own, load), "thrashing");
  EXPECT_EQ(own.figures<Thrashing>().limit, kGiB);
  EXPECT_EQ(own.figures<Thrashing>().refault_bytes_per_second, 8.0 * kMiB);
  EXPECT_EQ(run_under(own, {.stall_ratio = 0}, 30s), "thrashing") << "a lull is not its end";
  EXPECT_EQ(run_under(own, {.stall_ratio = 0}, 1min), "");

  JudgedTarget under_high;
  set_high(under_high, 200 * kMiB);
  load = rereading;
  load.high_events = 100;
  ASSERT_EQ(run_under(under_high, load), "thrashing");
  EXPECT_EQ(under_high.figures<Thrashing>().limit, 200 * kMiB);

  JudgedTarget in_pod;
  in_pod.target.sample.rooms.front().bound = Bound::pod;
  EXPECT_EQ(run_under(in_pod, rereading), "thrashing");
  in_pod.target.sample.rooms.back().left = 10 * kMiB;
  EXPECT_EQ(run_under(in_pod, rereading), "") << "the node is short, and no limit is to blame";
}

TEST(Thrashing, ReadingFilesOnceOrRereadingWithoutWaitingIsNot) {
  JudgedTarget backup;
  EXPECT_EQ(run_under(backup, {.stall_ratio = 0.2, .limit_events = 900, .reclaimed = 500 * kMiB, .refaulted = kMiB}),
            "");
  EXPECT_EQ(run_under(backup, {.stall_ratio = 0.01, .limit_events = 90, .reclaimed = kGiB, .refaulted = kGiB}), "");
}

TEST(Thrashing, WithoutPressureFilesItsCacheMustTurnOver) {
  JudgedTarget database;
  const StrainLoad rereading{.limit_events = 100, .reclaimed = 8 * kMiB, .refaulted = 8 * kMiB};
  database.target.sample.memory->cache = 900 * kMiB;
  EXPECT_EQ(run_under(database, rereading), "");
  database.target.sample.memory->cache = 20 * kMiB;
  EXPECT_EQ(run_under(database, rereading), "thrashing");

  JudgedTarget old_v1;
  EXPECT_EQ(run_under(old_v1, {.limit_events = 100, .refaulted = std::nullopt, .major_faults = 5}), "");
  EXPECT_EQ(run_under(old_v1, {.limit_events = 100, .refaulted = std::nullopt, .major_faults = 200}), "thrashing");
}

TEST(Thrashing, StandsWhileABusyMachineSlowsItsReading) {
  JudgedTarget cart;
  const auto rereading = [](Bytes rate) { return StrainLoad{.limit_events = 9, .reclaimed = rate, .refaulted = rate}; };
  EXPECT_EQ(run_under(cart, rereading(400 * kKiB)), "");
  ASSERT_EQ(run_under(cart, rereading(2 * kMiB)), "thrashing");
  EXPECT_EQ(run_under(cart, rereading(400 * kKiB), 1h), "thrashing");
  for (int lumps = 0; lumps < 10; ++lumps) {
    EXPECT_EQ(run_under(cart, {}, 40s), "thrashing");
    EXPECT_EQ(run_under(cart, rereading(kMiB), 20s), "thrashing");
  }
  EXPECT_EQ(run_under(cart, rereading(40 * kKiB)), "");
}

TEST(Thrashing, NamesTheAncestorsLimitThatIsNearestAndNoneWithoutReclaim) {
  JudgedTarget cart;
  cart.target.sample.rooms.front() = {Bound::pod, 50 * kMiB, 150 * kMiB};
  set_high(cart, kGiB);
  EXPECT_EQ(run_under(cart, {.stall_ratio = 0.3, .refaulted = 8 * kMiB}), "");
  ASSERT_EQ(run_under(cart, {.stall_ratio = 0.3, .reclaimed = 8 * kMiB, .refaulted = 8 * kMiB}), "thrashing");
  EXPECT_EQ(cart.figures<Thrashing>().limit, 150 * kMiB);
}

TEST(Stalls, ThatAreNoFindingStillForbidAnAllClear) {
  JudgedTarget cart;
  const auto doubt = [&] { return cart.target.blind_spots.empty() ? "" : cart.target.blind_spots.front().what; };
  EXPECT_EQ(run_under(cart, {.stall_ratio = 0.4, .reclaimed = kMiB, .refaulted = kMiB}), "");
  EXPECT_EQ(doubt(), "why it waits for memory 40% of the time");
  run_under(cart, {.stall_ratio = 0.2, .limit_events = 900, .reclaimed = 500 * kMiB});
  EXPECT_EQ(doubt(), "") << "it only reads a file once";
  set_high(cart, 96 * kMiB);
  EXPECT_EQ(run_under(cart, {.stall_ratio = 0.9, .high_events = 5}, 30s), "");
  EXPECT_EQ(doubt(), "whether its waits for memory will last");
  EXPECT_EQ(run_under(cart, {.stall_ratio = 0.9, .high_events = 5}), "throttled");
  EXPECT_EQ(doubt(), "");
}

TEST(Stalls, ThatTheKernelMayNotCountForbidAnAllClear) {
  JudgedTarget cart;
  const StrainLoad over_the_network{
      .stall_ratio = 0.01, .limit_events = 60, .reclaimed = 100 * kMiB, .refaulted = 100 * kMiB};
  EXPECT_EQ(run_under(cart, over_the_network), "");
  ASSERT_EQ(cart.target.blind_spots.size(), 1);
  EXPECT_EQ(cart.target.blind_spots.front().what,
            "how long it waits for the files that it keeps reading back at its limit");
  run_under(cart, {.stall_ratio = 0.01, .limit_events = 60, .reclaimed = 100 * kMiB});
  EXPECT_TRUE(cart.target.blind_spots.empty());
}

class HugePagesOf : public JudgedTarget {
 public:
  explicit HugePagesOf(bool v2) {
    target.sample.faults = PageFaults{};
    target.sample.huge_pages = HugePages{.made = v2 ? std::optional(HugePages::Made{}) : std::nullopt};
    run(10s);
  }

  /// khugepaged makes eight huge pages, of each of which the program had touched `touched`.
  void collapse(Bytes touched) {
    target.sample.memory->anon += 8 * (2 * kMiB - touched);
    huge().held += 16 * kMiB;
    if (huge().made) huge().made->by_collapse += 16 * kMiB;
  }

  void fault_in(Bytes bytes, Bytes page) {
    target.sample.memory->anon += bytes;
    target.sample.faults->minor += bytes / page;
    if (page == 4 * kKiB) return;
    huge().held += bytes;
    if (huge().made) huge().made->by_faults += bytes;
  }

  HugePages& huge() { return *target.sample.huge_pages; }
};

TEST(HugePageBloat, IsWhatKhugepagedAddsAndGoesWithTheHugePages) {
  for (const bool v2 : {true, false}) {
    HugePagesOf idle(v2);
    ASSERT_EQ(idle.run(90s, [&] { idle.collapse(4 * kKiB); }), "huge_page_bloat");
    EXPECT_EQ(idle.figures<HugePageBloat>().bloat, 72 * (2 * kMiB - 4 * kKiB));
    idle.restart_agent();
    EXPECT_EQ(idle.run(1h, [&] { idle.target.sample.faults->minor += 5000; }), "huge_page_bloat");
    idle.huge().held = 0;
    EXPECT_EQ(idle.run(10s), "");
  }
}

TEST(HugePageBloat, MemoryThatTheProgramTouchedIsNot) {
  for (const bool v2 : {true, false}) {
    HugePagesOf dense(v2);
    const auto fill_and_collapse = [&] {
      dense.fault_in(16 * kMiB, 4 * kKiB);
      dense.fault_in(16 * kMiB, 2 * kMiB);
      dense.collapse(2 * kMiB);
    };
    EXPECT_EQ(dense.run(3min, fill_and_collapse), "");
  }
}

TEST(HugePageBloat, GrowthWithoutFaultsNeedsACollapseWhichMayBeCountedLate) {
  HugePagesOf late(true);
  EXPECT_EQ(late.run(40s, [&] { late.target.sample.memory->anon += 16 * kMiB; }), "");
  late.huge().held = late.huge().made->by_collapse = 64 * kMiB;
  EXPECT_EQ(late.run(10s), "huge_page_bloat");
}

}  // namespace
}  // namespace memscout::analysis
