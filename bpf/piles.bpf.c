// Sorts the descriptors or the mappings of one suspect process into piles of like ones, or picks out its
// mappings of shared memory.
//
// A function that is not static is verified once and by itself, so loops can nest through such functions.

#include "bpf/piles.h"

#include <bpf/bpf_endian.h>

#include "bpf/pids.h"
#include "bpf/shared_memory.h"

enum { FILE_TYPE = 0170000, TYPE_SOCKET = 0140000, TYPE_PIPE = 0010000 };  // S_IF* of inode(7)
enum { FAMILY_IPV4 = 2, FAMILY_IPV6 = 10, PROTOCOL_TCP = 6, PROTOCOL_MULTIPATH_TCP = 262 };
enum { ACCESS_BITS = 7, MAPPINGS_PER_STEP = 512, MOST_MAPPING_STEPS = 512 };

// Written by the agent before each run.
__u32 wanted_pid = 0;
bool wants_shared_memory = false;
bool has_walked = false;

__u64 next_mapping = 0;

static __always_inline void add_socket(struct socket* socket) {
  struct sock* sock = BPF_CORE_READ(socket, sk);
  struct pile_key key = {.kind = PILE_SOCKET, .family = BPF_CORE_READ(sock, __sk_common.skc_family)};
  if (key.family == FAMILY_IPV4 || key.family == FAMILY_IPV6) {
    key.family = FAMILY_IPV4;  // the difference does not help to find a leak
    key.protocol = BPF_CORE_READ(sock, sk_protocol);
    if (key.protocol == PROTOCOL_MULTIPATH_TCP) key.protocol = PROTOCOL_TCP;
    if (key.protocol == PROTOCOL_TCP) {
      key.state = BPF_CORE_READ(sock, __sk_common.skc_state);
      key.accepted = BPF_CORE_READ(sock, sk_max_ack_backlog) != 0;  // which it inherits from the listener
    }
    key.port =
        key.accepted ? BPF_CORE_READ(sock, __sk_common.skc_num) : bpf_ntohs(BPF_CORE_READ(sock, __sk_common.skc_dport));
  }
  add_to_pile(&key);
}

/// A file that is in no folder: an eventfd, a memfd, a pidfd and the like.
static __always_inline void add_special(struct dentry* dentry, struct inode* inode) {
  struct pile_key key = {.kind = PILE_SPECIAL};
  const void* name = BPF_CORE_READ(dentry, d_name.len) > 1 ? (const void*)BPF_CORE_READ(dentry, d_name.name)
                                                           : BPF_CORE_READ(inode, i_sb, s_type, name);
  bpf_probe_read_kernel_str(key.name, sizeof key.name, name);
  add_to_pile(&key);
}

__noinline int add_file(__u64 address) {
  struct file* file = (void*)address;
  struct inode* inode = BPF_CORE_READ(file, f_inode);
  struct dentry* dentry = BPF_CORE_READ(file, f_path.dentry);
  struct vfsmount* mount = BPF_CORE_READ(file, f_path.mnt);
  const __u16 type = BPF_CORE_READ(inode, i_mode) & FILE_TYPE;
  const struct pile_key pipe = {.kind = PILE_PIPE};
  if (dentry != BPF_CORE_READ(dentry, d_parent) || dentry == BPF_CORE_READ(mount, mnt_root)) {
    add_by_path(BPF_CORE_READ(inode, i_nlink) ? PILE_FILE : PILE_DELETED_FILE, mount, dentry);
  } else if (type == TYPE_SOCKET) {
    add_socket(BPF_CORE_READ(file, private_data));
  } else if (type == TYPE_PIPE) {
    add_to_pile(&pipe);
  } else {
    add_special(dentry, inode);
  }
  return 0;
}

SEC("iter/task_file")
int visit_descriptor(struct bpf_iter__task_file* ctx) {
  struct task_struct* task = ctx->task;
  if (task && ctx->file && pid_of(task) == wanted_pid) add_file(as_number(ctx->file));
  return 0;
}

__noinline int add_mapping(__u64 address) {
  struct vm_area_struct* mapping = (void*)address;
  if (wants_shared_memory) {
    add_if_shared_memory(mapping);
    return 0;
  }
  struct file* file = BPF_CORE_READ(mapping, vm_file);
  if (file) return add_file((__u64)file);
  const struct pile_key key = {.kind = PILE_ANONYMOUS, .state = BPF_CORE_READ(mapping, vm_flags) & ACCESS_BITS};
  add_to_pile(&key);
  return 0;
}

/// For kernels whose iterators can be kept to one process. This one locks each process that it visits.
SEC("iter/task_vma")
int visit_mapping(struct bpf_iter__task_vma* ctx) {
  if (ctx->vma) add_mapping(as_number(ctx->vma));
  return 0;
}

__noinline int add_listed_mappings(void) {
  for (int i = 0; i < MAPPINGS_PER_STEP && next_mapping; i++) {
    struct vm_area_struct___before_6_1* mapping = (void*)next_mapping;
    add_mapping(next_mapping);
    next_mapping = bpf_core_field_exists(mapping->vm_next) ? (__u64)BPF_CORE_READ(mapping, vm_next) : 0;
  }
  return 0;
}

/// For the older kernels, which keep mappings in a list. It is read without a lock, so a change can cut it short.
SEC("iter/task")
int walk_mappings(struct bpf_iter__task* ctx) {
  struct task_struct* task = ctx->task;
  if (!task || pid_of(task) != wanted_pid || has_walked) return 0;
  struct mm_struct___before_6_1* mm = (void*)BPF_CORE_READ(task, mm);
  next_mapping = (__u64)BPF_CORE_READ(mm, mmap);
  has_walked = next_mapping != 0;  // a first thread that has ended leaves it to the next
  const __u32 steps = (__u32)BPF_CORE_READ((struct mm_struct*)mm, map_count) / MAPPINGS_PER_STEP + 1;
  for (__u32 step = 0; step < MOST_MAPPING_STEPS && step < steps; step++) add_listed_mappings();
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
