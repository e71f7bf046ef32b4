// Finds and copies the counters of one JVM, whoever owns it and whatever its namespaces. These are two programs since
// copying takes the lock that the iterator of mappings holds.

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

struct address_space___with_pages {
  struct xarray i_pages;
};

struct file___with_cache {
  struct address_space___with_pages* f_mapping;
};

struct vm_area_struct___with_range {
  unsigned long vm_start;
  unsigned long vm_end;
};

#pragma clang attribute pop

// What find_counters finds, and then what copy_counters copies.
__u64 start = 0;
__u32 cached_pages = 0;  ///< As bits, like the next. What find_counters gives counts in the kernel's pages.
__u32 copied_pages = 0;
// The zero-initialised variables of libjvm.so, which follow its last mapping.
__u64 variables_start = 0;
__u64 variables_end = 0;

char pages[JVM_COUNTER_PAGES][JVM_COUNTER_PAGE_BYTES] = {};

enum { LONGEST_PREFIX = 16 };

static __always_inline bool name_starts_with(struct dentry* dentry, const char* prefix, unsigned length) {
  char name[LONGEST_PREFIX] = {};
  bpf_probe_read_kernel_str(name, sizeof name, BPF_CORE_READ(dentry, d_name.name));
  for (unsigned index = 0; index < length; index++) {
    if (name[index] != prefix[index]) return false;
  }
  return true;
}
#define NAME_STARTS_WITH(dentry, prefix) name_starts_with(dentry, prefix, sizeof(prefix) - 1)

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
  const __u64 flags = BPF_CORE_READ(vma, vm_flags);
  if (!(flags & VM_WRITABLE)) return 0;
  struct vm_area_struct___with_range* range = (void*)vma;
  const __u64 first = BPF_CORE_READ(range, vm_start);
  const __u64 end = BPF_CORE_READ(range, vm_end);
  struct file* file = BPF_CORE_READ(vma, vm_file);
  if (!file) {
    if (first == variables_start) variables_end = end;
    return 0;
  }
  struct dentry* dentry = BPF_CORE_READ(file, f_path.dentry);
  if (NAME_STARTS_WITH(dentry, "libjvm.so")) variables_start = end;
  if (!(flags & VM_IS_SHARED) || end - first < sizeof pages) return 0;
  if (!NAME_STARTS_WITH(BPF_CORE_READ(dentry, d_parent), "hsperfdata_")) return 0;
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
