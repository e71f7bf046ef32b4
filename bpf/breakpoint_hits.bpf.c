// Reports each hit of the hardware breakpoints on an allocator. It also tells the agent when one has had
// all its hits, so that the burst is closed whether or not the kernel disarms it.

#include "bpf/arch.h"
#include "bpf/breakpoint_hit.h"
#include "bpf/pids.h"
#include "bpf/stack_event.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

struct hit_with_stack {
  struct breakpoint_hit hit;
  __u8 stack[HIT_STACK_PIECES][HIT_STACK_PIECE_BYTES];
};

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 4 << 20);
} hits SEC(".maps");

/// The ids of bursts that are used up.
struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 64 << 10);
} used_up SEC(".maps");

/// By thread id.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 512);
  __type(key, __u32);
  __type(value, struct breakpoint_burst);
} bursts SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct hit_with_stack);
} scratch SEC(".maps");

/// These reads never bring a page in. One that is absent has not been written to, and counts as zeros.
static __always_inline void copy_fingerprint(struct breakpoint_hit* hit) {
  const __u64 page_bytes = 1ULL << page_bits;
  if (bpf_probe_read_user(hit->aged_words, sizeof hit->aged_words, (void*)hit->aged_block) == 0) return;
  const __u64 in_page = -hit->aged_block & (page_bytes - 1);
  if (in_page < sizeof hit->aged_words) bpf_probe_read_user(hit->aged_words, in_page, (void*)hit->aged_block);
}

SEC("perf_event") int breakpoint_hit(registers_t* in) {
  const int counted = 1;  // newer kernels count a hit towards the limit only if its program says so
  const __u32 thread = current_thread_id();
  const __u32 only = 0;
  struct breakpoint_burst* burst = bpf_map_lookup_elem(&bursts, &thread);
  struct hit_with_stack* sent = bpf_map_lookup_elem(&scratch, &only);
  if (!burst || !sent) return counted;

  struct breakpoint_hit* hit = &sent->hit;
  hit->time_ns = bpf_ktime_get_ns();
  hit->ip = in->REG_INSTRUCTION;
  hit->sp = in->REG_STACK;
  hit->bp = in->REG_FRAME;
  hit->arguments[0] = in->REG_ARGUMENT_1;
  hit->arguments[1] = in->REG_ARGUMENT_2;
  hit->result = in->REG_RESULT;
  hit->caller = caller_at_entry(in);
  hit->burst = burst->id;
  hit->number = burst->hits++;

  const bool at_leader = hit->ip == burst->leader;
  const __s32 left = at_leader ? --burst->hits_left[0] : --burst->hits_left[1];
  if (left == 0) bpf_ringbuf_output(&used_up, &burst->id, sizeof burst->id, BPF_RB_FORCE_WAKEUP);

  const __u32 pieces = at_leader && burst->led_by_free ? 0 : burst->stack_pieces;
  __u64* block = &burst->blocks[hit->number % FINGERPRINT_DELAY];
  hit->aged_block = *block;
  *block = pieces > 0 ? hit->result : 0;
  if (hit->aged_block) copy_fingerprint(hit);

  __u64 bytes = sizeof *hit;
#pragma unroll
  for (__u32 piece = 0; piece < HIT_STACK_PIECES; ++piece) {
    const void* from = (void*)(hit->sp - STACK_BYTES_BELOW + piece * HIT_STACK_PIECE_BYTES);
    if (piece >= pieces || bpf_probe_read_user(sent->stack[piece], HIT_STACK_PIECE_BYTES, from) != 0) break;
    bytes += HIT_STACK_PIECE_BYTES;
  }
  bpf_ringbuf_output(&hits, sent, bytes, BPF_RB_NO_WAKEUP);
  return counted;
}
