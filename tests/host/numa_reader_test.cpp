#include "agent/host/node/numa_reader.h"

#include <gmock/gmock.h>

#include "tests/support/file_tree.h"

namespace memscout::host {
namespace {

class NumaReading : public ::testing::Test {
 protected:
  void declare_node(int id, const std::string& cpus, Bytes total_kib, const std::string& distances) {
    std::string meminfo;
    for (const auto& [row, kib] : {std::pair{"MemTotal", total_kib},
                                   {"MemFree", total_kib / 2},
                                   {"Active(file)", total_kib / 8},
                                   {"Inactive(file)", total_kib / 16},
                                   {"Shmem", total_kib / 32},
                                   {"SReclaimable", total_kib / 16}}) {
      meminfo += fmt::format("Node {} {}: {:>12} kB\n", id, row, kib);
    }
    write_node_file(id, "meminfo", meminfo + fmt::format("Node {} HugePages_Total:     0\n", id));
    write_node_file(id, "cpulist", cpus + "\n");
    write_node_file(id, "distance", distances + "\n");
  }
  void write_node_file(int id, const std::string& name, const std::string& text) {
    tree.write(fmt::format("sys/devices/system/node/node{}/{}", id, name), text);
  }

  testing::FileTree tree{{"sys/devices/system/node/online", "0\n"}};
  NumaReader reader{{.procfs = tree / "proc", .sysfs = tree / "sys", .kubelet = tree / "kubelet"}};
};

TEST_F(NumaReading, SparseNodesWithoutCpusOrMemory) {
  declare_node(0, "0-1,4", 3 << 20, "10 12 80");
  declare_node(8, "2-3", 0, "12 10 80");
  declare_node(252, "", 1 << 20, "80 80 10");
  tree.write("proc/sys/vm/min_free_kbytes", "4096\n");
  for (const auto* pool : {"64", "2048", "1048576"}) {
    write_node_file(0, fmt::format("hugepages/hugepages-{}kB/nr_hugepages", pool), pool[0] == '2' ? "128\n" : "0\n");
    write_node_file(0, fmt::format("hugepages/hugepages-{}kB/free_hugepages", pool), pool[0] == '2' ? "28\n" : "0\n");
  }

  const auto nodes = reader.read().nodes;
  ASSERT_EQ(nodes.size(), 3);
  const auto& first = nodes.at(0);
  EXPECT_EQ(first.cpus, (std::vector{0, 1, 4}));
  EXPECT_EQ(first.distances, (std::map<int, int>{{0, 10}, {8, 12}, {252, 80}}));
  EXPECT_EQ(first.total, 3 * kGiB);
  EXPECT_EQ(first.reclaimable, 768 * kMiB);
  EXPECT_EQ(first.used(), 512 * kMiB);
  EXPECT_EQ(first.kernel_reserve, 3 * kMiB);
  EXPECT_EQ(first.huge_pages.at("hugepages-2Mi").free, 56 * kMiB);
  EXPECT_TRUE(first.huge_pages.contains("hugepages-64Ki") && first.huge_pages.contains("hugepages-1Gi"));
  EXPECT_EQ(nodes.at(8).total, 0);
  EXPECT_TRUE(nodes.at(252).cpus.empty());
}

TEST_F(NumaReading, SixteenNodesWith512Cpus) {
  for (int id = 0; id < 16; ++id) {
    std::string distances;
    for (int to = 0; to < 16; ++to) distances += fmt::format("{}{}", to > 0 ? " " : "", to == id ? 10 : 20 + to);
    declare_node(id, fmt::format("{}-{},{}-{}", 16 * id, 16 * id + 15, 256 + 16 * id, 271 + 16 * id), 1 << 28,
                 distances);
  }
  const auto nodes = reader.read().nodes;
  ASSERT_EQ(nodes.size(), 16);
  EXPECT_EQ(nodes.at(15).cpus.size(), 32);
  EXPECT_EQ(nodes.at(15).cpus.back(), 511);
  EXPECT_EQ(nodes.at(10).distances.at(2), 22) << "node10 comes after node2";
  EXPECT_EQ(nodes.at(10).distances.at(10), 10);
}

TEST_F(NumaReading, AKernelWithoutNumaIsNoError) {
  tree.remove("sys/devices");
  const auto sample = reader.read();
  EXPECT_TRUE(sample.nodes.empty());
  EXPECT_EQ(sample.error, "");
}

TEST_F(NumaReading, AnUnreadableNodeLeavesNoPartialMachine) {
  declare_node(0, "0", 1024, "10 20");
  declare_node(1, "1", 1024, "20 10");
  write_node_file(1, "meminfo", "");
  const auto sample = reader.read();
  EXPECT_TRUE(sample.nodes.empty());
  EXPECT_THAT(sample.error, ::testing::HasSubstr("node1/meminfo"));
}

TEST_F(NumaReading, FollowsACheckpointThroughItsStates) {
  const auto file = [&] { return reader.read().memory_checkpoint; };
  const auto replace = [&](const std::string& text) {
    tree.write("kubelet/new", text);
    std::filesystem::rename(tree / "kubelet/new", tree / "kubelet/memory_manager_state");
  };
  EXPECT_EQ(file().state, CheckpointState::not_visible);
  tree.write("kubelet/", "");
  EXPECT_EQ(file().state, CheckpointState::missing);

  replace(R"({"policyName":"None","machineState":{}})");
  const auto first = file().content;
  ASSERT_TRUE(first);
  EXPECT_EQ(file().content, first) << "an unchanged file is not parsed again";

  replace(R"({"policyName":"Sta)");
  EXPECT_EQ(file().state, CheckpointState::malformed);
  EXPECT_THAT(file().error, ::testing::HasSubstr("memory_manager_state is not a valid kubelet checkpoint: it is cut"));
  replace(R"({"policyName":"Static","machineState":{}})");
  EXPECT_EQ(file().content->policy, "Static");

  tree.remove("kubelet/memory_manager_state");
  EXPECT_FALSE(file().content);
  tree.write("kubelet/memory_manager_state/", "");
  EXPECT_EQ(file().state, CheckpointState::unreadable);
}

}  // namespace
}  // namespace memscout::host
