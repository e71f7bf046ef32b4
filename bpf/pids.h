#pragma once

// Ids as the agent sees them in /proc. Where the node is itself a container, as in kind, they are not the kernel's own.

#include "bpf/cgroup.h"

enum { DEEPEST_PID_NAMESPACE = 32 };  // MAX_PID_NS_LEVEL

/// Set by the loader: the inode of the agent's pid namespace, or 0 for the kernel's first.
const volatile __u32 nested_pid_namespace = 0;

/// A task has one id for each namespace from the first down to its own. Not static, so that it is verified only once.
__noinline int id_in_nested_namespace(__u64 task) {
  struct pid* pid = BPF_CORE_READ((struct task_struct*)task, thread_pid);
  const __u32 deepest = BPF_CORE_READ(pid, level);
  const void* ids = (void*)pid + bpf_core_field_offset(struct pid, numbers);
  for (__u32 level = 1; level <= DEEPEST_PID_NAMESPACE && level <= deepest; level++) {
    const struct upid* id = ids + (__u64)level * bpf_core_type_size(struct upid);
    if (BPF_CORE_READ(id, ns, ns.inum) == nested_pid_namespace) return BPF_CORE_READ(id, nr);
  }
  return 0;
}

/// 0 for a task that the agent cannot see, like the next three.
static __always_inline __u32 thread_id_of(struct task_struct* task) {
  return nested_pid_namespace ? id_in_nested_namespace(as_number(task)) : BPF_CORE_READ(task, pid);
}

static __always_inline __u32 pid_of(struct task_struct* task) {
  return nested_pid_namespace ? thread_id_of(BPF_CORE_READ(task, group_leader)) : (__u32)BPF_CORE_READ(task, tgid);
}

static __always_inline __u32 current_thread_id(void) {
  return nested_pid_namespace ? thread_id_of(current_task()) : (__u32)bpf_get_current_pid_tgid();
}

static __always_inline __u32 current_pid(void) {
  return nested_pid_namespace ? pid_of(current_task()) : bpf_get_current_pid_tgid() >> 32;
}
