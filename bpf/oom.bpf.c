// Reports each OOM kill with all that is needed to explain it, since its cgroup may be gone a moment later.
//
// The OOM killer sends its victim SIGKILL and then marks it, on one CPU and under one lock. Neither event will do
// alone: the kernel sends SIGKILL for other reasons, it also marks tasks that were dying anyway, and on older kernels
// the mark carries only a pid.

#include "bpf/pids.h"
#include "bpf/policy.h"
#include "bpf/resident.h"
#include "memscout/bpf_shared.h"

enum { SIGNAL_KILL = 9, SENT_BY_KERNEL = 1 };

struct killing {
  __u64 task;
  __u32 thread;
  struct oom_event event;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct killing);
} last_killed SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 256 * 1024);
} events SEC(".maps");

__u64 dropped = 0;

static __always_inline struct killing* this_cpus_killing(void) {
  const __u32 first = 0;
  return bpf_map_lookup_elem(&last_killed, &first);
}

/// Returns the length of the names.
static __always_inline __u64 describe_cgroups(struct task_struct* victim, struct oom_event* event) {
  __u64 used = 0;
  event->levels = 0;
  struct cgroup* cgroup = task_cgroup(victim);
  for (int level = 0; level < OOM_LEVELS && used < OOM_PATH_BYTES; level++) {
    struct cgroup* parent = cgroup_parent(cgroup);
    if (!parent) break;
    const char* name = BPF_CORE_READ(cgroup, kn, name);
    barrier_var(used);  // so that the mask, which the verifier needs, is not optimised away
    const long length = bpf_probe_read_kernel_str(&event->names[used & (OOM_PATH_BYTES - 1)], OOM_NAME_BYTES, name);
    if (length <= 0) break;
    used += length;
    event->cgroups[level] = cgroup_id(cgroup);
    event->levels = level + 1;
    cgroup = parent;
  }
  return used;
}

static __always_inline void describe_limits(struct task_struct* victim, struct oom_event* event) {
  // A pod's limit is often its one container's, and then a page or two tighter. The inner one wins such a tie.
  const __s64 tie_pages = 256;
  __s64 least_room = 0;
  event->tightest_cgroup = 0;
  event->whole_group = 0;
  struct cgroup_subsys_state* css = task_memory_css(victim);
  for (int level = 0; level < OOM_LEVELS && css; level++) {
    struct mem_cgroup* group = (void*)css - bpf_core_field_offset(struct mem_cgroup, css);
    const __s64 usage = BPF_CORE_READ(group, memory.usage.counter);
    const __s64 limit = (__s64)BPF_CORE_READ(group, memory.max);
    event->whole_group |= BPF_CORE_READ(group, oom_group);
    if (level == 0 || limit - usage + tie_pages < least_room) {
      least_room = limit - usage;
      event->tightest_cgroup = cgroup_id(BPF_CORE_READ(css, cgroup));
      event->tightest_usage_pages = usage;
      event->tightest_limit_pages = limit;
      event->tightest_kernel_pages = bpf_core_field_exists(group->kmem) ? BPF_CORE_READ(group, kmem.usage.counter) : 0;
    }
    css = BPF_CORE_READ(css, parent);
  }
}

static __always_inline void describe_trigger(struct oom_event* event) {
  struct task_struct* task = current_task();
  event->trigger_cgroup = BPF_CORE_READ(task, flags) & KERNEL_THREAD ? 0 : current_cgroup_id();
  event->trigger_nodes = bpf_core_field_exists(task->mems_allowed) ? read_word(&task->mems_allowed) : ~0ULL;
  struct mempolicy* policy = task_policy(task);
  if (policy && BPF_CORE_READ(policy, mode) == POLICY_BIND) event->trigger_nodes &= policy_nodes(policy);
}

SEC("raw_tp/signal_generate")
int BPF_PROG(signal_sent, int signal, __u64 info, struct task_struct* task) {
  if (signal != SIGNAL_KILL || info != SENT_BY_KERNEL) return 0;
  struct killing* killing = this_cpus_killing();
  if (!killing) return 0;
  killing->task = (__u64)task;
  killing->thread = BPF_CORE_READ(task, pid);
  return 0;
}

SEC("raw_tp/mark_victim")
int BPF_PROG(victim_marked, __u64 task_or_pid) {
  struct killing* killing = this_cpus_killing();
  if (!killing || !killing->task || (task_or_pid != killing->task && task_or_pid != killing->thread)) return 0;
  struct task_struct* victim = (void*)killing->task;
  killing->task = 0;
  if (BPF_CORE_READ(victim, pid) != (int)killing->thread) return 0;  // an old signal to a task long since freed

  struct oom_event* event = &killing->event;
  event->pid = pid_of(victim);
  if (!event->pid) event->pid = BPF_CORE_READ(victim, tgid);  // as in the kernel's log
  BPF_CORE_READ_STR_INTO(&event->command, victim, group_leader, comm);
  struct mm_struct* mm = BPF_CORE_READ(victim, mm);
  event->anon_pages = resident_pages(mm, RSS_ANON);
  event->file_pages = resident_pages(mm, RSS_FILE);
  event->shmem_pages = resident_pages(mm, RSS_SHMEM);
  event->page_table_bytes = BPF_CORE_READ(mm, pgtables_bytes.counter);
  describe_limits(victim, event);
  describe_trigger(event);

  __u64 size = __builtin_offsetof(struct oom_event, names) + describe_cgroups(victim, event);
  barrier_var(size);
  if (size > sizeof *event) size = sizeof *event;
  if (bpf_ringbuf_output(&events, event, size, 0)) __sync_fetch_and_add(&dropped, 1);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
