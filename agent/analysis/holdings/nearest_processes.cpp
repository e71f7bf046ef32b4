#include "agent/analysis/holdings/nearest_processes.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace memscout::analysis {
namespace {

/// A shell with 4 descriptors of 1,024 has used more of its limit than a server with 4,000 of a million, and must not
/// hide it. So a process with fewer than this competes only by its count.
constexpr std::uint64_t kFewDescriptors = 64;

std::pair<double, std::uint64_t> descriptor_nearness(const ProcessUse& process) {
  const auto count = *process.descriptors;
  const auto share = static_cast<double>(count) / static_cast<double>(std::max(process.descriptor_limit, count + 1));
  return {count < kFewDescriptors ? 0 : share, count};
}

/// Several targets can be in one namespace. Its oldest process made it, or came first after the one that did.
std::unordered_map<std::uint64_t, const ProcessUse*> founders_of_namespaces(std::span<const ProcessUse> processes) {
  std::unordered_map<std::uint64_t, const ProcessUse*> founders;
  for (const auto& process : processes) {
    auto& founder = founders[process.mount_namespace];
    if (founder == nullptr || std::pair(process.started, process.pid) < std::pair(founder->started, founder->pid)) {
      founder = &process;
    }
  }
  std::erase_if(founders, [](const auto& entry) { return entry.second->pid == 1; });
  return founders;
}

}  // namespace

std::unordered_map<CgroupId, NearestProcesses> nearest_processes(std::span<const ProcessUse> processes,
                                                                 const CgroupOwners& owners) {
  std::unordered_map<CgroupId, NearestProcesses> by_owner;
  std::unordered_set<CgroupId> uncounted;
  for (const auto& process : processes) {
    const auto owner = owners.find(process.cgroup);
    if (owner == owners.end()) continue;
    auto& nearest = by_owner[owner->second];
    if (nearest.mappings == nullptr || process.mappings > nearest.mappings->mappings) nearest.mappings = &process;
    if (nearest.shared_memory == nullptr || process.shared > nearest.shared_memory->shared)
      nearest.shared_memory = &process;
    if (!process.descriptors) {
      uncounted.insert(owner->second);
    } else if (nearest.descriptors == nullptr ||
               descriptor_nearness(process) > descriptor_nearness(*nearest.descriptors)) {
      nearest.descriptors = &process;
    }
  }
  for (const auto owner : uncounted) by_owner[owner].descriptors = nullptr;  // it may have been the nearest

  for (const auto& [mount_namespace, founder] : founders_of_namespaces(processes)) {
    const auto owner = owners.find(founder->cgroup);
    if (owner == owners.end()) continue;
    auto& nearest = by_owner[owner->second].mounts;
    if (nearest == nullptr || founder->mounts > nearest->mounts) nearest = founder;
  }
  return by_owner;
}

}  // namespace memscout::analysis
