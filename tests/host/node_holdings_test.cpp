#include <gtest/gtest.h>

#include "agent/host/node/dying_cgroups.h"
#include "agent/host/node/kernel_memory.h"
#include "agent/host/node/mount_table.h"
#include "tests/support/file_tree.h"

namespace memscout::host::node_holdings_test {

using testing::FileTree;

TEST(KernelMemory, ItIsUnreclaimableSlabPerCpuAndVmallocWithoutStacks) {
  const FileTree proc{{"meminfo",
                       "MemTotal: 9000 kB\nMemAvailable: 5000 kB\nSReclaimable: 700 kB\nSUnreclaim: 100 kB\n"
                       "KernelStack: 16 kB\nVmallocUsed: 36 kB\nPercpu: 3 kB\n"}};
  const auto memory = read_kernel_memory({.procfs = proc.root()});
  ASSERT_TRUE(memory);
  EXPECT_EQ(memory->total(), 123 * kKiB);
  EXPECT_EQ(memory->room.left, 5000 * kKiB);
  proc.write("meminfo", "MemTotal: 9000 kB\nMemAvailable: 5000 kB\n");
  EXPECT_FALSE(read_kernel_memory({.procfs = proc.root()}));
}

TEST(DyingCgroups, EachCountsForTheNearestLiveCgroupAboveIt) {
  const auto stat = [](int dying) { return fmt::format("nr_descendants 3\nnr_dying_descendants {}\n", dying); };
  const FileTree tree{{"cgroup.stat", stat(107)},
                      {"system.slice/cgroup.stat", stat(105)},
                      {"system.slice/jobs/cgroup.stat", stat(100)},
                      {"system.slice/jobs/running/cgroup.stat", stat(0)},
                      {"user.slice/cgroup.stat", stat(2)}};
  const Hierarchy hierarchy{.memory = tree.root()};
  EXPECT_EQ(count_dying_cgroups({}, hierarchy).value(), 107);
  const auto under = [](const char* path) { return PileName{.kind = PileKind::cgroup, .path = path}; };
  EXPECT_EQ(dying_cgroups_by_parent(hierarchy).value(),
            (PileCounts{{under("/system.slice"), 5}, {under("/system.slice/jobs"), 100}, {under("/user.slice"), 2}}));
}

TEST(DyingCgroups, OnV1TheyAreThoseThatTheKernelKeepsAndNoFolderShows) {
  const FileTree tree{
      {"proc/cgroups", "#subsys_name\thierarchy\tnum_cgroups\tenabled\ncpu\t1\t9\t1\nmemory\t4\t53\t1\n"},
      {"memory/a/b/", ""}};
  const Hierarchy hierarchy{.memory = tree / "memory", .v1 = true};
  EXPECT_EQ(count_dying_cgroups({.procfs = tree / "proc"}, hierarchy).value(), 50);
  EXPECT_FALSE(dying_cgroups_by_parent(hierarchy));
}

TEST(MountTable, CopiesOfTheHostsMountsAreNotANamespacesOwnButItsBindsOfThemAre) {
  const auto of_host = parse_mountinfo(
      "20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
      "21 20 0:9 / /mnt/a rw shared:2 - tmpfs tmpfs rw\n");
  const auto of_service = parse_mountinfo(
      "40 39 8:1 / / rw shared:7 master:1 - ext4 /dev/sda1 rw\n"
      "41 40 0:9 / /mnt/a rw master:2 - tmpfs tmpfs rw\n"
      "42 40 8:1 /srv /jail rw master:1 - ext4 /dev/sda1 rw\n"
      "43 40 0:11 / /my\\040tmp rw - tmpfs tmpfs rw\n");
  EXPECT_EQ(piles_of(without_those_of(of_host.value(), of_service.value())),
            (PileCounts{{{.kind = PileKind::mount, .type = "ext4", .path = "/jail"}, 1},
                        {{.kind = PileKind::mount, .type = "tmpfs", .path = "/my\\040tmp"}, 1}}));
}

TEST(MountTable, ALineThatIsNoMountIsRefused) {
  EXPECT_EQ(parse_mountinfo("20 1 8:1 / / rw - ext4 sda rw\n21 20 0:9 /\n").error().message,
            "line 2 of mountinfo is not a mount");
}

}  // namespace memscout::host::node_holdings_test
