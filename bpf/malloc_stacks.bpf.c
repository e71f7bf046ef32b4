// Samples a process's allocations by bytes, and keeps those not yet freed in a map.

#include "bpf/stack_capture.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

/// An allocation under way.
struct malloc_call {
  __u64 sp;  ///< As it will be after the return.
  __u64 bytes;
  __u64 result_at;  ///< Where posix_memalign will put the address.
};

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 4096);
  __type(key, __u64);
  __type(value, struct malloc_call);
} malloc_calls SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 16384);
  __type(key, struct allocation_key);
  __type(value, __u64);
} live_allocations SEC(".maps");

/// Every probe hit, which is what the slowdown is worked out from.
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u64);
} probe_hits SEC(".maps");

enum { CALL_SITE_BITS = 10 };

/// The bytes allocated so far, apart for each depth of the stack, which stands in for the caller.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1 << CALL_SITE_BITS);
  __type(key, __u32);
  __type(value, __u64);
} bytes_by_site SEC(".maps");

static __always_inline __u64 scramble(__u64 number) {
  number *= 0x9e3779b97f4a7c15ULL;
  return (number ^ (number >> 32)) * 0x9e3779b97f4a7c15ULL >> 32;
}

/// What a block stands for; 0 if it is not sampled. Each 2^shift bytes of a site have one marked byte, at a random
/// place, and a block that holds one is sampled. That is as fair as tossing a coin for each, and far more even.
static __always_inline __u64 sampled_bytes(__u64 sp, __u64 bytes, __u32 shift) {
  const __u64 period = 1ULL << shift;
  if (bytes >= period) return bytes;
  const __u32 site = scramble(sp) % (1 << CALL_SITE_BITS);
  __u64* total = bpf_map_lookup_elem(&bytes_by_site, &site);
  if (!total) return 0;
  const __u64 start = *total;
  *total = start + bytes;
  __u64 marks = 0;
#pragma unroll
  for (__u64 ahead = 0; ahead < 2; ++ahead) {
    const __u64 stretch = (start >> shift) + ahead;
    const __u64 mark = (stretch << shift) + (scramble(stretch << CALL_SITE_BITS | site) & (period - 1));
    if (mark - start < bytes) ++marks;
  }
  return marks << shift;
}

static __always_inline void count_hit(void) {
  const __u32 first = 0;
  __u64* hits = bpf_map_lookup_elem(&probe_hits, &first);
  if (hits) ++*hits;
}

static __always_inline void forget_block(__u64 address) {
  const struct allocation_key key = {current_pid(), address};
  if (bpf_map_lookup_elem(&live_allocations, &key)) bpf_map_delete_elem(&live_allocations, &key);  // deleting locks
}

static __always_inline int enter(__u64 sp, __u64 bytes, __u64 result_at, __u64 moved) {
  count_hit();
  const __u64 thread = bpf_get_current_pid_tgid();
  // Allocators call themselves, as when realloc calls malloc. Only the outermost call counts.
  const struct malloc_call* outer = bpf_map_lookup_elem(&malloc_calls, &thread);
  if (outer && sp <= outer->sp) return 0;
  // Not on return, by when another thread may have been given the same address.
  if (moved) forget_block(moved);
  const struct malloc_call call = {sp, bytes, result_at};
  if (bpf_map_update_elem(&malloc_calls, &thread, &call, BPF_ANY)) {
    const struct stack_watch* watch = current_watch();
    if (watch) count_loss(watch->session, STREAM_ALLOCATIONS);
  }
  return 0;
}

SEC("uprobe") int enter_malloc(registers_t* in) { return enter(stack_after_return(in), in->REG_ARGUMENT_1, 0, 0); }
SEC("uprobe") int enter_calloc(registers_t* in) {
  return enter(stack_after_return(in), in->REG_ARGUMENT_1 * in->REG_ARGUMENT_2, 0, 0);
}
SEC("uprobe") int enter_realloc(registers_t* in) {
  return enter(stack_after_return(in), in->REG_ARGUMENT_2, 0, in->REG_ARGUMENT_1);
}
SEC("uprobe") int enter_memalign(registers_t* in) { return enter(stack_after_return(in), in->REG_ARGUMENT_2, 0, 0); }
SEC("uprobe") int enter_posix_memalign(registers_t* in) {
  return enter(stack_after_return(in), in->REG_ARGUMENT_3, in->REG_ARGUMENT_1, 0);
}

SEC("uprobe") int enter_free(registers_t* in) {
  count_hit();
  forget_block(in->REG_ARGUMENT_1);
  return 0;
}

SEC("uretprobe") int leave_allocator(registers_t* out) {
  count_hit();
  const __u64 thread = bpf_get_current_pid_tgid();
  const struct malloc_call* call = bpf_map_lookup_elem(&malloc_calls, &thread);
  if (!call || out->REG_STACK < call->sp) return 0;
  const __u64 bytes = call->bytes;
  __u64 address = out->REG_RESULT;
  if (call->result_at) {
    const bool failed = (__u32)address != 0;
    if (failed || bpf_probe_read_user(&address, sizeof address, (void*)call->result_at)) address = 0;
  }
  bpf_map_delete_elem(&malloc_calls, &thread);

  const struct stack_watch* watch = current_watch();
  if (!watch || !address) return 0;
  const __u32 shift = watch->shifts[STREAM_ALLOCATIONS];
  if (shift > MOST_SHIFT) return 0;
  const __u32 used = ring_eighths_used();
  const __u64 weight = sampled_bytes(out->REG_STACK, bytes, used > 2 ? shift + used - 2 : shift);
  if (weight == 0) return 0;

  struct stack_event event;
  __builtin_memset(&event, 0, sizeof event);
  event.subject = address;
  event.bytes = weight;
  event.session = watch->session;
  event.pid = current_pid();
  event.stream = STREAM_ALLOCATIONS;
  event.shift = shift;
  const struct allocation_key key = {event.pid, address};
  if (bpf_map_update_elem(&live_allocations, &key, &event.bytes, BPF_ANY)) {
    count_loss(event.session, STREAM_ALLOCATIONS);
  } else {
    send_with_stack(&event, STREAM_ALLOCATIONS, out);
  }
  return 0;
}
