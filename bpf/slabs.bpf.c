// The size of each slab cache that cannot be reclaimed. /proc/slabinfo is for root alone, does not say which those
// are, and counts under the allocator's locks.

#include "bpf/cgroup.h"
#include "memscout/bpf_holdings.h"

enum { RECLAIMABLE = 0x10 };  // __GFP_RECLAIMABLE
enum { MOST_NODES = 1024, LARGEST_OBJECT = 1 << 22, CACHES_PER_STEP = 32 };

const volatile __u32 node_ids = 1;  ///< One more than the highest.

struct slab_cache caches[MOST_SLAB_CACHES] = {};
__u32 caches_found = 0;
__u64 next_cache = 0;
__u64 dropped = 0;

// A function that is not static is verified once and by itself, and not for each turn of the loop that calls it.

__noinline int objects_on_node(__u64 address, __u64 id) {
  struct kmem_cache* cache = (void*)address;
  struct kmem_cache___with_barns* newer = (void*)address;
  struct kmem_cache_node* node;
  if (bpf_core_field_exists(newer->per_node)) {
    // The entries' type is not named: libbpf would look for it in modules where it is missing, which needs
    // CAP_SYS_ADMIN.
    node = (void*)read_word((void*)&newer->per_node[0].node + id * bpf_core_field_size(newer->per_node[0]));
  } else {
    node = (void*)read_word((void*)&cache->node + id * sizeof(void*));
  }
  return BPF_CORE_READ(node, total_objects.counter);
}

__noinline int add_cache(__u64 address) {
  struct kmem_cache* cache = (void*)address;
  const __u64 size = BPF_CORE_READ(cache, size);
  __u64 index = caches_found;
  barrier_var(index);
  if (index >= MOST_SLAB_CACHES || size == 0 || size > LARGEST_OBJECT) return 0;
  if (BPF_CORE_READ(cache, allocflags) & RECLAIMABLE) return 0;
  struct slab_cache* found = &caches[index];
  if (bpf_probe_read_kernel_str(found->name, sizeof found->name, BPF_CORE_READ(cache, name)) <= 1) return 0;
  found->bytes = 0;
  for (__u64 id = 0; id < node_ids && id < MOST_NODES; id++) found->bytes += size * (__u32)objects_on_node(address, id);
  caches_found++;
  return 0;
}

/// The kernel's first cache holds the caches themselves. It is the last of the list, so the list's head comes next.
__noinline int is_last_cache(__u64 address) {
  struct kmem_cache* cache = (void*)address;
  const char last[] = "kmem_cache";
  char name[sizeof last + 1] = {};
  bpf_probe_read_kernel_str(name, sizeof name, BPF_CORE_READ(cache, name));
  for (__u32 i = 0; i < sizeof last; i++) {
    if (name[i] != last[i]) return false;
  }
  return true;
}

/// Goes on from `next_cache`, and returns whether it has come round to `first`.
__noinline int add_some_caches(__u64 first) {
  const __u64 link = bpf_core_field_offset(struct kmem_cache, list);
  for (int i = 0; i < CACHES_PER_STEP; i++) {
    add_cache(next_cache);
    __u64 next = read_word((void*)next_cache + link);
    if (is_last_cache(next_cache)) next = read_word((void*)next);
    next_cache = next - link;
    if (next_cache == first) return true;
  }
  return false;
}

/// The agent runs this itself; it is never attached. All caches are on one ring, so any one of them leads to the rest.
SEC("raw_tp")
int list_caches(void* ctx) {
  struct task_struct* task = current_task();
  const __u64 first = (__u64)BPF_CORE_READ(task, nsproxy, pid_ns_for_children, pid_cachep);
  next_cache = first;
  caches_found = 0;
  for (int step = 0; step < MOST_SLAB_CACHES / CACHES_PER_STEP; step++) {
    if (add_some_caches(first)) return true;
  }
  dropped++;
  return false;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
