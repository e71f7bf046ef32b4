#include <gmock/gmock.h>

#include <numeric>
#include <sstream>

#include "agent/output/json/model_json.h"
#include "agent/output/metrics/numa_metrics.h"
#include "agent/output/terminal/numa_view.h"
#include "tests/support/explained.h"
#include "tests/support/numa_machines.h"

namespace memscout::output {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class NumaOutput : public ::testing::Test {
 protected:
  NumaOutput() {
    machine.sample.nodes[1].huge_pages["hugepages-2Mi"] = {2 * kGiB, kGiB};
    machine.sample.memory_checkpoint =
        testing::checkpoint_file(testing::RunningKubelet(machine.sample.nodes).add("uid", {0}, kGiB).checkpoint);
  }

  [[nodiscard]] std::string scrape() const {
    const TargetIdentity identity{.name = "db"};
    Families families;
    add_numa_metrics(families, machine);
    add_numa_metrics(families, identity, machine.targets.at(0), MetricsLevel::full);
    return families.finish_scrape();
  }
  [[nodiscard]] std::string view(bool all_targets = false) const {
    auto text = numa_view(machine, all_targets, 100);
    EXPECT_EQ(numa_view(read_json<MachineNuma>(write_json(machine)).value(), all_targets, 100), text);
    return text;
  }
  TargetNuma& target() { return machine.targets.at(0); }

  MachineNuma machine{.sample = testing::numa_machine({0, 1}),
                      .skew = Skew{.ratio = 0.125},
                      .restart = RestartPrediction{},
                      .targets = {{.name = "db",
                                   .memory = {{0, {.anon = 32 * kMiB, .file = kGiB}}, {1, {.anon = 96 * kMiB}}},
                                   .cpu_share = {{0, 1}},
                                   .remote_ratio = 0.75,
                                   .file_remote_ratio = 0}}};
};

TEST_F(NumaOutput, MetricsOfAHealthyMachine) {
  EXPECT_THAT(scrape(),
              AllOf(HasSubstr("memscout_numa_imbalanced{target=\"db\"} 0\n"),
                    HasSubstr("memscout_numa_remote_ratio{target=\"db\"} 0.75\n"),
                    HasSubstr("memscout_numa_node_memory_bytes{numa_node=\"1\",type=\"used\"} 6442450944\n"),
                    HasSubstr("memscout_kubelet_free_bytes{numa_node=\"0\",resource=\"memory\"} 16106127360\n"),
                    HasSubstr("memscout_kubelet_restart_blocked{kubelet=\"since_1_32\"} 0\n"),
                    HasSubstr("memscout_numa_skewed 0\n"), Not(HasSubstr("finding_info"))));
}

TEST_F(NumaOutput, OnlyRemoteMakesATargetImbalanced) {
  target().migration_storm = MigrationRates{};
  EXPECT_THAT(scrape(), AllOf(HasSubstr("memscout_numa_imbalanced{target=\"db\"} 0\n"),
                              HasSubstr("reason=\"migration_storm\",pinned=\"false\"} 1\n")));
  target().remote = RemoteMemory{};
  EXPECT_THAT(scrape(), HasSubstr("memscout_numa_imbalanced{target=\"db\"} 1\n"));
}

TEST_F(NumaOutput, ARestartThatMayFailIsBlockedAndAnUnknownOneIsAbsent) {
  machine.restart->since_1_32 = RestartOutcome::may_fail;
  EXPECT_THAT(scrape(), AllOf(HasSubstr("memscout_kubelet_restart_blocked{kubelet=\"since_1_32\"} 1\n"),
                              HasSubstr("{kubelet=\"since_1_32\",outcome=\"may_fail\"} 1\n")));
  machine.restart.reset();
  machine.sample.memory_checkpoint = {"state", CheckpointState::malformed, nullptr, "state is cut"};
  EXPECT_THAT(scrape(), AllOf(Not(HasSubstr("restart_blocked")), HasSubstr("{checkpoint=\"memory_manager\"} 0\n")));
  EXPECT_THAT(view(), HasSubstr("not judged. state is cut"));
}

TEST_F(NumaOutput, EachFindingHasItsEvidenceAndARemedy) {
  target().pinned = true;
  target().remote = RemoteMemory{.apart = {0.75, 21, 0.75},
                                 .memory_nodes = {1},
                                 .cpu_nodes = {0},
                                 .cause = RemoteCause::left_behind,
                                 .pids = {412}};
  target().outside_promise = BrokenPromise{.promised_nodes = {0},
                                           .allowed_nodes = {{0, 1}},
                                           .outside_bytes = 96 * kMiB,
                                           .promised_cpus = {2, 3, 8},
                                           .allowed_cpus = {{0, 1, 2, 3}}};
  target().node_pressure = NodePressure{{1}, {Bound::numa_node, 200 * kMiB, 16 * kGiB}, 8 * kGiB};
  target().migration_storm = MigrationRates{40.0 * kMiB, 2};
  target().node_thrashing = NodeThrashing{{1}, true, 50.0 * kMiB, 0.25, 8 * kGiB, NodeFiller{"backup", 0, 9 * kGiB}};
  target().far_device = FarDevices{{{"0000:81:00.0", "GPU", 1}}, {0}, 21};
  target().caused_kill = CausedKill{"cache", report_of().time, {1}};
  const TargetReport whole{.sample = {.identity = {.name = "db"}}, .numa = target()};
  EXPECT_THAT(explained(whole), HasSubstr("db has a NUMA finding, remote: 75% of its"));
  const auto brief = texts_of(explain({whole, report_of()}).in_brief());
  for (const auto* words :
       {"96 MiB is on node 1, while they run on node 0", "at a distance of 21",
        "node 0, but its cpuset.mems is 0-1 and 96 MiB", "CPUs 2-3,8, but",
        "node 1, where 200 MiB of 16 GiB is left, while other nodes have 8.0 GiB",
        "40 MiB of pages and 2.0 tasks a second", "backup takes the most there, with 9.0 GiB of page cache",
        "the GPU 0000:81:00.0 on node 1", "It got cache OOM-killed"}) {
    EXPECT_THAT(brief.front(), HasSubstr(words));
  }
  EXPECT_THAT(brief.back(), AllOf(HasSubstr("`migratepages 412 1 0`"), HasSubstr("numa_balancing=0"),
                                  HasSubstr("zone_reclaim_mode=0")));
  EXPECT_THAT(view(), HasSubstr("remote,outside_promise,node_pressure,migration_storm"));
}

TEST_F(NumaOutput, NoRestartIsAdvisedWhereItWouldNotHelp) {
  for (const auto cause : {RemoteCause::home_full, RemoteCause::home_cached}) {
    target().remote = RemoteMemory{.memory_nodes = {1}, .cpu_nodes = {0}, .cause = cause, .pids = {412}};
    EXPECT_THAT(explained({.numa = target()}),
                AllOf(HasSubstr("A restart alone changes nothing"), Not(HasSubstr("migratepages"))));
  }
}

TEST_F(NumaOutput, AMachineWhoseGpusShowAsNodesStaysShort) {
  for (int id = 2; id < 34; ++id) machine.sample.nodes[id].total = id % 8 == 2 ? 180 * kGiB : 0;
  const auto text = view();
  EXPECT_THAT(text, AllOf(HasSubstr("Without CPUs or memory: nodes 3-9,11-17,19-25,27-33"),
                          ContainsRegex("OWN ON NODE 1 +RUNS ON")));
  EXPECT_LT(std::ranges::count(text, '\n'), 25);
}

TEST_F(NumaOutput, TheViewSetsTheKubeletsBeliefBesideWhatIsFree) {
  machine.skew = Skew{0.6, true, 1, 0, {{"db", 64 * kMiB}}};
  machine.local_oom_kills = {{.target = {.name = "db"}, .numa_nodes = {1}, .caused_by = "batch"}};
  EXPECT_THAT(view(), AllOf(ContainsRegex("16 GiB +8.0 GiB +2.0 GiB +6.0 GiB +15 GiB\n"),
                            ContainsRegex("hugepages-2Mi +2.0 GiB +1.0 GiB +2.0 GiB +the kubelet may promise"),
                            HasSubstr("node 1 is 60 points fuller than node 0. Most responsible: db (64 MiB)"),
                            ContainsRegex("db +██······  32 MiB +██████··  96 MiB +0 +75%"),
                            HasSubstr("because node 1 ran out, when batch asked for more")));
}

TEST_F(NumaOutput, SixteenNodesFitATerminalAndFindingsComeFirst) {
  std::vector<int> ids(16);
  std::iota(ids.begin(), ids.end(), 0);
  machine.sample = testing::numa_machine(ids, 4, 32);
  machine.targets.resize(40, target());
  machine.targets.push_back({.name = "small", .memory = {{15, {.anon = kMiB}}}, .migration_storm = MigrationRates{}});
  EXPECT_THAT(view(), AllOf(ContainsRegex("FINDINGS\nsmall +(· +){15}█ +1.0 MiB"), HasSubstr("and 25 smaller")));
  EXPECT_THAT(view(true), Not(HasSubstr("smaller")));
  std::istringstream lines(view());
  for (std::string line; std::getline(lines, line);) {
    EXPECT_LE(std::ranges::count_if(line, [](char byte) { return (byte & 0xc0) != 0x80; }), 120) << line;
  }
}

TEST_F(NumaOutput, NamesFromACheckpointStayText) {
  machine.restart = {.before_1_32 = RestartOutcome::fails, .involved = {{"\x1b[2J", "\xff", "", {{0}, "a\nb", 1}}}};
  EXPECT_THAT(view(), ContainsRegex(R"(\\x1b\[2J +\\xff +0 +a\\x0ab)"));
}

}  // namespace
}  // namespace memscout::output
