// Counts the threads that start and exit in each cgroup. A process's first thread is one too.

#include "bpf/counters.h"

/// Set by the loader: the age from which a process's starts are also counted apart.
const volatile __u64 long_lived_ns = 0;

SEC("tp_btf/sched_process_fork")
int BPF_PROG(thread_started, struct task_struct* parent, struct task_struct* child) {
  struct cgroup_counters* found = counters_of(child, typed_task_cgroup_id(child));
  count_in(found, COUNT_THREADS_STARTED, 1);
  if (child->start_time - parent->group_leader->start_time < long_lived_ns) return 0;
  if (child->pid == child->tgid) {
    count_in(found, COUNT_FORKS_BY_LONG_LIVED, 1);
  } else {
    count_in(found, COUNT_THREADS_BY_LONG_LIVED, 1);
  }
  return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(thread_exited, struct task_struct* task) {
  count_for(task, COUNT_THREADS_EXITED);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
