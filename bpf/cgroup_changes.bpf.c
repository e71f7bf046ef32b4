// Counts the cgroups that are made, removed or renamed, in any hierarchy, so that the agent need not walk an unchanged
// one.

#include "bpf/kernel.h"

__u64 changes = 0;

SEC("tp_btf/cgroup_mkdir")
int BPF_PROG(cgroup_made) {
  __sync_fetch_and_add(&changes, 1);
  return 0;
}

SEC("tp_btf/cgroup_rmdir")
int BPF_PROG(cgroup_removed) {
  __sync_fetch_and_add(&changes, 1);
  return 0;
}

SEC("tp_btf/cgroup_rename")
int BPF_PROG(cgroup_renamed) {
  __sync_fetch_and_add(&changes, 1);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
