#include "agent/daemon/collector.h"

#include <algorithm>
#include <utility>

#include "agent/analysis/numa/numa_placement.h"
#include "agent/base/files.h"
#include "agent/host/cgroup/oom_kills.h"

namespace memscout::daemon {
namespace {

probes::Options probe_options(const Config& config, const host::Hierarchy& hierarchy, const NumaNodes& nodes) {
  auto options = config.probes;
  options.memory_on_v1 = hierarchy.v1;
  options.idle_after /= config.speedup;
  options.long_lived /= config.speedup;
  if (!hierarchy.real)
    options.unusable_because = "--path.cgroup is not a cgroup file system, so nothing in it can be traced";
  if (options.duty == probes::Duty::automatic && has_isolated_cpus(config.roots)) options.duty = probes::Duty::off;
  if (!nodes.empty()) options.numa_nodes.clear();
  for (const auto& [id, node] : nodes) options.numa_nodes.push_back(id);
  return options;
}

CpuLayout layout_of(const NumaSample& machine) {
  CpuLayout layout;
  for (const auto& [id, node] : machine.nodes) {
    for (const int cpu : node.cpus) layout.node_of_cpu[cpu] = id;
    if (machine.balancing && !node.cpus.empty()) layout.near_nodes[id] = analysis::nodes_of_socket(machine.nodes, id);
  }
  return layout;
}

/// A machine may list dozens of nodes for its GPUs, on which nearly no target has anything.
void drop_unused_tiers(const NumaNodes& nodes, Placement& placement) {
  std::erase_if(placement.memory, [&](const auto& entry) {
    const auto node = nodes.find(entry.first);
    return node != nodes.end() && node->second.cpus.empty() && entry.second.own() + entry.second.file == 0;
  });
}

}  // namespace

bool has_isolated_cpus(const host::Roots& roots) {
  return std::ranges::any_of(std::array{"nohz_full", "isolated"}, [&](const char* name) {
    const auto cpus = read_file(roots.sysfs / "devices/system/cpu" / name).and_then(parse_id_list);
    return cpus && !cpus->empty();
  });
}

Collector::Collector(const Config& config, host::Catalogue catalogue)
    : catalogue_(std::move(catalogue)),
      numa_reader_(config.roots),
      nodes_(numa_reader_.read().nodes),
      reader_(config.eviction_threshold),
      probes_(probe_options(config, catalogue_.hierarchy(), nodes_)) {}

Result<NodeSample> Collector::pass(const Moment& now, std::unordered_set<CgroupId> watched) {
  NodeSample sample{.machine = numa_reader_.read(), .kills_traced = probes_.oom_descriptor() >= 0};
  nodes_ = sample.machine.nodes;
  probes_.read(layout_of(sample.machine));
  if (auto walked = catalogue_.refresh(probes_.cgroup_changes()); !walked) return tl::unexpected(walked.error());
  auto activity = probes_.attribute(catalogue_.owner_ids());

  sample.targets = reader_.read(catalogue_, now.time,
                                {.tasks = std::move(activity.tasks),
                                 .active = std::move(activity.counted),
                                 .watched = std::move(watched),
                                 .cpusets = nodes_.size() > 1});
  if (!sample.kills_traced || !has_counted_kills_) count_kills(now.wall, sample);
  probes_.count(sample.targets);
  const auto processes = probes_.processes();
  sample.node_itself = holdings_.read(now.time, processes, sample.targets);
  if (processes) activity_.read(now, *processes, sample.targets);
  devices_.read(now.time, nodes_, sample.targets);
  sample.exits = probes_.take_exits();
  sample.probes = probes_.statuses();
  hold_back_newcomers(sample);
  for (auto& target : sample.targets) {
    drop_unused_tiers(nodes_, target.placement);
    if (const auto room = analysis::numa_room(sample.machine, target.placement)) target.rooms.push_back(*room);
  }
  return sample;
}

Result<KillCounters> Collector::read_kill_counters(WallTime now) {
  return host::read_kill_counters(catalogue_, counter_walker_, now);
}

void Collector::count_kills(WallTime now, NodeSample& sample) {
  auto counters = read_kill_counters(now);
  if (!counters) return;
  has_counted_kills_ = true;
  for (auto& target : sample.targets) {
    if (counters->by_path.contains(target.identity.cgroup)) target.oom_kills = 0;  // the DeathLog adds its count
  }
  sample.kill_counters = std::move(*counters);
}

void Collector::hold_back_newcomers(NodeSample& sample) {
  auto& targets = sample.targets;
  // One that does not last from one pass to the next would only leave dead series behind.
  std::unordered_set<CgroupId> seen;
  for (const auto& target : targets) seen.insert(target.identity.id);
  // Its CPU time is kept for the next pass: one that fills its memory and sleeps never shows again where it ran.
  const auto held_back = std::exchange(held_back_, {});
  std::erase_if(targets, [this](const TargetSample& target) {
    if (!seen_ || seen_->contains(target.identity.id)) return false;
    held_back_.emplace(target.identity.id, target.placement);
    return true;
  });
  for (auto& target : targets) {
    const auto first = held_back.find(target.identity.id);
    if (first == held_back.end()) continue;
    auto& placement = target.placement;
    for (const auto& [node, time] : first->second.cpu_time) placement.cpu_time[node] += time;
    if (placement.interleaving_cpu_time) {
      *placement.interleaving_cpu_time += first->second.interleaving_cpu_time.value_or(Seconds{0});
    }
  }
  seen_ = std::move(seen);
}

std::vector<OomKill> Collector::take_oom_kills(WallTime now) {
  std::vector<OomKill> kills;
  for (const auto& traced : probes_.take_oom_kills()) {
    if (auto kill = host::explain_kill(traced, catalogue_, nodes_, now)) kills.push_back(std::move(*kill));
  }
  return kills;
}

void Collector::switch_hooks_if_due() {
  probes_.switch_if_due([this] { return reader_.read_faults(); });
}

}  // namespace memscout::daemon
