// Lists the character devices that processes have open, and the network interfaces in their namespaces. From outside,
// /proc shows neither without the privileges of a debugger.

#include "bpf/cgroup.h"
#include "memscout/bpf_holdings.h"

enum { FILE_TYPE = 0170000, TYPE_CHARACTER_DEVICE = 0020000 };  // S_IF* of inode(7)

// Nearly every process has /dev/null or a terminal open. The numbers are from the kernel's devices.txt.
enum { MINOR_BITS = 20, LAST_MAJOR_OF_CONSOLES = 5, FIRST_MAJOR_OF_PTYS = 136, LAST_MAJOR_OF_PTYS = 143 };

enum { MOST_INTERFACES = 64 };

/// Init's, which is the first task that is visited. Its interfaces are the node's, and no target's own.
__u64 host_network = 0;

__u64 dropped = 0;  ///< Namespaces with more interfaces than are looked at.

SEC("iter/task_file")
int visit_device_file(struct bpf_iter__task_file* ctx) {
  struct task_struct* task = ctx->task;
  struct file* file = ctx->file;
  if (!task || !file || (file->f_inode->i_mode & FILE_TYPE) != TYPE_CHARACTER_DEVICE) return 0;
  const __u32 number = file->f_inode->i_rdev;
  const __u32 major = number >> MINOR_BITS;
  if (major <= LAST_MAJOR_OF_CONSOLES || (major >= FIRST_MAJOR_OF_PTYS && major <= LAST_MAJOR_OF_PTYS)) return 0;
  struct held_device held = {.cgroup = task_cgroup_id(task), .number = number};
  bpf_seq_write(ctx->meta->seq, &held, sizeof held);
  return 0;
}

SEC("iter/task")
int visit_network(struct bpf_iter__task* ctx) {
  struct task_struct* task = ctx->task;
  if (!task || task->pid != task->tgid || task->flags & KERNEL_THREAD) return 0;
  struct net* network = BPF_CORE_READ(task, nsproxy, net_ns);
  if (!host_network) host_network = (__u64)network;
  if (!network || (__u64)network == host_network) return 0;

  const __u64 head = (__u64)network + bpf_core_field_offset(struct net, dev_base_head);
  __u64 link = head;
  for (int i = 0; i < MOST_INTERFACES; i++) {
    link = read_word((void*)link);
    if (!link || link == head) return 0;
    struct net_device* interface = (void*)link - bpf_core_field_offset(struct net_device, dev_list);
    struct device* parent = BPF_CORE_READ(interface, dev.parent);
    if (!parent) continue;  // a veth, a bridge or the loopback
    struct held_device held = {.cgroup = typed_task_cgroup_id(task)};
    bpf_probe_read_kernel_str(held.parents[0], sizeof held.parents[0], BPF_CORE_READ(parent, kobj.name));
    bpf_probe_read_kernel_str(held.parents[1], sizeof held.parents[1], BPF_CORE_READ(parent, parent, kobj.name));
    bpf_seq_write(ctx->meta->seq, &held, sizeof held);
  }
  dropped++;
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
