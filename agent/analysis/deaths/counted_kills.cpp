#include "agent/analysis/deaths/counted_kills.h"

#include <algorithm>
#include <map>
#include <string>

namespace memscout::analysis {
namespace {

/// More than this between two readings would only flood the log.
constexpr std::uint64_t kMostKillsOfOneTarget = 1024;

std::string parent_path(const std::string& path) { return path.substr(0, path.rfind('/')); }

/// The counter at `path`, if it is still that of the cgroup `id`.
const KillCounter* same_cgroup(const KillCounters& counters, const std::string& path, CgroupId id) {
  const auto found = counters.by_path.find(path);
  return found != counters.by_path.end() && found->second.id == id ? &found->second : nullptr;
}

/// By path: the new victims that no living child of that cgroup accounts for.
std::map<std::string, std::uint64_t> own_victims(const KillCounters& before, const KillCounters& now) {
  std::map<std::string, std::uint64_t> victims;
  for (const auto& [path, counter] : now.by_path) {  // parents sort before their children
    const auto* earlier = same_cgroup(before, path, counter.id);
    const auto rise = minus_or_zero(counter.victims, earlier != nullptr ? earlier->victims : 0);
    if (rise == 0) continue;
    const auto parent = victims.find(parent_path(path));
    if (now.hierarchical && parent != victims.end()) parent->second = minus_or_zero(parent->second, rise);
    victims[path] = rise;
  }
  std::erase_if(victims, [](const auto& entry) { return entry.second == 0; });
  return victims;
}

/// The only innermost target that has gone from under `ancestor`, and from under no living cgroup between the two.
const KillCounter* only_vanished_below(const std::string& ancestor, const KillCounters& before,
                                       const KillCounters& now) {
  const auto has_vanished = [&](const std::string& path) {
    const auto earlier = before.by_path.find(path);
    return earlier != before.by_path.end() && same_cgroup(now, path, earlier->second.id) == nullptr;
  };
  std::map<std::string, const KillCounter*> vanished;
  for (const auto& [path, counter] : before.by_path) {
    if (!counter.target || !path.starts_with(ancestor + "/") || !has_vanished(path)) continue;
    std::vector<std::string> outer;
    auto above = parent_path(path);
    for (; above != ancestor && has_vanished(above); above = parent_path(above)) outer.push_back(above);
    if (above != ancestor) continue;
    for (const auto& each : outer) vanished.erase(each);
    vanished[path] = &counter;
  }
  return vanished.size() == 1 ? vanished.begin()->second : nullptr;
}

/// The counter of the target that the cgroup at `path` counts towards. Null if that is no target.
const KillCounter* owner_of(std::string path, const KillCounters& counters) {
  for (auto found = counters.by_path.find(path); found != counters.by_path.end(); found = counters.by_path.find(path)) {
    if (found->second.target) return &found->second;
    if (!found->second.is_part || path.empty()) break;
    path = parent_path(path);
  }
  return nullptr;
}

}  // namespace

std::vector<OomKill> kills_between(const KillCounters& before, const KillCounters& now) {
  std::map<const KillCounter*, std::uint64_t> victims_by_target;
  for (const auto& [path, victims] : own_victims(before, now)) {
    const auto* target = now.hierarchical ? only_vanished_below(path, before, now) : nullptr;
    if (target == nullptr) target = owner_of(path, now);
    if (target != nullptr) victims_by_target[target] += victims;
  }
  std::vector<OomKill> kills;
  for (const auto& [counter, victims] : victims_by_target) {
    kills.insert(kills.end(), counter->whole_group ? 1 : std::min(victims, kMostKillsOfOneTarget),
                 {.target = *counter->target, .time = now.time, .whole_group = counter->whole_group});
  }
  return kills;
}

}  // namespace memscout::analysis
