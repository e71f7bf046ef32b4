#include "agent/cli/numa_command.h"

#include <gmock/gmock.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "agent/base/files.h"
#include "tests/support/file_tree.h"

namespace memscout::cli {
namespace {

using ::testing::HasSubstr;

class NumaCommand : public ::testing::Test {
 protected:
  ExitCode numa(const std::string& arguments) {
    CLI::App app;
    const auto command = add_numa_command(app);
    app.parse("numa " + arguments);
    ::testing::internal::CaptureStdout();
    ::testing::internal::CaptureStderr();
    const auto code = command.run();
    errors = ::testing::internal::GetCapturedStderr();
    printed = ::testing::internal::GetCapturedStdout();
    return code;
  }
  ExitCode offline(const std::filesystem::path& file, const std::string& more = "") {
    return numa("--offline --checkpoint " + file.string() + " " + more);
  }
  ExitCode on_declared_machine() {
    return numa(
        fmt::format("-o json --path.sysfs {0}/sys --path.procfs {0}/proc --path.cgroup {0}/cgroup "
                    "--path.kubelet {0}/kubelet --path.logs {0}/log",
                    tree.root().string()));
  }
  [[nodiscard]] std::string restart() const {
    const auto outcomes = nlohmann::json::parse(printed).at("restart");
    return outcomes.at("before_1_32").get<std::string>() + " " + outcomes.at("since_1_32").get<std::string>();
  }

  /// The lab's guest, where the checkpoint was written.
  void declare_machine_of(const std::string& checkpoint) {
    tree.write("kubelet/memory_manager_state", checkpoint);
    const auto nodes = nlohmann::json::parse(checkpoint).at("machineState");
    for (const auto& [id, node] : nodes.items()) {
      const auto folder = "sys/devices/system/node/node" + id;
      const auto kib = node.at("memoryMap").at("memory").at("total").get<Bytes>() / kKiB;
      tree.write(folder + "/meminfo", fmt::format("Node {0} MemTotal: {1} kB\nNode {0} MemFree: {1} kB\n", id, kib));
      tree.write(folder + "/cpulist", id);
      for (const auto* pool : {"/hugepages/hugepages-2048kB/", "/hugepages/hugepages-1048576kB/"}) {
        for (const auto* file : {"nr_hugepages", "free_hugepages"}) tree.write(folder + pool + file, "0\n");
      }
    }
  }

  /// Written by kubelet 1.25.3 in the lab.
  const std::filesystem::path checkpoints = MEMSCOUT_TESTS_DIR "/cli/checkpoints";
  testing::FileTree tree;
  std::string printed;
  std::string errors;
};

TEST_F(NumaCommand, JudgesAFileFromAnotherMachine) {
  ASSERT_EQ(offline(checkpoints / "overlapping.json", "-o json"), ExitCode::done);
  EXPECT_EQ(restart(), "may_fail may_fail");
  ASSERT_EQ(offline(checkpoints / "uneven_release.json", "-o json"), ExitCode::done);
  EXPECT_EQ(restart(), "fails ok");
}

TEST_F(NumaCommand, ShowsTheNumbersThePodsAndTheWayOut) {
  ASSERT_EQ(offline(checkpoints / "uneven_release.json"), ExitCode::done);
  EXPECT_THAT(printed, ::testing::ContainsRegex("0 +memory +free +157286400 +0 +\\+150 MiB"));
  EXPECT_THAT(printed, ::testing::ContainsRegex("[0-9a-f]{32} +large +0-1 +memory +3.4 GiB"));
  EXPECT_THAT(printed, HasSubstr("drain the node"));
}

TEST_F(NumaCommand, ComparesTheFileWithTheMachine) {
  declare_machine_of(read_file(checkpoints / "uneven_release.json").value());
  ASSERT_EQ(on_declared_machine(), ExitCode::done);
  EXPECT_EQ(restart(), "fails ok");
  tree.write("sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages", "8\n");
  ASSERT_EQ(on_declared_machine(), ExitCode::done);
  EXPECT_EQ(restart(), "fails fails");
}

TEST_F(NumaCommand, AMissingFileOrTheNonePolicyIsNoError) {
  EXPECT_EQ(offline(tree / "state"), ExitCode::done);
  EXPECT_THAT(printed, HasSubstr("state does not exist"));
  tree.write("state", R"({"policyName":"None","machineState":{},"checksum":1})");
  EXPECT_EQ(offline(tree / "state", "-o json"), ExitCode::done);
  EXPECT_EQ(restart(), "ok ok");
  EXPECT_EQ(on_declared_machine(), ExitCode::done);
  EXPECT_TRUE(nlohmann::json::parse(printed).at("restart").is_null()) << "no kubelet folder, so nothing is known";
}

TEST_F(NumaCommand, ACutFileIsBadInput) {
  tree.write("kubelet/memory_manager_state", R"({"policyName":"Sta)");
  EXPECT_EQ(offline(tree / "kubelet/memory_manager_state"), ExitCode::bad_input);
  EXPECT_THAT(errors, HasSubstr("memory_manager_state is not a valid kubelet checkpoint: it is cut short"));
  EXPECT_EQ(printed, "");
  EXPECT_EQ(on_declared_machine(), ExitCode::bad_input);
  EXPECT_THAT(errors, HasSubstr("it is cut short"));
}

TEST_F(NumaCommand, ShowsACpuManagerCheckpoint) {
  tree.write("state", R"({"policyName":"static","defaultCpuSet":"0-1","entries":{"uid":{"app":"2,3"}}})");
  EXPECT_EQ(offline(tree / "state"), ExitCode::done);
  EXPECT_THAT(printed, ::testing::ContainsRegex("uid +app +2-3"));
}

}  // namespace
}  // namespace memscout::cli
