#pragma once

// The layouts that the agent shares with the programs that look at what processes hold. This is both C and C++.

#include <linux/types.h>

#ifndef __cplusplus
#define static_assert _Static_assert
#endif

enum {
  NOT_COUNTED = -1,
  PILE_LEVELS = 4,  // a file is counted under its own name, or under one of this many less one folders above it
  PILES_PER_LEVEL = 1024,
  PILE_PATH_BYTES = 512,
  PILE_NAME_BYTES = 256,
  MOST_SLAB_CACHES = 1024,
  MOST_WATCHES_COUNTED = 256 * 256,
  MOST_TMPFS_LISTED = 1024,
};

struct process_usage {
  __u64 cgroup;
  __u64 start_time_ns;
  __u64 mount_namespace;  ///< Only tells one from another.
  __u64 descriptor_limit;
  __s64 anon_pages;  ///< With those in swap.
  __s64 shmem_pages;
  __s64 pinned_pages;
  __s64 file_pages;
  __s64 hugetlb_pages;  ///< In pages of the base size.
  __u64 runs_parents_program;
  __u32 pid;
  __s32 descriptors;  ///< Or NOT_COUNTED.
  __u32 mappings;
  __u32 mounts;
  char command[16];
};

/// One inotify instance, once for each process that has it open, with the totals of the user who is charged for it.
struct inotify_instance {
  __u64 cgroup;
  __u64 identity;
  __u32 user;
  __s32 watches;  ///< Its own; NOT_COUNTED while the user is far from the limit.
  __u32 user_instances;
  __u32 user_watches;
  __u32 most_instances;
  __u32 most_watches;
};

enum pile_class { PILE_SOCKET, PILE_PIPE, PILE_SPECIAL, PILE_FILE, PILE_DELETED_FILE, PILE_ANONYMOUS };

/// What the descriptors or mappings of one pile have in common. What does not apply is 0.
struct pile_key {
  __u64 dentry;
  __u16 family;
  __u16 protocol;
  __u16 port;     ///< The one that it was accepted on, or else the one that it is connected to.
  __u8 accepted;  ///< Or listening.
  __u8 state;     ///< Of a TCP socket; for an anonymous mapping, its PROT_ bits.
  __u8 kind;      ///< A pile_class.
  __u8 level;     ///< How many folders `dentry` is above the files.
  char name[30];  ///< Of a file that is in no folder, such as an eventfd.
};

struct pile_count {
  __u32 count;
  __u16 names_bytes;
  __u16 whole;                                    ///< The names reach up to the root.
  char names[PILE_PATH_BYTES + PILE_NAME_BYTES];  ///< The steps of its path, innermost first, each ended by a NUL.
};

struct slab_cache {
  __u64 bytes;
  char name[40];
};

/// A file of shared memory that a process maps: a shared anonymous mapping, a System V segment, a memfd or a tmpfs
/// file.
struct shared_file {
  __u64 size_bytes;
  __u64 resident_pages;
};

struct tmpfs_usage {
  __u64 device;  ///< The kernel's own dev_t: the major number above 20 bits of the minor.
  __u64 size_pages;
  __u64 used_pages;
};

/// A character device that a process has open, or a network interface in its namespace.
struct held_device {
  __u64 cgroup;
  __u64 number;         ///< A dev_t, as in tmpfs_usage; 0 for an interface.
  char parents[2][16];  ///< Of an interface. A virtio device stands between it and its PCI function.
};

static_assert(sizeof(struct held_device) == 48, "shared layout");
static_assert(sizeof(struct shared_file) == 16, "shared layout");
static_assert(sizeof(struct tmpfs_usage) == 24, "shared layout");
static_assert(sizeof(struct process_usage) == 112, "shared layout");
static_assert(sizeof(struct inotify_instance) == 40, "shared layout");
static_assert(sizeof(struct pile_key) == 48, "shared layout");
static_assert(sizeof(struct pile_count) == 776, "shared layout");
static_assert(sizeof(struct slab_cache) == 48, "shared layout");
