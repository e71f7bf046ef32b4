// The stacks that create a profiled cgroup's threads and processes.

#include "bpf/stack_capture.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

SEC("tp_btf/sched_process_fork")
int BPF_PROG(thread_stack, struct task_struct* parent, struct task_struct* child) {
  (void)parent;  // it is the current task
  const struct stack_watch* watch = current_watch();
  if (!watch) return 0;
  const __u32 thread = thread_id_of(child);
  if (child->pid == child->tgid) {
    send_if_sampled(watch, STREAM_FORKS, thread, thread, entry_registers());
  } else {
    send_if_sampled(watch, STREAM_THREADS, thread, thread, entry_registers());
  }
  return 0;
}
