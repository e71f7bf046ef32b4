// Targets whose names are not in their cgroups' paths or the kubelet's links: sandboxes, and Docker's containers.

#include <gmock/gmock.h>

#include "agent/host/cgroup/target_reader.h"
#include "tests/support/declared_node.h"

namespace memscout::host {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using namespace memscout::testing;

class NamedTargets : public ::testing::Test {
 protected:
  /// "KIND NAME WORKLOAD" of each target, after another pass.
  std::vector<std::string> targets() {
    EXPECT_TRUE(catalogue_.refresh());
    std::vector<std::string> all;
    for (const auto& sample : reader_.read(catalogue_, Time{})) {
      all.push_back(fmt::format("{} {} {}", sample.identity.kind, sample.identity.name, sample.identity.workload));
    }
    return all;
  }

  void log_app() const { node_.log({"shop", "cart-x2k9p", "app"}, kPodUid, kAppId); }

  void record(const std::string& json) const { node_.write("docker/containers/" + kAppId + "/config.v2.json", json); }

  const std::string kDockerCgroup = "/system.slice/docker-" + kAppId + ".scope";
  const std::string kWholePod = "k8s_sandbox shop/cart-x2k9p/sandbox shop/cart/sandbox";
  const std::string kNomadTask = "nomad " + kPodUid + ".api nomad/api";
  DeclaredNode node_;
  Catalogue catalogue_ = Catalogue::open(node_.roots()).value();
  TargetReader reader_;
};

TEST_F(NamedTargets, AGvisorSandboxIsItsPodsTarget) {
  node_.run(kSandboxCgroup, 60 * kMiB);
  node_.set(kAppCgroup, "cgroup.procs", "");
  log_app();
  EXPECT_THAT(targets(), ElementsAre(kWholePod));
  EXPECT_THAT(targets(), ElementsAre(kWholePod));
}

TEST_F(NamedTargets, SoIsAKataSandbox) {
  node_.run(kPodCgroup + "/kata_" + kSandboxId, 300 * kMiB);
  log_app();
  EXPECT_THAT(targets(), ElementsAre(kWholePod));
}

TEST_F(NamedTargets, SoIsASandboxInThePodsOwnCgroup) {
  node_.run(kPodCgroup, 60 * kMiB);
  log_app();
  EXPECT_THAT(targets(), ElementsAre(kWholePod));
}

TEST_F(NamedTargets, ThePauseOfAPodThatWaitsForARestartIsNoTarget) {
  node_.run(kSandboxCgroup, 200 * kKiB);
  log_app();
  EXPECT_THAT(targets(), IsEmpty());
}

TEST_F(NamedTargets, AContainerWithoutALinkBesideOneThatRunsIsNoSandbox) {
  node_.run(kSandboxCgroup, 60 * kMiB);
  node_.run(kAppCgroup);
  log_app();
  EXPECT_THAT(targets(), ElementsAre("k8s_container shop/cart-x2k9p/app shop/cart/app"));
}

TEST_F(NamedTargets, AContainerThatWasTakenForASandboxGetsItsNameWithItsLink) {
  node_.run(kAppCgroup, 60 * kMiB);
  node_.write("log/pods/shop_cart-x2k9p_" + kPodUid + "/app/", "");
  EXPECT_THAT(targets(), ElementsAre(kWholePod));
  log_app();
  EXPECT_THAT(targets(), ElementsAre("k8s_container shop/cart-x2k9p/app shop/cart/app"));
}

TEST_F(NamedTargets, DockersRecordNamesAContainerAndItsWorkload) {
  const std::vector<std::pair<std::string, std::string>> rows{
      {R"("/web", "Config": {"Labels": null})", "container web web"},
      {R"("/w\u001beb")", R"(container w\x1beb w\x1beb)"},
      {R"("/shop-db-2", "Config": {"Labels": {"com.docker.compose.project": "shop", "com.docker.compose.service": "db"}})",
       "container shop-db-2 shop/db"},
      {R"("/db.1.q7", "Config": {"Labels": {"com.docker.swarm.service.name": "db"}})", "container db.1.q7 db"},
      {fmt::format(R"("/api-{0}", "Config": {{"Labels": {{"com.hashicorp.nomad.alloc_id": "{0}"}}}})", kPodUid),
       kNomadTask}};
  node_.run(kDockerCgroup);
  for (const auto& [fields, expected] : rows) {
    record("{\"Name\": " + fields + "}");
    catalogue_ = Catalogue::open(node_.roots()).value();
    EXPECT_THAT(targets(), ElementsAre(expected));
  }
}

TEST_F(NamedTargets, WithoutASoundRecordAContainerGoesByItsPath) {
  node_.run(kDockerCgroup);
  for (const auto* damaged : {"", "{\"Name\": \"/we", "[1]", R"({"Name": 7, "Config": "x"})"}) {
    record(damaged);
    catalogue_ = Catalogue::open(node_.roots()).value();
    EXPECT_THAT(targets(), ElementsAre(fmt::format("container {0} {0}", kDockerCgroup)));
  }
}

TEST_F(NamedTargets, ANomadTaskIsKnownByItsMountsOnceTheyAreMade) {
  node_.set(kDockerCgroup, "cgroup.procs", "");
  for (int pass = 0; pass < 5; ++pass) EXPECT_THAT(targets(), IsEmpty());
  node_.run(kDockerCgroup, kMiB, 7);
  const std::string others =
      "1 0 0:5 / / rw - overlay overlay rw\n2 1 8:1 /srv/not/nomad/local /local rw - ext4 sda rw\n";
  node_.write("proc/7/mountinfo", others);
  for (int pass = 0; pass < 10; ++pass) {
    EXPECT_THAT(targets(), ElementsAre(fmt::format("container {0} {0}", kDockerCgroup)));
  }
  node_.write("proc/7/mountinfo",
              others + "3 1 8:1 /opt/nomad/alloc/" + kPodUid + "/api/local /local rw - ext4 sda rw\n");
  EXPECT_THAT(targets(), ElementsAre(kNomadTask));
}

TEST_F(NamedTargets, AContainerThatWasKilledBeforeAnyPassIsStillNamed) {
  record(R"({"Name": "/web"})");
  EXPECT_EQ(catalogue_.identify(kDockerCgroup, 99).name, "web");
}

}  // namespace
}  // namespace memscout::host
