// Once a pass, visits every task and sums per cgroup and NUMA node: live, idle and zombie tasks, and CPU time.

#include "bpf/cgroup.h"
#include "bpf/policy.h"
#include "memscout/bpf_shared.h"

enum { EXIT_STATE_ZOMBIE = 0x20 };

/// A thread that has touched fewer pages says little of where its accesses go. This is 1 MiB.
enum { LEAST_SAMPLED_PAGES = 256 };

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, 1);  // sized by the agent
  __type(key, __u32);
  __type(value, struct task_memory);
} remembered SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, 1);  // sized by the agent, which empties it after each pass
  __type(key, struct cgroup_node_key);
  __type(value, struct task_totals);
} totals SEC(".maps");

const volatile __u64 idle_after_ns = 0;

// Written by the agent before each pass.
__u64 pass_ns = 0;
__u16 cpu_nodes[MOST_CPUS] = {};
__u64 near_nodes[NODES_IN_MASK] = {};  ///< As in CpuLayout, as bits.

__u64 tasks_remembered = 0;
__u64 dropped = 0;  ///< Threads that were counted, but could not be remembered.
__u64 uncounted = 0;

static __always_inline __u64 task_node(struct task_struct* task) {
  struct task_struct___before_5_16* old = (void*)task;
  const __u32 cpu = bpf_core_field_exists(old->cpu) ? old->cpu : task->thread_info.cpu;
  return cpu_nodes[cpu % MOST_CPUS];
}

static __always_inline struct task_totals* totals_of(struct task_struct* task) {
  const struct cgroup_node_key key = {.cgroup = typed_task_cgroup_id(task), .node = task_node(task)};
  struct task_totals* found = bpf_map_lookup_elem(&totals, &key);
  if (found) return found;
  const struct task_totals none = {};
  bpf_map_update_elem(&totals, &key, &none, BPF_NOEXIST);
  return bpf_map_lookup_elem(&totals, &key);
}

/// Returns the task's CPU time since it was last seen, or all of it at first, and counts it if it is idle.
static __always_inline __u64 follow(struct task_struct* task, struct task_totals* sums) {
  const __u32 id = task->pid;
  const struct task_memory now = {task->start_time, task->se.sum_exec_runtime, pass_ns, pass_ns};
  struct task_memory* before = bpf_map_lookup_elem(&remembered, &id);
  if (before && before->start_time_ns == now.start_time_ns && before->runtime_ns <= now.runtime_ns) {
    const __u64 ran_ns = now.runtime_ns - before->runtime_ns;
    if (ran_ns) before->last_ran_ns = pass_ns;
    before->runtime_ns = now.runtime_ns;
    before->seen_ns = pass_ns;
    if (pass_ns - before->last_ran_ns >= idle_after_ns) sums->idle++;
    return ran_ns;
  }
  if (before) {
    *before = now;
  } else if (bpf_map_update_elem(&remembered, &id, &now, BPF_NOEXIST) == 0) {
    tasks_remembered++;
  } else {
    dropped++;
    return 0;
  }
  return now.runtime_ns;
}

/// Sums a task's `numa_faults` over some nodes. The array begins with two counts for each node, of the shared and of
/// the private pages there that the task has touched lately (task_faults_idx, in kernel/sched/fair.c).
__noinline int pages_touched_on(__u64 faults, __u64 nodes) {
  __u64 pages = 0;
  for (__u64 node = 0; node < NODES_IN_MASK; node++) {
    if (nodes >> node == 0) break;
    const __u64* counts = (__u64*)faults + 2 * node;
    pages += (nodes >> node & 1) * (read_word(counts) + read_word(counts + 1));
  }
  return (int)pages;
}

static __always_inline void divide_by_accesses(struct task_struct* task, __u64 ran_ns, struct task_totals* sums) {
  if (!ran_ns || !bpf_core_field_exists(task->numa_faults)) return;
  const __u64 node = task_node(task);
  const __u64 near = node < NODES_IN_MASK ? near_nodes[node] : 0;
  const __u64 pages = task->total_numa_faults;
  if (!near || pages < LEAST_SAMPLED_PAGES) return;
  const __u32 near_pages = pages_touched_on((__u64)BPF_CORE_READ(task, numa_faults), near);
  sums->sampled_ns += ran_ns;
  if (near_pages < pages) sums->far_ns += ran_ns / 1024 * ((pages - near_pages) * 1024 / pages);  // no overflow
}

SEC("iter/task")
int visit_task(struct bpf_iter__task* ctx) {
  struct task_struct* task = ctx->task;
  if (!task || task->flags & KERNEL_THREAD) return 0;
  struct task_totals* sums = totals_of(task);
  if (!sums) {
    uncounted++;
    return 0;
  }

  const bool leader = task->pid == task->tgid;
  if (task->exit_state) {
    // A first thread that ended before the others also looks like a zombie, but its process is alive.
    const bool others_live = BPF_CORE_READ(task, signal, nr_threads) > 1;
    if (leader && others_live) sums->processes++;
    if (leader && !others_live && task->exit_state == EXIT_STATE_ZOMBIE) sums->zombies++;
    return 0;
  }
  sums->threads++;
  if (leader) sums->processes++;
  const __u64 ran_ns = follow(task, sums);
  sums->runtime_ns += ran_ns;
  divide_by_accesses(task, ran_ns, sums);

  struct mempolicy* policy = typed_task_policy(task);
  if (!policy) return 0;
  const __u16 mode = BPF_CORE_READ(policy, mode);
  if (mode == POLICY_INTERLEAVE || mode == POLICY_WEIGHTED_INTERLEAVE) sums->interleaving_ns += ran_ns;
  if (mode == POLICY_BIND) {
    sums->bound_threads++;
    sums->bound_nodes |= policy_nodes(policy);
  }
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
