// Reports each hit of the hardware breakpoints on an allocator, and of a watchpoint on a collection's size. It also
// tells the agent when one has had all its hits, so that the burst is closed whether or not the kernel disarms it.

#include "bpf/arch.h"
#include "bpf/breakpoint_hit.h"
#include "bpf/pids.h"
#include "bpf/stack_event.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

struct hit_with_stack {
  struct breakpoint_hit hit;
  union {
    __u8 stack[HIT_STACK_PIECES][HIT_STACK_PIECE_BYTES];
    struct watched_write write;
  };
  __u64 frame[WRITE_FRAME_WORDS];  ///< Before 5.12 nothing on the stack may be indexed by a variable.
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

/// Newer kernels count a hit towards the limit only if its program returns this.
enum { COUNTED = 1 };

static __always_inline void count_hit(struct breakpoint_burst* burst, bool at_leader, struct breakpoint_hit* hit) {
  hit->time_ns = bpf_ktime_get_ns();
  hit->burst = burst->id;
  hit->number = burst->hits++;
  const __s32 left = at_leader ? --burst->hits_left[0] : --burst->hits_left[1];
  if (left == 0) bpf_ringbuf_output(&used_up, &burst->id, sizeof burst->id, BPF_RB_FORCE_WAKEUP);
}

SEC("perf_event") int breakpoint_hit(registers_t* in) {
  const __u32 thread = current_thread_id();
  const __u32 only = 0;
  struct breakpoint_burst* burst = bpf_map_lookup_elem(&bursts, &thread);
  struct hit_with_stack* sent = bpf_map_lookup_elem(&scratch, &only);
  if (!burst || !sent) return COUNTED;

  struct breakpoint_hit* hit = &sent->hit;
  hit->ip = in->REG_INSTRUCTION;
  hit->sp = in->REG_STACK;
  hit->bp = in->REG_FRAME;
  hit->arguments[0] = in->REG_ARGUMENT_1;
  hit->arguments[1] = in->REG_ARGUMENT_2;
  hit->result = in->REG_RESULT;
  hit->caller = caller_at_entry(in);
  const bool at_leader = hit->ip == burst->leader;
  count_hit(burst, at_leader, hit);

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
  return COUNTED;
}

/// 0 if it cannot be read. A read that fails takes a page fault, so null is not tried.
static __always_inline __u64 word_at(__u64 base, __u64 offset) {
  __u64 word = 0;
  if (base) bpf_probe_read_user(&word, sizeof word, (void*)(base + offset));
  return word;
}

/// The size may be written before the table has counted its new key or after, so both places are copied.
static __always_inline void copy_newest_keys(const struct write_recipe* recipe, struct watched_write* write) {
  const __u64 table = word_at(recipe->table, 0);
  const __u64 count = word_at(table, recipe->key_count);
#pragma unroll
  for (__u32 back = 0; back < 2; ++back) {
    const __u64 offset = recipe->first_key + (count - back) * recipe->key_stride;
    const __u64 key = word_at(table, offset);
    write->keys[back].address = key;
    write->keys[back].hash =
        recipe->hash_in_key ? word_at(key, recipe->hash_in_key) : word_at(table, offset - sizeof key);
    write->keys[back].slot = count - back;
  }
}

static __always_inline __u64 field_at(const __u64* words, __u64 offset) {
  return words[offset / sizeof *words % WRITE_FRAME_WORDS];
}

static __always_inline void copy_frames(const struct write_recipe* recipe, struct hit_with_stack* sent) {
  __u64 frame = word_at(word_at(recipe->running_thread, 0), recipe->to_frame);
  if (recipe->then_to_frame >= 0) frame = word_at(frame, recipe->then_to_frame);
  __builtin_memset(sent->write.frames, 0, sizeof sent->write.frames);
  for (__u32 depth = 0; depth < WRITE_FRAMES && frame; ++depth) {
    if (bpf_probe_read_user(sent->frame, sizeof sent->frame, (void*)frame) != 0) return;
    sent->write.frames[depth].code = field_at(sent->frame, recipe->code);
    sent->write.frames[depth].instruction = field_at(sent->frame, recipe->instruction);
    frame = field_at(sent->frame, recipe->previous);
  }
}

SEC("perf_event") int watchpoint_hit(const volatile __u64* registers) {
  const __u32 thread = current_thread_id();
  const __u32 only = 0;
  struct breakpoint_burst* burst = bpf_map_lookup_elem(&bursts, &thread);
  struct hit_with_stack* sent = bpf_map_lookup_elem(&scratch, &only);
  if (!burst || !sent) return COUNTED;

  count_hit(burst, true, &sent->hit);
  struct watched_write* write = &sent->write;
#pragma unroll
  for (__u32 index = 0; index < WRITE_REGISTERS; ++index) write->registers[index] = registers[index];
  write->value = word_at(burst->leader, 0);
  write->thread_switches = word_at(burst->at_write.thread_switches, 0);
  copy_newest_keys(&burst->at_write, write);
  copy_frames(&burst->at_write, sent);
  bpf_ringbuf_output(&hits, sent, sizeof sent->hit + sizeof *write, BPF_RB_NO_WAKEUP);
  return COUNTED;
}
