#pragma once

// The few kernel types that our programs read. Only the names have to be right: CO-RE finds each field and
// enumerator in the running kernel. A ___suffix marks another shape that the same type has in some kernels.

// clang-format off
#include <linux/types.h>
#include <linux/bpf.h>
#include <stdbool.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_tracing.h>
// clang-format on

enum { KERNEL_THREAD = 0x00200000 };  // PF_KTHREAD, a macro that BTF does not carry

enum cgroup_subsys_id { memory_cgrp_id };
enum migratetype { MIGRATE_MOVABLE };
enum migrate_reason { MR_NUMA_MISPLACED };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct kernfs_node {
  const char* name;
  __u64 id;
};

struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
};

struct cgroup {
  struct cgroup_subsys_state self;
  struct kernfs_node* kn;
};

struct css_set {
  struct cgroup_subsys_state* subsys[1];
  struct cgroup* dfl_cgrp;
};

typedef struct {
  __s64 counter;
} atomic_long_t;

struct page_counter {
  atomic_long_t usage;
  unsigned long max;
};

struct mem_cgroup {
  struct cgroup_subsys_state css;
  struct page_counter memory;
  struct page_counter kmem;
  bool oom_group;
};

typedef struct {
  unsigned long bits[1];
} nodemask_t;

struct mempolicy {
  unsigned short mode;
  nodemask_t nodes;
};

struct mempolicy___before_5_14 {
  union {
    nodemask_t nodes;
  } v;
};

struct percpu_counter {
  __s64 count;
};

typedef struct {
  __s64 counter;
} atomic64_t;

struct mm_struct {
  struct percpu_counter rss_stat[4];
  int map_count;
  atomic_long_t pgtables_bytes;
  atomic64_t pinned_vm;
  atomic_long_t hugetlb_usage;
  struct file* exe_file;
};

struct mm_rss_stat {
  atomic_long_t count[4];
};

struct mm_struct___before_6_2 {
  struct mm_rss_stat rss_stat;
};

struct sched_entity {
  __u64 sum_exec_runtime;
};

struct thread_info {
  __u32 cpu;
};

struct rlimit {
  unsigned long rlim_cur;
};

typedef struct {
  int counter;
} atomic_t;

struct signal_struct {
  atomic_t live;
  int group_exit_code;
  int nr_threads;
  unsigned long maxrss;
  struct rlimit rlim[16];
};

struct task_struct {
  struct thread_info thread_info;
  unsigned int flags;
  int exit_state;
  int exit_code;
  int pid;
  int tgid;
  __u64 start_time;
  __u64 utime;
  __u64 stime;
  char comm[16];
  struct sched_entity se;
  struct mm_struct* mm;
  struct files_struct* files;
  struct nsproxy* nsproxy;
  struct css_set* cgroups;
  struct signal_struct* signal;
  struct task_struct* real_parent;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  struct mempolicy* mempolicy;
  nodemask_t mems_allowed;
  unsigned long* numa_faults;
  unsigned long total_numa_faults;
};

struct task_struct___before_5_16 {
  unsigned int cpu;
};

struct bpf_iter_meta {
  struct seq_file* seq;
};

struct bpf_iter__task {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
};

#include "bpf/kernel_objects.h"

#pragma clang attribute pop

/// A word of kernel memory, where CO-RE cannot name the field.
static __always_inline __u64 read_word(const void* address) {
  __u64 word = 0;
  bpf_probe_read_kernel(&word, sizeof word, address);
  return word;
}

/// A pointer that the verifier follows, as the plain number that a function which is not static takes.
static __always_inline __u64 as_number(const void* pointer) { return read_word(&pointer); }
