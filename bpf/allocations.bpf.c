// Counts the user pages that each cgroup allocates, by whether they are on the NUMA node of the CPU that asked.
// This hook is hot, so the agent rations it.

#include "bpf/counters.h"

/// The top bits of a page's first word are its node. 0 on a machine with one node.
const volatile __u32 node_bits = 0;
const volatile __u32 highest_node = 0;

/// Pages whose node does not exist, which would mean that this kernel keeps it elsewhere.
__u64 unknown_node = 0;

SEC("tp_btf/mm_page_alloc")
int BPF_PROG(page_allocated, void* page, unsigned int order, unsigned int gfp_flags, int migrate_type) {
  // User pages are the movable ones: anonymous, shared and page cache.
  if (!page || migrate_type != (int)bpf_core_enum_value(enum migratetype, MIGRATE_MOVABLE)) return 0;

  bool local = true;
  if (node_bits) {
    const __u64 node = read_word(page) >> (64 - node_bits);
    if (node > highest_node) {
      __sync_fetch_and_add(&unknown_node, 1);
      return 0;
    }
    local = node == (__u64)bpf_get_numa_node_id();
  }

  struct cgroup_counters* found = counters_of(current_task(), current_cgroup_id());
  if (!found) return 0;
  __sync_fetch_and_add(&found->counts[COUNT_ALLOCATIONS], 1);
  __sync_fetch_and_add(&found->counts[local ? COUNT_LOCAL_PAGES : COUNT_REMOTE_PAGES], 1ULL << order);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
