#include "agent/host/cgroup/cgroup_path.h"

#include <gtest/gtest.h>

#include "agent/host/cgroup/identity.h"
#include "tests/support/declared_node.h"

namespace memscout::host {
namespace {

using testing::kAppCgroup;
using testing::kAppId;
using testing::kPodUid;
using testing::kSandboxId;

TEST(CgroupPath, FindsAPodsContainerUnderEveryRuntimeAndDriver) {
  const std::string slice = "kubepods-burstable-pod0a1b2c3d_1111_2222_3333_444455556666.slice";
  const auto cgroupfs = "/kubepods/burstable/pod" + kPodUid;
  const std::vector<std::string> paths{cgroupfs + "/" + kAppId,
                                       "/../../burstable/pod" + kPodUid + "/" + kAppId,
                                       cgroupfs + "/crio-" + kAppId,
                                       kAppCgroup,
                                       "/kubepods.slice/" + slice + "/docker-" + kAppId + ".scope",
                                       "/system.slice/containerd.service/" + slice + ":cri-containerd:" + kAppId,
                                       "/docker/" + kSandboxId + cgroupfs + "/" + kAppId};
  for (const auto& path : paths) {
    for (const auto* child : {"", "/", "/container", "/system.slice/inner.service"}) {
      SCOPED_TRACE(path + child);
      const auto shape = classify_cgroup(path + child);
      EXPECT_EQ(shape.kind, CgroupKind::k8s_container);
      EXPECT_EQ(shape.qos, "burstable");
      EXPECT_EQ(shape.pod_uid, kPodUid);
      EXPECT_EQ(shape.container_id, kAppId);
      EXPECT_EQ(shape.unit, "");
      EXPECT_EQ(shape.owner_length, path.size());
    }
  }
}

TEST(CgroupPath, AGuaranteedStaticPodHasNoQosLevelAndNoDashes) {
  const auto shape = classify_cgroup("/kubepods/pod" + std::string(32, 'c'));
  EXPECT_EQ(shape.kind, CgroupKind::k8s_pod);
  EXPECT_EQ(shape.qos, "guaranteed");
  EXPECT_EQ(shape.pod_uid, std::string(32, 'c'));
}

TEST(CgroupPath, APodsOwnContainersCountTowardsIt) {
  EXPECT_EQ(classify_cgroup(kAppCgroup + "/docker/" + kSandboxId).owner_length, kAppCgroup.size());
}

TEST(CgroupPath, TellsTheOtherKindsApart) {
  const std::vector<std::tuple<std::string, CgroupKind, std::string>> rows{
      {"/docker/" + kAppId, CgroupKind::container, ""},
      {"/machine.slice/libpod-" + kAppId + ".scope/container", CgroupKind::container, ""},
      {"/system.slice/shop.service/libpod-payload-" + kAppId, CgroupKind::container, "shop.service"},
      {"/machine.slice/libpod-conmon-" + kAppId + ".scope", CgroupKind::conmon, ""},
      {"/system.slice/run-" + kAppId + ".mount", CgroupKind::mount, ""},
      {"/system.slice/kubelet.service/helper", CgroupKind::systemd, "kubelet.service"},
      {"/user.slice/user@7.service/app.slice/editor.scope", CgroupKind::systemd, "editor.scope"},
      {"/nomad.slice/share.slice/" + kPodUid + ".api.scope", CgroupKind::nomad, kPodUid + ".api"},
      {"/lxc.payload.mail/system.slice/cron.service", CgroupKind::lxc, "mail"},
      {"/podruntime/etcd", CgroupKind::talos, "etcd"},
      {"/kubepods/besteffort", CgroupKind::plain, ""},
      {"/tripod/podium", CgroupKind::plain, ""},
      {"", CgroupKind::plain, ""},
  };
  for (const auto& [path, kind, unit] : rows) {
    EXPECT_EQ(classify_cgroup(path).kind, kind) << path;
    EXPECT_EQ(classify_cgroup(path).unit, unit) << path;
  }
}

TEST(TargetNames, OutsideKubernetes) {
  const auto names = [](const std::string& path) {
    const auto identity = make_identity(path, 2, classify_cgroup(path), std::nullopt);
    return identity.name + " " + identity.workload;
  };
  EXPECT_EQ(names("/system.slice/cron.service"), "cron.service cron.service");
  EXPECT_EQ(names("/user@7.service/dbus.service"), "/user@7.service/dbus.service /user@7.service/dbus.service");
  EXPECT_EQ(names("/nomad/" + kPodUid + ".api"), kPodUid + ".api nomad/api");
  EXPECT_EQ(names("/a\x1b\xff"), R"(/a\x1b\xff /a\x1b\xff)");
}

TEST(TargetNames, AStaticPodKeepsAllOfItsNodesName) {
  const auto workload = [](const std::string& uid) {
    const auto path = "/kubepods/pod" + uid + "/" + kAppId;
    return make_identity(path, 2, classify_cgroup(path), PodContainer{"sys", "etcd-ip-10-0-1-23", "etcd"}).workload;
  };
  EXPECT_EQ(workload(std::string(32, 'c')), "sys/etcd-ip-10-0-1-23/etcd");
  EXPECT_EQ(workload(kPodUid), "sys/etcd-ip-10-0-1/etcd");
}

}  // namespace
}  // namespace memscout::host
