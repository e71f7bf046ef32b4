#pragma once

// The ceilings of shared memory: the sizes of the files that a process maps, and of the node's tmpfs file systems.

#include "bpf/cgroup.h"
#include "memscout/bpf_holdings.h"

enum { SHMEM_FILE_SYSTEM = 0x01021994, MAPPED_SHARED = 0x80 };  // TMPFS_MAGIC and VM_MAYSHARE
enum { MOST_SHARED_FILES = 4096, SUPERBLOCKS_PER_STEP = 128, MOST_SUPERBLOCK_STEPS = 512 };

/// By inode, since a file can be mapped in several pieces. The agent empties it after each run.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, MOST_SHARED_FILES);
  __type(key, __u64);
  __type(value, struct shared_file);
} shared_files SEC(".maps");

struct tmpfs_usage tmpfs_found[MOST_TMPFS_LISTED] = {};
__u32 tmpfs_count = 0;
__u64 next_superblock = 0;

static __always_inline void add_if_shared_memory(struct vm_area_struct* mapping) {
  struct inode* inode = BPF_CORE_READ(mapping, vm_file, f_inode);
  if (!inode || !(BPF_CORE_READ(mapping, vm_flags) & MAPPED_SHARED)) return;
  if (BPF_CORE_READ(inode, i_sb, s_magic) != SHMEM_FILE_SYSTEM) return;
  const __u64 key = (__u64)inode;
  const struct shared_file file = {BPF_CORE_READ(inode, i_size), BPF_CORE_READ(inode, i_mapping, nrpages)};
  bpf_map_update_elem(&shared_files, &key, &file, BPF_ANY);
}

/// A tmpfs without a size keeps no count of its pages, and is no bound either.
__noinline int add_if_tmpfs(__u64 address) {
  struct super_block* superblock = (void*)address;
  if (BPF_CORE_READ(superblock, s_magic) != SHMEM_FILE_SYSTEM) return 0;
  struct shmem_sb_info* tmpfs = BPF_CORE_READ(superblock, s_fs_info);
  const __s64 used = BPF_CORE_READ(tmpfs, used_blocks.count);
  __u64 index = tmpfs_count;
  barrier_var(index);
  if (used <= 0 || index >= MOST_TMPFS_LISTED) return 0;
  struct tmpfs_usage* found = &tmpfs_found[index];
  found->used_pages = used;
  found->device = BPF_CORE_READ(superblock, s_dev);
  found->size_pages = BPF_CORE_READ(tmpfs, max_blocks);
  tmpfs_count++;
  return 0;
}

/// Goes on from `next_superblock`, and returns whether it has come round to `first`.
__noinline int add_some_superblocks(__u64 first) {
  const __u64 link = bpf_core_field_offset(struct super_block, s_list);
  for (int i = 0; i < SUPERBLOCKS_PER_STEP; i++) {
    add_if_tmpfs(next_superblock);
    next_superblock = read_word((void*)next_superblock + link) - link;
    if (next_superblock == first) return true;
  }
  return false;
}

/// The agent runs this itself; it is never attached. All superblocks are on one ring, so that of the agent's own
/// program leads to the rest. The ring is read without its lock: an unmount can cut the walk short, and it then returns
/// false.
SEC("raw_tp")
int list_tmpfs(void* ctx) {
  struct task_struct* task = current_task();
  const __u64 first = (__u64)BPF_CORE_READ(task, mm, exe_file, f_inode, i_sb);
  next_superblock = first;
  tmpfs_count = 0;
  for (int step = 0; step < MOST_SUPERBLOCK_STEPS; step++) {
    if (add_some_superblocks(first)) return true;
  }
  return false;
}
