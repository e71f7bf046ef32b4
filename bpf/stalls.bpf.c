// Times the work that each cgroup's threads do to make room for their own allocations. These hooks are passed only once
// an allocation has left the fast path, for work that takes a hundred times as long as they do.

#include "bpf/counters.h"

enum { MOST_STALLED_THREADS = 2048 };

/// When each thread's stall began. The kernel forbids reclaim and compaction inside one another.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);  // preallocated, since it is used inside the page allocator
  __uint(max_entries, MOST_STALLED_THREADS);
  __type(key, __u32);
  __type(value, __u64);
} began SEC(".maps");

static __always_inline int begin_stall(void) {
  if (BPF_CORE_READ(current_task(), flags) & KERNEL_THREAD) return 0;  // kcompactd and khugepaged hold nobody up
  const __u32 thread = bpf_get_current_pid_tgid();
  const __u64 now_ns = bpf_ktime_get_ns();
  bpf_map_update_elem(&began, &thread, &now_ns, BPF_ANY);
  return 0;
}

static __always_inline int end_stall(enum counter_kind kind) {
  const __u32 thread = bpf_get_current_pid_tgid();
  const __u64* began_ns = bpf_map_lookup_elem(&began, &thread);
  if (!began_ns) return 0;
  count_in(counters_of(current_task(), current_cgroup_id()), kind, bpf_ktime_get_ns() - *began_ns);
  bpf_map_delete_elem(&began, &thread);
  return 0;
}

SEC("tp_btf/mm_vmscan_memcg_reclaim_begin")
int limit_reclaim_began(void* ctx) { return begin_stall(); }

SEC("tp_btf/mm_vmscan_memcg_reclaim_end")
int limit_reclaim_ended(void* ctx) { return end_stall(COUNT_LIMIT_RECLAIM_NS); }

SEC("tp_btf/mm_vmscan_direct_reclaim_begin")
int direct_reclaim_began(void* ctx) { return begin_stall(); }

SEC("tp_btf/mm_vmscan_direct_reclaim_end")
int direct_reclaim_ended(void* ctx) { return end_stall(COUNT_DIRECT_RECLAIM_NS); }

SEC("tp_btf/mm_vmscan_node_reclaim_begin")
int node_reclaim_began(void* ctx) { return begin_stall(); }

SEC("tp_btf/mm_vmscan_node_reclaim_end")
int node_reclaim_ended(void* ctx) { return end_stall(COUNT_NODE_RECLAIM_NS); }

SEC("tp_btf/mm_compaction_begin")
int compaction_began(void* ctx) { return begin_stall(); }

SEC("tp_btf/mm_compaction_end")
int compaction_ended(void* ctx) { return end_stall(COUNT_COMPACTION_NS); }

char LICENSE[] SEC("license") = "Dual BSD/GPL";
