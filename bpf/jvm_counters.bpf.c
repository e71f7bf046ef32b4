// Copies the counters of one JVM from its mapping of /tmp/hsperfdata_USER/PID, whoever owns it and wherever it is
// mounted. These are two programs since copying takes the lock that the iterator of mappings holds.

#include "bpf/jvm_counters.h"

#include "bpf/kernel.h"

enum { VM_WRITABLE = 0x2, VM_IS_SHARED = 0x8 };
// The low bits of an entry in a file's page cache.
enum { ENTRY_TAG = 3, ENTRY_IS_EVICTED = 1, ENTRY_IS_NODE = 2 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct xa_node {
  unsigned char shift;
  void* slots[JVM_COUNTER_PAGES];
};

struct xarray {
  void* xa_head;
};

struct address_space {
  struct xarray i_pages;
};

struct file___with_cache {
  struct address_space* f_mapping;
};

struct vm_area_struct___with_range {
  unsigned long vm_start;
  unsigned long vm_end;
};

#pragma clang attribute pop

// The agent clears these before each run.
__u64 start = 0;
__u32 cached_pages = 0;  ///< As bits, like the next.
__u32 copied_pages = 0;

char pages[JVM_COUNTER_PAGES][JVM_COUNTER_PAGE_BYTES] = {};

static __always_inline bool is_counters_file(struct file* file) {
  static const char folder[] = "hsperfdata_";
  char name[sizeof folder] = {};
  bpf_probe_read_kernel_str(name, sizeof name, BPF_CORE_READ(file, f_path.dentry, d_parent, d_name.name));
  for (unsigned index = 0; index < sizeof folder; index++) {
    if (name[index] != folder[index]) return false;
  }
  return true;
}

/// Those that can be read without waking a disk. A file this small has one node of entries.
static __always_inline __u32 pages_in_cache(struct file* file) {
  const __u64 head = (__u64)BPF_CORE_READ((struct file___with_cache*)file, f_mapping, i_pages.xa_head);
  if ((head & ENTRY_TAG) != ENTRY_IS_NODE) return head && !(head & ENTRY_IS_EVICTED);
  struct xa_node* node = (void*)(head - ENTRY_IS_NODE);
  __u64 entries[JVM_COUNTER_PAGES] = {};
  if (BPF_CORE_READ(node, shift) != 0) return 0;
  bpf_core_read(entries, sizeof entries, &node->slots);
  __u32 cached = 0;
  for (unsigned index = 0; index < JVM_COUNTER_PAGES; index++) {
    if (entries[index] && !(entries[index] & ENTRY_IS_EVICTED)) cached |= 1U << index;
  }
  return cached;
}

SEC("iter/task_vma")
int find_counters(struct bpf_iter__task_vma* ctx) {
  struct vm_area_struct* vma = ctx->vma;
  if (!vma || start) return 0;
  // A tool such as jstat maps other JVMs' files too, but only to read them.
  if ((BPF_CORE_READ(vma, vm_flags) & (VM_WRITABLE | VM_IS_SHARED)) != (VM_WRITABLE | VM_IS_SHARED)) return 0;
  struct file* file = BPF_CORE_READ(vma, vm_file);
  struct vm_area_struct___with_range* range = (void*)vma;
  const __u64 first = BPF_CORE_READ(range, vm_start);
  if (!file || BPF_CORE_READ(range, vm_end) - first < sizeof pages || !is_counters_file(file)) return 0;
  start = first;
  cached_pages = pages_in_cache(file);
  return 0;
}

SEC("iter.s/task")
int copy_counters(struct bpf_iter__task* ctx) {
  struct task_struct* task = ctx->task;
  if (!task || !start) return 0;
#pragma unroll
  for (unsigned index = 0; index < JVM_COUNTER_PAGES; index++) {
    if (!(cached_pages >> index & 1)) continue;
    const void* page = (void*)start + index * JVM_COUNTER_PAGE_BYTES;
    if (bpf_copy_from_user_task(pages[index], JVM_COUNTER_PAGE_BYTES, page, task, 0) == 0) copied_pages |= 1U << index;
  }
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
