#include "agent/probes/task_probe.h"

#include <algorithm>

#include "agent/probes/iterator.h"
#include "agent/probes/map_reader.h"

namespace memscout::probes {
namespace {

using std::chrono::nanoseconds;

Result<Program<tasks_bpf>> load_tasks(const LoadContext& context, const Options& options) {
  if (auto seen = sees_all_tasks(context); !seen) return tl::unexpected(seen.error());
  auto loaded = load_program<tasks_bpf>(context, {}, [&](tasks_bpf& program) {
    program.rodata->idle_after_ns = std::chrono::duration_cast<nanoseconds>(options.idle_after).count();
    bpf_map__set_max_entries(program.maps.remembered, options.max_threads);
    // Entries are made on demand, so room for every node costs little.
    const auto nodes = static_cast<__u32>(options.numa_nodes.size());
    bpf_map__set_max_entries(program.maps.totals, std::min(options.max_cgroups * nodes, options.max_threads));
  });
  return attached(std::move(loaded), context.confinement);
}

}  // namespace

TaskProbe::TaskProbe(const LoadContext& context, const Options& options)
    : program_(load_tasks(context, options)), idle_after_(options.idle_after) {}

void TaskProbe::visit(const CpuLayout& layout) {
  if (!program_) return;
  auto& globals = *(*program_)->bss;
  for (const auto& [cpu, node] : layout.node_of_cpu) {
    if (cpu < MOST_CPUS) globals.cpu_nodes[cpu] = static_cast<__u16>(node);
  }
  std::ranges::fill(globals.near_nodes, 0);
  for (const auto& [node, neighbours] : layout.near_nodes) {
    for (const int near : neighbours) {
      if (std::max(node, near) < NODES_IN_MASK) globals.near_nodes[node] |= 1ULL << static_cast<unsigned>(near);
    }
  }
  const nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();  // the clock of a task's start_time
  globals.pass_ns = now.count();
  if (!first_visit_) first_visit_ = now;

  const auto forgotten_before = globals.dropped;
  const auto uncounted_before = globals.uncounted;
  totals_.clear();
  const auto iterated = run_iterator((*program_)->links.visit_task);
  last_visit_ = read_map<cgroup_node_key, task_totals>(
      bpf_map__fd((*program_)->maps.totals), AfterReading::remove,
      [&](const cgroup_node_key& key, const task_totals& sums) { totals_.emplace_back(key, sums); });
  if (!iterated) last_visit_ = tl::unexpected(iterated.error());
  if (globals.uncounted != uncounted_before) last_visit_ = fail("there are too many cgroups; raise probes.max_cgroups");
  const bool followed_all = globals.dropped == forgotten_before;
  knows_idleness_ = followed_all && now - *first_visit_ >= idle_after_;

  std::uint64_t live = 0;
  for (const auto& [key, sums] : totals_) live += sums.threads;
  if (iterated && (!followed_all || globals.tasks_remembered > live + live / 4 + 256)) forget_ended_threads();
}

void TaskProbe::forget_ended_threads() {
  auto& globals = *(*program_)->bss;
  const int map = bpf_map__fd((*program_)->maps.remembered);
  std::vector<__u32> ended;
  last_visit_ = last_visit_.and_then([&] {
    return read_map<__u32, task_memory>(map, AfterReading::keep, [&](__u32 thread, const task_memory& memory) {
      if (memory.seen_ns != globals.pass_ns) ended.push_back(thread);
    });
  });
  auto count = static_cast<__u32>(ended.size());
  if (count > 0 && bpf_map_delete_batch(map, ended.data(), &count, nullptr) == 0) globals.tasks_remembered -= count;
}

std::optional<TaskSurveys> TaskProbe::by_owner(const CgroupOwners& owners) const {
  if (!program_ || !last_visit_) return std::nullopt;
  TaskSurveys surveys;
  std::unordered_map<CgroupId, std::pair<__u64, __u64>> bound;  // threads, nodes
  for (const auto& [key, sums] : totals_) {
    const auto owner = owners.find(key.cgroup);
    if (owner == owners.end()) continue;
    auto& survey = surveys[owner->second];
    auto& counts = survey.counts;
    counts.threads += sums.threads;
    counts.processes = counts.processes.value_or(0) + sums.processes;
    counts.zombies = counts.zombies.value_or(0) + sums.zombies;
    if (knows_idleness_) counts.idle = counts.idle.value_or(0) + sums.idle;
    if (sums.runtime_ns > 0) survey.cpu_time[static_cast<int>(key.node)] += nanoseconds(sums.runtime_ns);
    survey.interleaving_cpu_time += nanoseconds(sums.interleaving_ns);
    survey.accesses.cpu_time += nanoseconds(sums.sampled_ns);
    survey.accesses.far += nanoseconds(sums.far_ns);
    if (sums.bound_threads > 0) {
      bound[owner->second].first += sums.bound_threads;
      bound[owner->second].second |= sums.bound_nodes;
    }
  }
  for (const auto& [owner, binding] : bound) {
    auto& survey = surveys[owner];
    if (binding.first == survey.counts.threads) survey.bound_nodes = nodes_of_mask(binding.second);
  }
  return surveys;
}

ProbeStatus TaskProbe::status() const {
  auto status = status_of("tasks", program_);
  if (program_) status.dropped["map_full"] += (*program_)->bss->uncounted;
  if (!last_visit_) status.problem = last_visit_.error().message;
  return status;
}

}  // namespace memscout::probes
