// Counts the page faults that each cgroup takes in user mode. This hook is hot, so the agent rations it.

#include "bpf/arch.h"
#include "bpf/counters.h"

static __always_inline int count_user_fault(void) {
  count_in(counters_of(current_task(), current_cgroup_id()), COUNT_USER_FAULTS, 1);
  return 0;
}

#ifdef FAULTS_ARE_PERF_EVENTS
SEC("perf_event")
int any_fault(const registers_t* at) { return is_user_address(at->REG_INSTRUCTION) ? count_user_fault() : 0; }
#else
SEC("tp_btf/page_fault_user")
int BPF_PROG(user_fault) { return count_user_fault(); }
#endif

char LICENSE[] SEC("license") = "Dual BSD/GPL";
