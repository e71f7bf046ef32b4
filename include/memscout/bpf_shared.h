#pragma once

// The layouts that the always-on BPF programs and the agent share. This is both C and C++.

#include <linux/types.h>

#ifndef __cplusplus
#define static_assert _Static_assert
#endif

enum counter_kind {
  COUNT_THREADS_STARTED,
  COUNT_THREADS_EXITED,
  COUNT_USER_FAULTS,
  COUNT_ALLOCATIONS,
  COUNT_LOCAL_PAGES,
  COUNT_REMOTE_PAGES,
  COUNT_PAGES_MIGRATED,
  COUNT_TASKS_MIGRATED,
  COUNT_HINT_FAULTS,
  COUNT_THREADS_BY_LONG_LIVED,
  COUNT_FORKS_BY_LONG_LIVED,
  COUNT_SHORT_LIVED_USER_NS,
  COUNT_SHORT_LIVED_KERNEL_NS,
  COUNT_LIMIT_RECLAIM_NS,
  COUNT_DIRECT_RECLAIM_NS,
  COUNT_NODE_RECLAIM_NS,
  COUNT_COMPACTION_NS,
  COUNTER_KINDS
};

enum {
  COUNTER_ANCESTORS = 3,
  COUNTER_SHARDS = 4,
  MOST_CPUS = 8192,
  NODES_IN_MASK = 64,
  OOM_LEVELS = 16,
  OOM_NAME_BYTES = 256,
  OOM_PATH_BYTES = 2048,
};

/// A cgroup has one entry for each NUMA node that it runs on, so that sockets do not fight over a cache line.
struct cgroup_node_key {
  __u64 cgroup;
  __u64 node;
};

struct cgroup_counters {
  __u64 counts[COUNTER_KINDS];
  __u64 ancestors[COUNTER_ANCESTORS];  ///< Nearest first. They place a child that ended before the agent saw it.
};

/// What the task iterator remembers of a thread from one pass to the next.
struct task_memory {
  __u64 start_time_ns;  ///< Tells a new thread from an old one with the same id.
  __u64 runtime_ns;
  __u64 last_ran_ns;
  __u64 seen_ns;
};

struct task_totals {
  __u64 runtime_ns;  ///< Since the previous pass.
  __u64 interleaving_ns;
  __u64 sampled_ns;  ///< As in SampledAccesses, like the next.
  __u64 far_ns;
  __u64 bound_nodes;  ///< The first 64 nodes of all MPOL_BIND policies, as bits.
  __u32 bound_threads;
  __u32 threads;
  __u32 processes;
  __u32 idle;
  __u32 zombies;
  __u32 unused;
};

struct oom_event {
  __u64 cgroups[OOM_LEVELS];  ///< The victim's cgroup and its ancestors, innermost first, without the root.
  __u64 tightest_cgroup;      ///< Of those, the one with the least room under its limit.
  __u64 tightest_usage_pages;
  __u64 tightest_limit_pages;
  __s64 tightest_kernel_pages;  ///< 0 on cgroup v2, which does not keep this count.
  __u64 trigger_cgroup;         ///< Of the task whose allocation failed; 0 for a kernel thread.
  __u64 trigger_nodes;          ///< The first 64 nodes that it could take memory from, as bits.
  __s64 anon_pages;
  __s64 file_pages;
  __s64 shmem_pages;
  __u64 page_table_bytes;
  __u32 pid;
  __u16 levels;
  __u16 whole_group;  ///< One of the cgroups has memory.oom.group set.
  char command[16];
  char names[OOM_PATH_BYTES + OOM_NAME_BYTES];  ///< One for each level, each ended by a NUL. Sent only as far as used.
};

static_assert(sizeof(struct cgroup_node_key) == 16, "shared layout");
static_assert(sizeof(struct cgroup_counters) == 160, "shared layout");
static_assert(sizeof(struct task_memory) == 32, "shared layout");
static_assert(sizeof(struct task_totals) == 64, "shared layout");
static_assert(sizeof(struct oom_event) == 2536, "shared layout");
