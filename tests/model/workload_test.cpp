#include "memscout/workload.h"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

namespace memscout {
namespace {

void expect_base_names(const std::vector<std::pair<std::string, std::string>>& rows) {
  for (const auto& [pod, base] : rows) EXPECT_EQ(pod_base_name(pod), base) << pod;
}

TEST(WorkloadNames, DropWhatKubernetesGenerates) {
  expect_base_names({{"cart-7d9f6c5b84-x2k9p", "cart"},
                     {"node-agent-x2k9p", "node-agent"},
                     {"db-12", "db"},
                     {"backup-29311440-b7wqz", "backup"},
                     {"train-3-x2k9p", "train"},
                     {"etl-29123456-0-x2k9p", "etl"},
                     {"etl-29123516-4096-b7wqz", "etl"},
                     {"etl-2-29123456-x2k9p", "etl-2"}});
}

TEST(WorkloadNames, DropKnativeRevisionsAndSparkRuns) {
  expect_base_names({{"hello-00001-deployment-7d9f6c5b84-x2k9p", "hello"},
                     {"hello-00142-deployment-5c8d7f9b6-b7wqz", "hello"},
                     {"hello-b7wqz-deployment-5c8d7f9b6-b7wqz", "hello"},
                     {"pi-a1b2c3d4e5f60718-exec-1", "pi-exec"},
                     {"pi-0f1e2d3c4b5a6978-exec-1024", "pi-exec"},
                     {"pi-1589312345678-exec-7", "pi-exec"},
                     {"pi-a1b2c3d4e5f60718-driver", "pi-driver"}});
}

TEST(WorkloadNames, KeepWhatPeopleChose) {
  expect_base_names({{"redis-6379-x2k9p", "redis-6379"},
                     {"redis-6380-x2k9p", "redis-6380"},
                     {"sentinel-26379-x2k9p", "sentinel-26379"},
                     {"redis-6379-7d9f6c5b84-x2k9p", "redis-6379"},
                     {"redis-6379-0", "redis-6379"},
                     {"redis-6379", "redis-6379"},
                     {"redis-cache", "redis-cache"},
                     {"nginx-deployment-7d9f6c5b84-x2k9p", "nginx-deployment"},
                     {"sentinel-26380-deployment-7d9f6c5b84-x2k9p", "sentinel-26380-deployment"},
                     {"csi-driver", "csi-driver"},
                     {"x2k9p", "x2k9p"},
                     {"7-x2k9p", "7"},
                     {"", ""}});
}

TEST(WorkloadNames, HoldWhereALongNameWasCut) {
  const auto cut = [](const std::string& rest) {
    const std::string name(58 - rest.size(), 'e');
    return std::pair(name + rest + "x2k9p", name);
  };
  expect_base_names(
      {cut(""), cut("-7d9f6"), cut("-2912"), cut("-29123456-1"), cut("-00007-deployment-7d9"), cut("-00007-deplo")});
}

TEST(WorkloadNames, AStoredOneIsBroughtUpToDate) {
  EXPECT_EQ(current_workload("db/redis-6379-x2k9p/redis", "db/redis/redis"), "db/redis-6379/redis");
  EXPECT_EQ(current_workload("kube-system/etcd-node-1/etcd", "kube-system/etcd-node-1/etcd"),
            "kube-system/etcd-node-1/etcd");
  EXPECT_EQ(current_workload("/shop.service/libpod-1", "shop.service/container"), "shop.service/container");
}

}  // namespace
}  // namespace memscout
