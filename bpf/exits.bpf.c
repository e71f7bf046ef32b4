// Reports the end of each process whose parent is in another cgroup, as the main process of a container or a service
// has. The agent picks the main one from those, when it sees a target end. It also reports children that were large
// and lived long enough for a pass to see them.

#include "bpf/pids.h"
#include "memscout/bpf_exits.h"

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 256 * 1024);
} events SEC(".maps");

__u64 dropped = 0;

enum {
  LEAST_CHILD_PAGES = 256,           // 4 MiB in the largest pages that a node may have, and less in others
  SHORTEST_CHILD_LIFE_NS = 1 << 30,  // about a second, which leaves out nearly all that a build or a script starts
};

SEC("tp_btf/sched_process_exit")
int BPF_PROG(process_exited, struct task_struct* task) {
  struct signal_struct* process = task->signal;
  if (process->live.counter != 0 || task->flags & KERNEL_THREAD) return 0;  // other threads are left
  const __u64 now_ns = bpf_ktime_get_ns();
  const bool is_notable =
      process->maxrss >= LEAST_CHILD_PAGES && now_ns - task->group_leader->start_time >= SHORTEST_CHILD_LIFE_NS;
  if (task->cgroups == task->real_parent->cgroups && !is_notable) return 0;  // the common case
  struct cgroup* cgroup = task_cgroup(task);
  const bool is_child = cgroup == task_cgroup(task->real_parent);
  if (is_child && !is_notable) return 0;

  struct exit_event event = {
      .cgroup = cgroup_id(cgroup),
      .parent_cgroup = cgroup_id(cgroup_parent(cgroup)),
      .started_ns = task->group_leader->start_time,
      .ended_ns = now_ns,
      .status = process->group_exit_code ? process->group_exit_code : task->exit_code,
      .pid = pid_of(task),
      .is_child = is_child,
  };
  // The agent reads these once a pass, so it need not be woken.
  if (bpf_ringbuf_output(&events, &event, sizeof event, BPF_RB_NO_WAKEUP)) __sync_fetch_and_add(&dropped, 1);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
