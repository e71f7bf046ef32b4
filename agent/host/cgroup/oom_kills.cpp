#include "agent/host/cgroup/oom_kills.h"

#include <algorithm>

#include "agent/host/cgroup/cgroup_folder.h"
#include "agent/host/cgroup/identity.h"

namespace memscout::host {
namespace {

constexpr CgroupId kRootCgroup = 1;

struct PathLevel {
  std::string path;
  CgroupId id;
};

/// The victim's cgroup and its watched ancestors, outermost first, with their paths as the agent sees them. The
/// kernel's own path is longer where the agent sees only a part of the hierarchy.
std::vector<PathLevel> watched_levels(const TracedOomKill& traced, const Catalogue& catalogue) {
  std::vector<PathLevel> levels;
  if (catalogue.path_of(kRootCgroup) != nullptr) levels.push_back({"", kRootCgroup});
  for (const auto& [id, name] : traced.cgroups) {
    if (const auto* known = catalogue.path_of(id)) {
      levels.push_back({*known, id});
    } else if (!levels.empty()) {
      levels.push_back({levels.back().path + "/" + name, id});
    }
  }
  return levels;
}

/// The nodes with memory that the failed allocation could use, if that was not all of them.
std::vector<int> confining_nodes(const std::vector<int>& allowed, const NumaNodes& nodes) {
  std::vector<int> usable;
  bool confined = false;
  for (const auto& [id, node] : nodes) {
    if (node.total == 0 || id >= 64) continue;  // the event tells of the first 64
    if (std::ranges::binary_search(allowed, id)) {
      usable.push_back(id);
    } else {
      confined = true;
    }
  }
  return confined ? usable : std::vector<int>{};
}

}  // namespace

std::optional<OomKill> explain_kill(const TracedOomKill& traced, Catalogue& catalogue, const NumaNodes& nodes,
                                    WallTime now) {
  const auto levels = watched_levels(traced, catalogue);
  if (levels.empty()) return std::nullopt;
  const auto owner_length = classify_cgroup(levels.back().path).owner_length;
  auto owner = std::ranges::find_if(levels, [&](const PathLevel& level) { return level.path.size() == owner_length; });
  if (owner == levels.end()) owner = levels.end() - 1;
  OomKill kill{.target = catalogue.identify(owner->path, owner->id),
               .time = now,
               .victim = traced.victim,
               .whole_group = traced.whole_group};

  if (traced.trigger_cgroup == levels.back().id) {
    kill.caused_by = kill.target.name;
  } else if (const auto cause = catalogue.owner_ids().find(traced.trigger_cgroup.value_or(0));
             cause != catalogue.owner_ids().end()) {
    kill.caused_by = catalogue.owners().at(cause->second).identity.name;
  }

  // A charge fails only when less than a huge page is left. Near a limit but not at it, either cause is possible.
  const Bytes room = minus_or_zero(traced.tightest_limit, traced.tightest_usage);
  if (room <= 2 * kMiB) {
    const auto limiting = std::ranges::find(levels, traced.tightest_cgroup, &PathLevel::id);
    kill.bound = limiting == levels.end() ? Bound::pod : bound_of(limiting->path, owner->path);
    kill.limit = traced.tightest_limit;
    if (catalogue.hierarchy().v1) kill.kernel_under_limit = traced.tightest_kernel;
    // The victim's pages may be gone by now, but a tmpfs keeps its own.
    const auto after = limiting == levels.end()
                           ? MemoryStat()
                           : CgroupFolder(catalogue.hierarchy(), limiting->path).memory_stat(false);
    if (after.memory) kill.shared_under_limit = after.memory->shmem;
  } else if (traced.trigger_cgroup && room > traced.tightest_limit / 10) {
    kill.numa_nodes = confining_nodes(traced.trigger_nodes, nodes);
    kill.bound = kill.numa_nodes.empty() ? Bound::node : Bound::numa_node;
  }
  return kill;
}

Result<KillCounters> read_kill_counters(const Catalogue& catalogue, Walker& walker, WallTime now) {
  KillCounters counters{.time = now, .hierarchical = !catalogue.hierarchy().v1};
  const auto add = [&](const std::string& path, CgroupId id) {
    const CgroupFolder folder(catalogue.hierarchy(), path);
    const auto victims = folder.oom_kills();
    if (!victims) return;
    auto& counter = counters.by_path[path] = {.id = id, .victims = *victims, .whole_group = folder.is_oom_group()};
    const auto owner = catalogue.owners().find(id);
    if (owner != catalogue.owners().end() && !owner->second.auxiliary) counter.target = owner->second.identity;
    counter.is_part = owner == catalogue.owners().end() && catalogue.owner_ids().contains(id);
  };
  return walker.walk(catalogue.hierarchy(), catalogue.subtree(), add).map([&] { return std::move(counters); });
}

}  // namespace memscout::host
