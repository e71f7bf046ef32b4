#include "agent/probes/probes.h"

#include <algorithm>

#include "agent/base/descriptor.h"
#include "agent/probes/counter_totals.h"
#include "agent/probes/device_probe.h"
#include "agent/probes/exit_probe.h"
#include "agent/probes/hot_hooks.h"
#include "agent/probes/limit_probe.h"
#include "agent/probes/map_reader.h"
#include "agent/probes/oom_probe.h"
#include "agent/probes/pile_probe.h"
#include "agent/probes/task_probe.h"

#include <cgroup_changes.skel.h>
#include <hint_faults.skel.h>
#include <numa.skel.h>
#include <stalls.skel.h>
#include <threads.skel.h>

namespace memscout::probes {
namespace {

Result<Program<threads_bpf>> start_threads(const LoadContext& context, const Options& options, int counters) {
  const auto configure = [&](threads_bpf& program) {
    bpf_map__reuse_fd(program.maps.counters, counters);
    program.rodata->long_lived_ns = std::chrono::duration_cast<std::chrono::nanoseconds>(options.long_lived).count();
  };
  return attached(load_program<threads_bpf>(context, {"sched_process_fork", "sched_process_exit"}, configure),
                  context.confinement);
}

Result<Program<cgroup_changes_bpf>> start_cgroup_changes(const LoadContext& context) {
  return attached(load_program<cgroup_changes_bpf>(context, {"cgroup_mkdir", "cgroup_rmdir", "cgroup_rename"},
                                                   [](cgroup_changes_bpf& /*program*/) {}),
                  context.confinement);
}

Result<Program<numa_bpf>> start_numa(const LoadContext& context, int counters) {
  const auto configure = [&](numa_bpf& program) {
    bpf_map__reuse_fd(program.maps.counters, counters);
    program.rodata->migrate_has_8_arguments = context.types.tracepoint_arguments("mm_migrate_pages") == 8;
    const bool sees_tasks =
        context.types.tracepoint_arguments("sched_move_numa") && context.types.tracepoint_arguments("sched_swap_numa");
    bpf_program__set_autoload(program.progs.task_moved, sees_tasks);
    bpf_program__set_autoload(program.progs.tasks_swapped, sees_tasks);
  };
  return attached(load_program<numa_bpf>(context, {"mm_migrate_pages"}, configure), context.confinement);
}

Result<Program<hint_faults_bpf>> start_hint_faults(const LoadContext& context, int counters) {
  const auto configure = [&](hint_faults_bpf& program) { bpf_map__reuse_fd(program.maps.counters, counters); };
  return attached(load_program<hint_faults_bpf>(context, {}, configure), context.confinement);
}

/// A kernel that is built without compaction cannot stall in it.
Result<Program<stalls_bpf>> start_stalls(const LoadContext& context, int counters) {
  const auto configure = [&](stalls_bpf& program) {
    bpf_map__reuse_fd(program.maps.counters, counters);
    const bool compacts = context.types.tracepoint_arguments("mm_compaction_begin").has_value();
    bpf_program__set_autoload(program.progs.compaction_began, compacts);
    bpf_program__set_autoload(program.progs.compaction_ended, compacts);
  };
  const auto tracepoints = {"mm_vmscan_memcg_reclaim_begin", "mm_vmscan_direct_reclaim_begin",
                            "mm_vmscan_node_reclaim_begin"};
  return attached(load_program<stalls_bpf>(context, tracepoints, configure), context.confinement);
}

StallTimes stall_times(const Counts& counts) {
  const auto time = [&](counter_kind kind) { return std::chrono::nanoseconds(counts.at(kind)); };
  return {time(COUNT_LIMIT_RECLAIM_NS), time(COUNT_DIRECT_RECLAIM_NS), time(COUNT_NODE_RECLAIM_NS),
          time(COUNT_COMPACTION_NS)};
}

}  // namespace

/// The programs that a machine with one node has no use for.
struct NumaPrograms {
  Result<Program<numa_bpf>> migrations;
  Result<Program<hint_faults_bpf>> hint_faults;  ///< It has no status: many kernels cannot have it.
  DeviceProbe devices;
};

struct Probes::Loaded {
  Loaded(const LoadContext& context, const Options& options, Descriptor map)
      : counters(std::move(map)),
        threads(start_threads(context, options, counters.get())),
        stalls(start_stalls(context, counters.get())),
        cgroup_changes(start_cgroup_changes(context)),
        oom(context),
        exits(context),
        tasks(context, options),
        limits(context),
        piles(context, options),
        hot(context, options, counters.get()) {
    if (options.numa_nodes.size() < 2) return;
    numa = NumaPrograms{start_numa(context, counters.get()), start_hint_faults(context, counters.get()),
                        DeviceProbe(context)};
  }

  Descriptor counters;
  Result<Program<threads_bpf>> threads;
  Result<Program<stalls_bpf>> stalls;
  Result<Program<cgroup_changes_bpf>> cgroup_changes;  ///< It has no status: without it nothing is missing.
  OomProbe oom;
  ExitProbe exits;
  TaskProbe tasks;
  LimitProbe limits;
  PileProbe piles;
  HotHooks hot;
  std::optional<NumaPrograms> numa;
  std::vector<CounterEntry> entries;
  Result<void> last_read;
  CounterTotals ledger;
};

Result<std::unique_ptr<Probes::Loaded>> Probes::load(const Options& options) {
  if (!options.unusable_because.empty()) return fail("{}", options.unusable_because);
  quieten_libbpf();
  const auto confinement = read_confinement();
  // Some kernels let anyone make a map, so look first for what would stop every program.
  if (const auto cause = explain_denial(confinement, 0); !cause.empty()) return fail("{}", cause);
  const auto types = KernelTypes::load();
  if (!types) return tl::unexpected(types.error());

  const auto shards = static_cast<__u32>(std::min<std::size_t>(options.numa_nodes.size(), COUNTER_SHARDS));
  Descriptor counters(bpf_map_create(BPF_MAP_TYPE_HASH, "memscout_counts", sizeof(cgroup_node_key),
                                     sizeof(cgroup_counters), options.max_cgroups * shards, nullptr));
  if (!counters) return refusal("creating a map", -counters.get(), confinement);
  const LoadContext context{*types, confinement, options.memory_on_v1, shards > 1};
  return std::make_unique<Loaded>(context, options, std::move(counters));
}

Probes::Probes(const Options& options) : loaded_(load(options)) {}
Probes::~Probes() = default;

void Probes::read(const CpuLayout& layout) {
  if (!loaded_) return;
  auto& loaded = **loaded_;
  loaded.tasks.visit(layout);
  loaded.entries.clear();
  loaded.last_read = read_map<cgroup_node_key, cgroup_counters>(
      loaded.counters.get(), AfterReading::keep, [&](const cgroup_node_key& key, const cgroup_counters& value) {
        loaded.entries.push_back({key, value});
      });
}

std::optional<std::uint64_t> Probes::cgroup_changes() const {
  if (!loaded_ || !(*loaded_)->cgroup_changes) return std::nullopt;
  return (*(*loaded_)->cgroup_changes)->bss->changes;
}

Activity Probes::attribute(const CgroupOwners& owners) {
  if (!loaded_) return {};
  auto& loaded = **loaded_;
  for (auto& [key, value] : loaded.entries) {
    if (owners.contains(key.cgroup)) continue;
    bpf_map_lookup_elem(loaded.counters.get(), &key, &value);  // what it counted between the read and its end
    bpf_map_delete_elem(loaded.counters.get(), &key);
  }
  return {.tasks = loaded.tasks.by_owner(owners), .counted = loaded.ledger.absorb(loaded.entries, owners)};
}

void Probes::count(std::span<TargetSample> targets) {
  if (!loaded_ || !(*loaded_)->last_read) return;
  auto& loaded = **loaded_;
  loaded.hot.count(targets, loaded.ledger);
  const auto* numa = loaded.numa && loaded.numa->migrations ? loaded.numa->migrations->get() : nullptr;
  for (auto& target : targets) {
    const auto counts = loaded.ledger.totals(target.identity.id);
    if (loaded.threads) {
      target.traced.threads_started = counts[COUNT_THREADS_STARTED];
      target.traced.threads_exited = counts[COUNT_THREADS_EXITED];
      target.traced.threads_by_long_lived = counts[COUNT_THREADS_BY_LONG_LIVED];
      target.traced.forks_by_long_lived = counts[COUNT_FORKS_BY_LONG_LIVED];
      target.traced.short_lived_user = std::chrono::nanoseconds(counts[COUNT_SHORT_LIVED_USER_NS]);
      target.traced.short_lived_kernel = std::chrono::nanoseconds(counts[COUNT_SHORT_LIVED_KERNEL_NS]);
    }
    if (loaded.stalls) target.traced.stalls = stall_times(counts);
    if (loaded.numa && loaded.numa->hint_faults) target.traced.hint_faults = counts[COUNT_HINT_FAULTS];
    if (numa == nullptr) continue;
    target.traced.pages_migrated = counts[COUNT_PAGES_MIGRATED];
    if (numa->links.task_moved != nullptr) target.traced.tasks_migrated = counts[COUNT_TASKS_MIGRATED];
  }
}

Result<std::vector<ProcessUse>> Probes::processes() {
  return loaded_.and_then([](auto& loaded) { return loaded->limits.processes(); });
}

Result<std::vector<UserQuota>> Probes::inotify_quotas() {
  return loaded_.and_then([](auto& loaded) { return loaded->limits.inotify_quotas(); });
}

Result<PileCounts> Probes::descriptor_piles(int pid) {
  return loaded_.and_then([pid](auto& loaded) { return loaded->piles.descriptors(pid); });
}

Result<PileCounts> Probes::mapping_piles(int pid) {
  return loaded_.and_then([pid](auto& loaded) { return loaded->piles.mappings(pid); });
}

Result<SharedMemoryUse> Probes::shared_mappings(int pid) {
  return loaded_.and_then([pid](auto& loaded) { return loaded->piles.shared_mappings(pid); });
}

Result<std::map<std::string, TmpfsUse>> Probes::tmpfs_file_systems() {
  return loaded_.and_then([](auto& loaded) { return loaded->piles.tmpfs_file_systems(); });
}

Result<PileCounts> Probes::slab_caches() {
  return loaded_.and_then([](auto& loaded) { return loaded->piles.slab_caches(); });
}

Result<std::vector<HeldDevice>> Probes::held_devices() {
  return loaded_.and_then(
      [](auto& loaded) { return loaded->numa ? loaded->numa->devices.held() : std::vector<HeldDevice>(); });
}

std::optional<SteadyTime> Probes::next_switch() const { return loaded_ ? (*loaded_)->hot.next_switch() : std::nullopt; }

void Probes::switch_if_due(const std::function<FaultCounts()>& read_faults) {
  if (loaded_) (*loaded_)->hot.switch_if_due(read_faults);
}

int Probes::oom_descriptor() const { return loaded_ ? (*loaded_)->oom.descriptor() : -1; }

std::vector<TracedOomKill> Probes::take_oom_kills() {
  return loaded_ ? (*loaded_)->oom.take() : std::vector<TracedOomKill>{};
}

std::vector<ProcessExit> Probes::take_exits() {
  return loaded_ ? (*loaded_)->exits.take() : std::vector<ProcessExit>{};
}

std::vector<ProbeStatus> Probes::statuses() const {
  std::vector<ProbeStatus> statuses;
  if (!loaded_) {
    for (const char* name :
         {"allocations", "faults", "threads", "stalls", "tasks", "oom", "exits", "numa", "limits", "piles", "slabs"}) {
      statuses.push_back({.name = name, .problem = loaded_.error().message});
    }
    return statuses;
  }
  const auto& loaded = **loaded_;
  loaded.hot.describe(statuses);
  statuses.push_back(status_of("threads", loaded.threads));
  statuses.push_back(status_of("stalls", loaded.stalls));
  if (loaded.numa) statuses.push_back(status_of("numa", loaded.numa->migrations));
  if (!loaded.last_read) {
    for (auto& status : statuses) status.problem = loaded.last_read.error().message;
  }
  statuses.push_back(loaded.tasks.status());
  statuses.push_back(loaded.oom.status());
  statuses.push_back(loaded.exits.status());
  statuses.push_back(loaded.limits.status());
  loaded.piles.describe(statuses);
  if (loaded.numa) statuses.push_back(loaded.numa->devices.status());
  return statuses;
}

}  // namespace memscout::probes
