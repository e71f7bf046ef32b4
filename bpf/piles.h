#pragma once

// Counts things that are alike in piles, and writes down the path of each pile of files once.

#include "bpf/kernel.h"
#include "memscout/bpf_holdings.h"

enum { MOST_PATH_STEPS = 40 };

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, (PILE_LEVELS + 1) * PILES_PER_LEVEL);
  __type(key, struct pile_key);
  __type(value, struct pile_count);
} piles SEC(".maps");

// The agent runs one iterator at a time, and empties the map and zeroes `piles_made` after each.
__u32 piles_made = 0;
struct pile_count fresh = {};
__u64 path_dentry = 0;
__u64 path_mount = 0;

__u64 dropped = 0;

/// Adds a name to `fresh` or crosses to the mount above. Returns whether there is more to do.
__noinline int climb_path(void) {
  struct dentry* dentry = (void*)path_dentry;
  struct mount* mount = (void*)path_mount;
  if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
    path_dentry = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
    path_mount = (__u64)BPF_CORE_READ(mount, mnt_parent);
    fresh.whole = path_mount == (__u64)mount;
    return !fresh.whole;
  }
  __u64 used = fresh.names_bytes;
  barrier_var(used);
  if (used >= PILE_PATH_BYTES) return false;
  const long length =
      bpf_probe_read_kernel_str(&fresh.names[used], PILE_NAME_BYTES, BPF_CORE_READ(dentry, d_name.name));
  if (length <= 0) return false;
  fresh.names_bytes += length;
  path_dentry = (__u64)BPF_CORE_READ(dentry, d_parent);
  return path_dentry != (__u64)dentry;
}

static __always_inline bool add_if_known(const struct pile_key* key) {
  struct pile_count* found = bpf_map_lookup_elem(&piles, key);
  if (found) found->count++;
  return found;
}

/// `mount` is that of the key's dentry, if it has one.
static __always_inline void start_pile(const struct pile_key* key, struct vfsmount* mount) {
  fresh.count = 1;
  fresh.names_bytes = 0;
  fresh.whole = false;
  path_dentry = key->dentry;
  path_mount = (__u64)mount - bpf_core_field_offset(struct mount, mnt);
  for (int step = 0; step < MOST_PATH_STEPS && mount; step++) {
    if (!climb_path()) break;
  }
  piles_made++;
  if (bpf_map_update_elem(&piles, key, &fresh, BPF_NOEXIST)) dropped++;
}

/// When there are too many piles, it counts towards one that has only the key's kind.
static __always_inline void add_to_pile(const struct pile_key* key) {
  if (add_if_known(key)) return;
  const struct pile_key rest = {.kind = key->kind};
  if (piles_made < PILE_LEVELS * PILES_PER_LEVEL) {
    start_pile(key, NULL);
  } else if (!add_if_known(&rest)) {
    start_pile(&rest, NULL);
  }
}

/// Each file has a pile of its own until there are many. Then each folder has, then the folder above, and so on.
static __always_inline void add_by_path(enum pile_class kind, struct vfsmount* mount, struct dentry* dentry) {
  struct pile_key key = {.kind = kind};
  struct dentry* top = BPF_CORE_READ(mount, mnt_root);
  for (__u32 level = 0; level < PILE_LEVELS; level++) {
    key.dentry = (__u64)dentry;
    key.level = level;
    if (add_if_known(&key)) return;
    if (piles_made < (level + 1) * PILES_PER_LEVEL) {
      start_pile(&key, mount);
      return;
    }
    if (dentry == top) break;
    dentry = BPF_CORE_READ(dentry, d_parent);
  }
  const struct pile_key rest = {.kind = kind};
  add_to_pile(&rest);
}
