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
  struct cgroup_counters* found = counters_of(task, typed_task_cgroup_id(task));
  count_in(found, COUNT_THREADS_EXITED, 1);
  // A parent's own count of these times leaves out the children that it does not wait for, as many servers do not.
  if (bpf_ktime_get_ns() - task->group_leader->start_time >= long_lived_ns) return 0;
  if (task->utime) count_in(found, COUNT_SHORT_LIVED_USER_NS, task->utime);
  if (task->stime) count_in(found, COUNT_SHORT_LIVED_KERNEL_NS, task->stime);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
