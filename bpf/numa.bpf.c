// Counts the pages and tasks that automatic NUMA balancing moves in each cgroup.

#include "bpf/counters.h"

/// The reason is the last argument of mm_migrate_pages, which has 7 or 8.
const volatile bool migrate_has_8_arguments = false;

SEC("tp_btf/mm_migrate_pages")
int pages_migrated(const __u64* ctx) {
  __u32 reason = 0;
  // The barrier keeps the compiler from merging the two loads into one at an offset that the verifier cannot know.
  if (migrate_has_8_arguments) {
    reason = ctx[7];
    barrier_var(reason);
  } else {
    reason = ctx[6];
  }
  const __u64 succeeded = ctx[0];
  // Balancing moves a page in the fault of the task that touched it.
  if (succeeded && reason == bpf_core_enum_value(enum migrate_reason, MR_NUMA_MISPLACED)) {
    count_in(counters_of(current_task(), current_cgroup_id()), COUNT_PAGES_MIGRATED, succeeded);
  }
  return 0;
}

SEC("tp_btf/sched_move_numa")
int BPF_PROG(task_moved, struct task_struct* task) {
  count_for(task, COUNT_TASKS_MIGRATED);
  return 0;
}

SEC("tp_btf/sched_swap_numa")
int BPF_PROG(tasks_swapped, struct task_struct* task, int cpu, struct task_struct* other) {
  count_for(task, COUNT_TASKS_MIGRATED);
  if (other) count_for(other, COUNT_TASKS_MIGRATED);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
