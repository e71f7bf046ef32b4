#pragma once

// A task's cgroup in the hierarchy that has the memory controller: the one whose folders the agent walks.

#include "bpf/kernel.h"

/// Set by the loader: the memory controller is on cgroup v1.
const volatile bool memory_on_v1 = false;

static __always_inline struct cgroup_subsys_state** memory_css_slot(struct css_set* set) {
  const __u64 index = bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id);
  return (void*)set + bpf_core_field_offset(struct css_set, subsys) + index * sizeof(void*);
}

static __always_inline struct cgroup_subsys_state* task_memory_css(struct task_struct* task) {
  return (void*)read_word(memory_css_slot(BPF_CORE_READ(task, cgroups)));
}

static __always_inline struct cgroup* task_cgroup(struct task_struct* task) {
  if (!memory_on_v1) return BPF_CORE_READ(task, cgroups, dfl_cgrp);
  struct cgroup_subsys_state* css = task_memory_css(task);
  return BPF_CORE_READ(css, cgroup);
}

static __always_inline __u64 cgroup_id(struct cgroup* cgroup) { return BPF_CORE_READ(cgroup, kn, id); }

/// NULL for the root.
static __always_inline struct cgroup* cgroup_parent(struct cgroup* cgroup) {
  return BPF_CORE_READ(cgroup, self.parent, cgroup);
}

static __always_inline struct task_struct* current_task(void) { return (void*)bpf_get_current_task(); }

static __always_inline __u64 task_cgroup_id(struct task_struct* task) { return cgroup_id(task_cgroup(task)); }

/// The same for a program's argument, whose type the verifier knows. That saves a helper call for each pointer.
static __always_inline __u64 typed_task_cgroup_id(struct task_struct* task) {
  struct cgroup* cgroup = memory_on_v1 ? (*memory_css_slot(task->cgroups))->cgroup : task->cgroups->dfl_cgrp;
  return cgroup->kn->id;
}

static __always_inline __u64 current_cgroup_id(void) {
  return memory_on_v1 ? task_cgroup_id(current_task()) : bpf_get_current_cgroup_id();
}
