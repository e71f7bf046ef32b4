// Counts the faults by which automatic NUMA balancing learns what each cgroup touches. They have no tracepoint, and a
// cgroup's files count them only since Linux 6.12.

#include "bpf/counters.h"

/// Every such fault asks this. One whose page then fails to move never reaches task_numa_fault.
SEC("fentry/mpol_misplaced")
int hint_fault(void* ctx) {
  count_in(counters_of(current_task(), current_cgroup_id()), COUNT_HINT_FAULTS, 1);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
