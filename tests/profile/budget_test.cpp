#include "agent/profile/budget.h"

#include <gmock/gmock.h>

#include "agent/profile/sessions.h"
#include "tests/profile/file_with.h"
#include "tests/profile/own_process.h"
#include "tests/support/declared_session.h"

namespace memscout::profile {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

/// Mappings of a file, with the heap and the C library behind them.
std::string map_of_many(int count, std::string_view access) {
  std::string text;
  for (int page = 1; page <= count; ++page) {
    text +=
        fmt::format("{:x}000-{:x}000 {} 00000000 08:01 9 /data/{}\n", page, page + 1, access, std::string(200, 'd'));
  }
  return text +
         "70000000-70001000 rw-p 00000000 00:00 0 [heap]\n80000000-80001000 r-xp 00000000 08:01 7 /lib/libc.so.6\n";
}

TEST(Budget, AHugeMapKeepsItsHeapAndCodeAndLeavesRoomForOthers) {
  Allowance allowance(4 * kMiB);
  const auto map = read_memory_map(file_with(map_of_many(20'000, "rw-p")), {}, allowance);
  EXPECT_LT(map.mappings.size() * 200, 2 * kMiB);
  EXPECT_EQ(find_mapping(map.mappings, 0x70000000)->kind, MappingKind::heap);
  EXPECT_EQ(find_mapping(map.mappings, 0x80000000)->path, "/lib/libc.so.6");
  EXPECT_TRUE(map.has_all_code);
  EXPECT_TRUE(Allowance(allowance).take(kMiB));

  allowance.give_back();
  EXPECT_FALSE(read_memory_map(file_with(map_of_many(20'000, "r-xp")), {}, allowance).has_all_code);
}

TEST(Budget, ASessionThatRanShortSaysSoAndGivesAllBack) {
  DeclaredTarget target;
  target.tree.write("proc/41/maps", map_of_many(60'000, "rw-p"));
  EXPECT_THAT(Session(target.suspect, target.bench, {}).report()->notes, Contains(HasSubstr("budget of memory")));
  EXPECT_TRUE(Allowance(target.bench.memory).take(kSessionsBudget));

  target.run("/usr/bin/cart", kMiB);
  EXPECT_THAT(Session(target.suspect, target.bench, {}).report()->notes, ::testing::IsEmpty());
}

TEST(Budget, TheLeastUrgentSessionEndsWhileMoreIsKeptThanWasPaidFor) {
  const DeclaredTarget target;
  auto urgent = target.suspect;
  urgent.resources = {Resource::processes};  // no source needs the kernel for these
  auto other = urgent;
  other.name = "other";
  Bytes in_use = kGiB;
  Sessions sessions({}, target.bench.environment, {}, BudgetWatch([&] { return in_use; }));
  auto now = Clock::now();
  const auto ended_within = [&](int seconds) {
    std::vector<std::string> ended;
    for (; seconds > 0; --seconds) {
      sessions.assign({urgent, other});
      const auto last = sessions.keep_to_budget(now += std::chrono::seconds(1));
      if (!last) continue;
      EXPECT_THAT(last->second.notes, Contains(HasSubstr("budget of 72 MiB is spent")));
      ended.push_back(last->first);
    }
    return ended;
  };
  EXPECT_THAT(ended_within(10), ::testing::IsEmpty());
  in_use += kProfilerBudget + 1;
  EXPECT_THAT(ended_within(3), ::testing::IsEmpty()) << "a census may borrow it";
  EXPECT_THAT(ended_within(1), ::testing::ElementsAre("other"));
  in_use = kGiB;
  EXPECT_THAT(ended_within(10), ::testing::IsEmpty());
  EXPECT_TRUE(sessions.report(urgent.name));
  EXPECT_FALSE(sessions.report("other"));
}

TEST(Budget, ATallyOfEndlessStacksKeepsTheLargestAndTheTotal) {
  const OwnProcess own;
  StackTally tally;
  tally.add(*own.process, {1}, {.old = kGiB});
  for (std::uint64_t address = 2; address < 10'002; ++address) tally.add(*own.process, Trace(64, address), {.old = 1});
  const auto set = tally.finish(Seconds(1), 0).value();
  EXPECT_EQ(set.held, kGiB + 10'000);
  EXPECT_EQ(set.stacks.front().held, kGiB);
  EXPECT_LT(set.stacks.size() * bytes_of(set.stacks.back()), 800 * kKiB);
}

}  // namespace
}  // namespace memscout::profile
