#include "agent/host/cgroup/memory_stat.h"

#include <gtest/gtest.h>

#include "agent/base/files.h"

namespace memscout::host {
namespace {

TEST(MemoryStat, HeldLeavesOutLazilyFreedPagesAndDentriesButNotLockedOnes) {
  // Of 1000 anonymous bytes, 300 were given up and are on the file list, and 100 are locked. 50 are tmpfs.
  const auto stat = parse_memory_stat_v2(
      "anon 1000\nfile 550\nkernel 90\nkernel_stack 16\nsock 5\nshmem 50\nswapcached 20\ninactive_anon 250\n"
      "active_anon 400\ninactive_file 600\nactive_file 200\nunevictable 100\nslab_reclaimable 60\npgfault "
      "12\npgmajfault 2\n",
      70);
  EXPECT_EQ(stat.memory->anon, 700);
  EXPECT_EQ(stat.memory->shmem, 50);
  EXPECT_EQ(stat.memory->kernel, 35);
  EXPECT_EQ(stat.memory->swap, 50);
  EXPECT_EQ(stat.memory->cache, 860);
  EXPECT_EQ(stat.memory->held(), 835);
  EXPECT_EQ(stat.faults->minor, 10);
  EXPECT_EQ(stat.faults->major, 2);
}

TEST(MemoryStat, WithoutAKernelRowItsPartsAreSummed) {
  const auto stat = parse_memory_stat_v2(
      "active_anon 1\ninactive_anon 1\nkernel_stack 16\npercpu 4\nslab_unreclaimable 8\nslab_reclaimable 99\n",
      std::nullopt);
  EXPECT_EQ(stat.memory->kernel, 28);
  EXPECT_FALSE(stat.memory->swap);
  EXPECT_FALSE(stat.faults);
}

TEST(MemoryStat, Version1CountsChildrenAndCannotTellKernelMemory) {
  const auto stat = parse_memory_stat_v1(
      "active_anon 1\ntotal_active_anon 30\ntotal_inactive_anon 20\ntotal_shmem 10\ntotal_swap 7\ntotal_active_file "
      "5\n");
  EXPECT_EQ(stat.memory->anon, 40);
  EXPECT_EQ(stat.memory->held(), 57);
  EXPECT_FALSE(stat.memory->kernel);
}

TEST(MemoryStat, ACutFileIsNoReading) {
  EXPECT_FALSE(parse_memory_stat_v2("anon 10\nfile", std::nullopt).memory);
  EXPECT_FALSE(parse_memory_stat_v1("").memory);
}

TEST(MemoryStat, NodesAreInBytesOnVersion2AndPagesOnVersion1) {
  const auto two = parse_numa_stat_v2("anon N0=10 N8=20\nfile N0=1 N8=2\nanon_thp N0=99 N8=99\n");
  EXPECT_EQ(two.size(), 2);
  EXPECT_EQ(two.at(8).anon, 20);
  EXPECT_EQ(two.at(0).file, 1);
  const auto one = parse_numa_stat_v1("anon=1 N0=1\nhierarchical_anon=3 N0=3\nhierarchical_file=2 N0=2\n", 4096);
  EXPECT_EQ(one.at(0).anon, 3 * 4096);
}

TEST(MemoryStat, NoLimitIsAbsent) {
  EXPECT_FALSE(parse_limit("max\n"));
  EXPECT_FALSE(parse_limit("9223372036854771712\n"));
  EXPECT_EQ(parse_limit("4096\n"), 4096);
}

TEST(IdList, IsSortedAndRefusesNonsense) {
  EXPECT_EQ(*parse_id_list("8,0-2\n"), (std::vector{0, 1, 2, 8}));
  EXPECT_TRUE(parse_id_list("\n")->empty());
  for (const auto* text : {"3-1", "(null)", "0-99999999", "1,,2"}) EXPECT_FALSE(parse_id_list(text)) << text;
}

}  // namespace
}  // namespace memscout::host
