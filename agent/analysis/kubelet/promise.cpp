#include "agent/analysis/kubelet/promise.h"

#include <algorithm>
#include <set>

#include "agent/analysis/numa/numa_placement.h"

namespace memscout::analysis {
namespace {

template <typename T>
const T* promised_to(const PerContainer<T>& promises, const TargetIdentity& identity) {
  const auto pod = promises.find(identity.pod_uid);
  if (pod == promises.end()) return nullptr;
  const auto container = pod->second.find(identity.pod->container);
  return container == pod->second.end() ? nullptr : &container->second;
}

void compare_memory_promise(const NumaSample& machine, const TargetSample& target, const NumaSettings& settings,
                            BrokenPromise& broken) {
  const auto* blocks = promised_to(machine.memory_checkpoint.content->containers, target.identity);
  if (blocks == nullptr) return;
  std::set<int> promised;
  Bytes promised_bytes = 0;
  for (const auto& block : *blocks) {
    promised.insert(block.nodes.begin(), block.nodes.end());
    promised_bytes += block.size;
  }
  // A node without memory never shows in an effective cpuset.
  std::erase_if(promised, [&](int id) { return machine.nodes.contains(id) && machine.nodes.at(id).total == 0; });
  // A large promise matters before it is taken up: that is the time to mend the cpuset.
  const Bytes own = own_bytes(target.placement);
  if (promised.empty() || std::max(own, promised_bytes) < settings.min_size) return;

  const auto& allowed = target.placement.allowed_nodes;
  if (allowed && !std::ranges::equal(*allowed, promised)) broken.allowed_nodes = allowed;

  Bytes outside = 0;
  for (const auto& [id, bytes] : target.placement.memory) outside += promised.contains(id) ? 0 : bytes.own();
  // The runtime touches a few pages before it applies the cpuset.
  if (outside > std::max(own / 10, settings.min_size / 4)) broken.outside_bytes = outside;

  if (broken.allowed_nodes || broken.outside_bytes) broken.promised_nodes.assign(promised.begin(), promised.end());
}

bool takes_exclusive_cpus(const CpuCheckpoint& checkpoint, const std::vector<int>& allowed) {
  const auto taken = [&](int cpu) {
    return std::ranges::binary_search(allowed, cpu) && !std::ranges::binary_search(checkpoint.shared_cpus, cpu);
  };
  for (const auto& [uid, containers] : checkpoint.containers) {
    for (const auto& [name, cpus] : containers) {
      if (std::ranges::any_of(cpus, taken)) return true;
    }
  }
  return false;
}

void compare_cpu_promise(const CpuCheckpoint& checkpoint, const TargetSample& target, const NumaSettings& settings,
                         BrokenPromise& broken) {
  const auto& allowed = target.placement.allowed_cpus;
  if (!allowed) return;
  if (const auto* own = promised_to(checkpoint.containers, target.identity)) {
    if (*own == *allowed) return;
    broken.promised_cpus = *own;
  } else {
    if (own_bytes(target.placement) < settings.min_size || !takes_exclusive_cpus(checkpoint, *allowed)) return;
    broken.promised_cpus = checkpoint.shared_cpus;
    broken.shared_pool = true;
  }
  broken.allowed_cpus = allowed;
}

}  // namespace

std::optional<BrokenPromise> find_broken_promise(const NumaSample& machine, const TargetSample& target,
                                                 const NumaSettings& settings) {
  if (!target.identity.pod || target.identity.pod_uid.empty()) return std::nullopt;
  BrokenPromise broken;
  if (machine.memory_checkpoint.content) compare_memory_promise(machine, target, settings, broken);
  if (machine.cpu_checkpoint.content) compare_cpu_promise(*machine.cpu_checkpoint.content, target, settings, broken);
  if (!broken.allowed_nodes && !broken.outside_bytes && !broken.allowed_cpus) return std::nullopt;
  return broken;
}

}  // namespace memscout::analysis
