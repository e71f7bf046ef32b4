// Counts the threads that start and exit in each cgroup. A process's first thread is one too.

#include "bpf/counters.h"

SEC("tp_btf/sched_process_fork")
int BPF_PROG(thread_started, struct task_struct* parent, struct task_struct* child) {
  count_for(child, COUNT_THREADS_STARTED);
  return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(thread_exited, struct task_struct* task) {
  count_for(task, COUNT_THREADS_EXITED);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
