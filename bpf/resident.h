#pragma once

// A process's own counts of its pages.

#include "bpf/kernel.h"

enum { RSS_FILE = 0, RSS_ANON = 1, RSS_SWAP = 2, RSS_SHMEM = 3 };  // MM_FILEPAGES and so on, of linux/mm_types_task.h

/// Each CPU keeps a part of the count to itself for a while, so it is a little off, and may be negative.
static __always_inline __s64 resident_pages(struct mm_struct* mm, __u64 type) {
  struct mm_struct___before_6_2* old = (void*)mm;
  if (bpf_core_field_exists(old->rss_stat.count)) {
    return (__s64)read_word((void*)&old->rss_stat.count + type * sizeof(__s64));
  }
  struct percpu_counter* counter = (void*)&mm->rss_stat + type * bpf_core_type_size(struct percpu_counter);
  return BPF_CORE_READ(counter, count);
}
