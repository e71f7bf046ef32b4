#pragma once

// A task's NUMA memory policy.

#include "bpf/kernel.h"

enum { POLICY_BIND = 2, POLICY_INTERLEAVE = 3, POLICY_WEIGHTED_INTERLEAVE = 6 };  // MPOL_* of set_mempolicy(2)

/// NULL if it has none, or the kernel is built without NUMA.
static __always_inline struct mempolicy* task_policy(struct task_struct* task) {
  return bpf_core_field_exists(task->mempolicy) ? BPF_CORE_READ(task, mempolicy) : NULL;
}

/// The same for a program's argument, without a helper call.
static __always_inline struct mempolicy* typed_task_policy(struct task_struct* task) {
  return bpf_core_field_exists(task->mempolicy) ? task->mempolicy : NULL;
}

/// Its first 64 nodes, as bits.
static __always_inline __u64 policy_nodes(struct mempolicy* policy) {
  if (bpf_core_field_exists(policy->nodes)) return read_word(&policy->nodes);
  return read_word(&((struct mempolicy___before_5_14*)policy)->v.nodes);
}
