#pragma once

// Machines, targets and kubelet states for the NUMA tests.

#include <memory>
#include <string>
#include <vector>

#include "memscout/numa.h"

namespace memscout::testing {

/// Half-full nodes of 16 GiB with `cpus_each` CPUs, numbered in order. Those of one socket are 11 apart, others 21.
inline NumaSample numa_machine(const std::vector<int>& ids, int nodes_per_socket = 1, int cpus_each = 4) {
  NumaSample machine;
  for (int i = 0; i < std::ssize(ids); ++i) {
    auto& node = machine.nodes[ids[i]];
    node = {.total = 16 * kGiB, .free = 6 * kGiB, .reclaimable = 2 * kGiB};
    for (int cpu = 0; cpu < cpus_each; ++cpu) node.cpus.push_back(i * cpus_each + cpu);
    for (int j = 0; j < std::ssize(ids); ++j) {
      node.distances[ids[j]] = i == j ? 10 : i / nodes_per_socket == j / nodes_per_socket ? 11 : 21;
    }
  }
  return machine;
}

/// The container "app" of the pod with the UID "uid", with MiB of anonymous memory and CPU seconds a pass by node.
inline TargetSample placed_target(const std::map<int, Bytes>& anon_mib, const std::map<int, double>& cpu_seconds) {
  TargetSample target{
      .identity = {.name = "shop/db/app", .id = 7, .pod_uid = "uid", .pod = PodContainer{"shop", "db", "app"}}};
  for (const auto& [node, mib] : anon_mib) target.placement.memory[node].anon = mib * kMiB;
  for (const auto& [node, seconds] : cpu_seconds) target.placement.cpu_time[node] = Seconds{seconds};
  return target;
}

template <typename T>
CheckpointFile<T> checkpoint_file(T content) {
  return {"state", CheckpointState::read, std::make_shared<const T>(std::move(content))};
}

/// Keeps the books as a running kubelet does while pods come and go, which is not how it replays them.
class RunningKubelet {
 public:
  explicit RunningKubelet(const NumaNodes& nodes) {
    for (const auto& [id, node] : nodes) {
      auto& state = checkpoint.nodes[id];
      state.cells = {id};
      state.resources[kMemoryResource] = {.total = node.total, .allocatable = node.capacity(), .free = node.capacity()};
      for (const auto& [name, pool] : node.huge_pages) {
        state.resources[name] = {.total = pool.total, .allocatable = pool.total, .free = pool.total};
      }
    }
  }

  RunningKubelet& add(const std::string& uid, const std::vector<int>& nodes, Bytes size,
                      const std::string& resource = kMemoryResource) {
    checkpoint.containers[uid]["app"].push_back({nodes, resource, size});
    for (const int id : nodes) {
      auto& node = checkpoint.nodes.at(id);
      ++node.assignments;
      node.cells = nodes;
      move(size, node.resources.at(resource).free, node.resources.at(resource).reserved);
    }
    return *this;
  }

  RunningKubelet& remove(const std::string& uid) {
    for (auto block : checkpoint.containers.at(uid).at("app")) {
      for (const int id : block.nodes) {
        auto& node = checkpoint.nodes.at(id);
        if (--node.assignments == 0) node.cells = {id};
        move(block.size, node.resources.at(block.resource).reserved, node.resources.at(block.resource).free);
      }
    }
    checkpoint.containers.erase(uid);
    return *this;
  }

  MemoryCheckpoint checkpoint{.policy = "Static"};

 private:
  static void move(Bytes& rest, Bytes& from, Bytes& to) {
    const Bytes moved = std::min(rest, from);
    from -= moved;
    to += moved;
    rest -= moved;
  }
};

/// On two nodes of 16 GiB: the sequence that kubelets before 1.32 cannot replay.
inline MemoryCheckpoint unevenly_released(const NumaNodes& nodes) {
  RunningKubelet kubelet(nodes);
  return kubelet.add("uid", {0, 1}, 20 * kGiB).add("gone", {0, 1}, kGiB).remove("gone").checkpoint;
}

}  // namespace memscout::testing
