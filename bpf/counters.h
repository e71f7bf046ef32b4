#pragma once

// The per-cgroup counters. Each program is loaded apart, and the agent gives them all the same map.

#include "bpf/cgroup.h"
#include "memscout/bpf_shared.h"

struct {
  __uint(type, BPF_MAP_TYPE_HASH);  // preallocated: one of its users runs inside the page allocator
  __uint(max_entries, 1);           // sized by the agent
  __type(key, struct cgroup_node_key);
  __type(value, struct cgroup_counters);
} counters SEC(".maps");

/// Set by the loader: each NUMA node counts in entries of its own.
const volatile bool sharded = false;

__u64 dropped = 0;

/// The counters of `task`, whose cgroup is `id`. NULL when the map is full, which is counted.
static __always_inline struct cgroup_counters* counters_of(struct task_struct* task, __u64 id) {
  const struct cgroup_node_key key = {.cgroup = id,
                                      .node = sharded ? (__u64)bpf_get_numa_node_id() % COUNTER_SHARDS : 0};
  struct cgroup_counters* found = bpf_map_lookup_elem(&counters, &key);
  if (found) return found;

  struct cgroup_counters fresh = {};
  struct cgroup* cgroup = task_cgroup(task);
  for (int i = 0; i < COUNTER_ANCESTORS; i++) {
    cgroup = cgroup_parent(cgroup);
    if (!cgroup) break;
    fresh.ancestors[i] = cgroup_id(cgroup);
  }
  bpf_map_update_elem(&counters, &key, &fresh, BPF_NOEXIST);  // losing a race to another CPU is as good
  found = bpf_map_lookup_elem(&counters, &key);
  if (!found) __sync_fetch_and_add(&dropped, 1);
  return found;
}

static __always_inline void count_in(struct cgroup_counters* found, enum counter_kind kind, __u64 amount) {
  if (found) __sync_fetch_and_add(&found->counts[kind], amount);
}

/// `task` must be an argument of the program.
static __always_inline void count_for(struct task_struct* task, enum counter_kind kind) {
  count_in(counters_of(task, typed_task_cgroup_id(task)), kind, 1);
}
