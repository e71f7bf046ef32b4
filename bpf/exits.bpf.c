// Reports the end of each process whose parent is in another cgroup, as the main process of a container or a service
// has. The agent picks the main one from those, when it sees a target end.

#include "bpf/cgroup.h"
#include "memscout/bpf_exits.h"

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 256 * 1024);
} events SEC(".maps");

__u64 dropped = 0;

SEC("tp_btf/sched_process_exit")
int BPF_PROG(process_exited, struct task_struct* task) {
  struct signal_struct* process = task->signal;
  if (process->live.counter != 0 || task->flags & KERNEL_THREAD) return 0;  // other threads are left
  if (task->cgroups == task->real_parent->cgroups) return 0;                // the common case, without a helper call
  struct cgroup* cgroup = task_cgroup(task);
  if (cgroup == task_cgroup(task->real_parent)) return 0;

  struct exit_event event = {
      .cgroup = cgroup_id(cgroup),
      .parent_cgroup = cgroup_id(cgroup_parent(cgroup)),
      .started_ns = task->group_leader->start_time,
      .ended_ns = bpf_ktime_get_ns(),
      .status = process->group_exit_code ? process->group_exit_code : task->exit_code,
  };
  // The agent reads these once a pass, so it need not be woken.
  if (bpf_ringbuf_output(&events, &event, sizeof event, BPF_RB_NO_WAKEUP)) __sync_fetch_and_add(&dropped, 1);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
