// Counts the page faults that each cgroup takes in user mode. This hook is hot, so the agent rations it.

#include "bpf/counters.h"

SEC("tp_btf/page_fault_user")
int BPF_PROG(user_fault) {
  struct cgroup_counters* found = counters_of(current_task(), current_cgroup_id());
  if (found) __sync_fetch_and_add(&found->counts[COUNT_USER_FAULTS], 1);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
