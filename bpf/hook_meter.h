#pragma once

// Meters what a hook that the whole node passes costs each cgroup, and calls for a rest when one has paid too much.
//
// Each cgroup has a token bucket. It earns a share of the CPU time of its tasks and pays for their passes. Only one
// pass in PASSES_PER_LOOK is looked at, and it pays for them all. The buckets outlast the hook's rests, so a debt that
// was run up before the agent could take the hook off is paid back in full.

#include "bpf/stack_capture.h"

enum {
  PASSES_PER_LOOK = 64,
  /// A bucket's capacity: the faults of some 400 MB, so that a program's start does not call for a rest.
  MOST_CREDIT_NS = 20 * 1000 * 1000,
  /// Of the time that a task ran before it was first looked at, this much counts: the whole life of a short command.
  MOST_EARLIER_RUNTIME_NS = 16 * 1000 * 1000,
  MILLION = 1000 * 1000,
};

struct hook_bucket {
  __s64 credit_ns;
  __u64 counted_ns;  ///< On the monotonic clock.
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u32);
} hook_passes SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 2048);
  __type(key, __u64);  // the cgroup
  __type(value, struct hook_bucket);
} hook_buckets SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 4096);
  __type(key, __u32);    // the thread
  __type(value, __u64);  // its CPU time at the last look
} hook_runtimes SEC(".maps");

// Set by the agent before it attaches the hook.
__u32 pass_ns = 0;  ///< What one pass costs.
__u32 agent_pid = 0;
/// What the hook may cost a cgroup, in parts per million of its CPU time.
__u32 suspect_ppm = 0, bystander_ppm = 0;
/// A cgroup is counted as using this much of one CPU, over what it does use.
__u32 suspect_idle_percent = 0, bystander_idle_percent = 0;

/// How long the hook must stay off for the emptiest bucket to fill again. The agent clears it.
__u64 hook_rest_ns = 0;

static __always_inline __u64 runtime_since_last_look(void) {
  const __u32 thread = bpf_get_current_pid_tgid();
  struct task_struct* task = current_task();
  const __u64 runtime = BPF_CORE_READ(task, se.sum_exec_runtime);
  __u64* known = bpf_map_lookup_elem(&hook_runtimes, &thread);
  if (known && *known <= runtime) {
    const __u64 since = runtime - *known;
    *known = runtime;
    return since;
  }
  bpf_map_update_elem(&hook_runtimes, &thread, &runtime, BPF_ANY);
  return runtime < MOST_EARLIER_RUNTIME_NS ? runtime : MOST_EARLIER_RUNTIME_NS;
}

static __always_inline void call_for_rest(__u64 rest_ns) {
  const bool is_first_call = hook_rest_ns == 0;
  if (rest_ns > hook_rest_ns) hook_rest_ns = rest_ns;
  if (!is_first_call) return;
  struct stack_event for_nobody;
  __builtin_memset(&for_nobody, 0, sizeof for_nobody);
  bpf_ringbuf_output(&stack_events, &for_nobody, sizeof for_nobody, BPF_RB_FORCE_WAKEUP);
}

/// Not static, so that the passes which are not looked at do not pay for its stack frame. CPUs that race for a bucket
/// lose a look's cost along with its income.
__noinline int charge_for_passes(void) {
  if (current_pid() == agent_pid) return 0;
  const __u64 cost_ns = (__u64)PASSES_PER_LOOK * pass_ns;
  const __u64 cgroup = current_cgroup_id();
  const struct stack_watch* watch = bpf_map_lookup_elem(&stack_watches, &cgroup);
  struct stack_losses* losses = watch ? bpf_map_lookup_elem(&stack_losses, &watch->session) : NULL;
  if (losses) __sync_fetch_and_add(&losses->hook_ns, cost_ns);

  const __u64 now = bpf_ktime_get_ns();
  const __u64 ran_ns = runtime_since_last_look();
  struct hook_bucket* bucket = bpf_map_lookup_elem(&hook_buckets, &cgroup);
  if (!bucket) {
    const struct hook_bucket full = {MOST_CREDIT_NS, now};
    bpf_map_update_elem(&hook_buckets, &cgroup, &full, BPF_NOEXIST);
    return 0;
  }
  const __u32 ppm = watch ? suspect_ppm : bystander_ppm;
  const __u32 idle_percent = watch ? suspect_idle_percent : bystander_idle_percent;
  const __u64 counted_ns = bucket->counted_ns;
  const __u64 idle_ns = now > counted_ns ? (now - counted_ns) / 100 * idle_percent : 0;
  const __s64 earned_ns = (__s64)((ran_ns + idle_ns) / 1000 * ppm / 1000);
  __s64 credit_ns = bucket->credit_ns + earned_ns;
  if (credit_ns > MOST_CREDIT_NS) credit_ns = MOST_CREDIT_NS;
  credit_ns -= (__s64)cost_ns;
  bucket->credit_ns = credit_ns;
  bucket->counted_ns = now;
  if (credit_ns < 0) call_for_rest((__u64)(MOST_CREDIT_NS - credit_ns) * MILLION / ppm);
  return 0;
}

/// To be called at every pass, before anything else.
static __always_inline void meter_pass(void) {
  const __u32 only = 0;
  __u32* passes = bpf_map_lookup_elem(&hook_passes, &only);
  if (passes && ++*passes % PASSES_PER_LOOK == 0) charge_for_passes();
}
