#pragma once

// Sends the registers and the top of a user stack to the agent, which unwinds them. The loader makes these maps once
// and gives them to every stack program.

#include "bpf/arch.h"
#include "bpf/pids.h"
#include "bpf/stack_event.h"

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 4 << 20);
} stack_events SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 4096);
  __type(key, __u64);
  __type(value, struct stack_watch);
} stack_watches SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 1024);
  __type(key, __u32);
  __type(value, struct stack_losses);
} stack_losses SEC(".maps");

static __always_inline struct stack_watch* current_watch(void) {
  const __u64 cgroup = current_cgroup_id();
  return bpf_map_lookup_elem(&stack_watches, &cgroup);
}

static __always_inline void count_loss(__u32 session, enum stack_stream stream) {
  struct stack_losses* losses = bpf_map_lookup_elem(&stack_losses, &session);
  if (losses) __sync_fetch_and_add(&losses->events[stream], 1);
}

static __always_inline __u32 ring_eighths_used(void) {
  return bpf_ringbuf_query(&stack_events, BPF_RB_AVAIL_DATA) * 8 / bpf_ringbuf_query(&stack_events, BPF_RB_RING_SIZE);
}

static __always_inline void send_without_stack(const struct stack_event* event, enum stack_stream stream) {
  if (bpf_ringbuf_output(&stack_events, (void*)event, sizeof *event, BPF_RB_NO_WAKEUP)) {
    count_loss(event->session, stream);
  }
}

static __always_inline void send_with_stack(const struct stack_event* event, enum stack_stream stream,
                                            const registers_t* registers) {
  struct stack_event_with_stack* sent = bpf_ringbuf_reserve(&stack_events, sizeof *sent, 0);
  if (!sent) {
    count_loss(event->session, stream);
    return;
  }
  const __u64 sp = BPF_CORE_READ(registers, REG_STACK);
  const char* bottom = (char*)stack_bottom(sp);
  __u16 copied = 0;
#pragma unroll
  for (int chunk = 0; chunk < STACK_CHUNKS; ++chunk) {
    // The first chunks are missing when this very fault is to bring them in. A later gap is the end of the stack.
    if (bpf_probe_read_user(sent->stack[chunk], STACK_CHUNK_BYTES, bottom + chunk * STACK_CHUNK_BYTES) == 0) {
      copied = (chunk + 1) * STACK_CHUNK_BYTES;
    } else if (copied > 0) {
      break;
    }
  }
  sent->event = *event;
  sent->event.time_ns = bpf_ktime_get_ns();
  sent->event.ip = BPF_CORE_READ(registers, REG_INSTRUCTION);
  sent->event.sp = sp;
  sent->event.bp = BPF_CORE_READ(registers, REG_FRAME);
#ifdef REG_LINK
  sent->event.link = BPF_CORE_READ(registers, REG_LINK);
#endif
  sent->event.stack_bytes = copied > 0 ? copied : STACK_CHUNK_BYTES;
  // The agent looks several times a second anyway, and waking it costs the workload an interrupt.
  bpf_ringbuf_submit(sent, ring_eighths_used() == 1 ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

/// Sends `subject` if it is sampled. As the ring fills, fewer are sent and each stands for more, so that a burst
/// costs precision and not bytes. `unit` is what sampling goes by.
static __always_inline void send_if_sampled(const struct stack_watch* watch, enum stack_stream stream, __u64 unit,
                                            __u64 subject, const registers_t* registers) {
  const __u32 pid = current_pid();
  const __u32 shift = watch->shifts[stream];
  if (!is_sampled(pid, unit, shift)) return;
  const __u32 used = ring_eighths_used();
  struct stack_event event;
  __builtin_memset(&event, 0, sizeof event);
  event.subject = subject;
  event.session = watch->session;
  event.pid = pid;
  event.stream = stream;
  event.shift = used > 2 ? shift + used - 2 : shift;
  if (registers && is_sampled(pid, unit, event.shift)) {
    send_with_stack(&event, stream, registers);
  } else {
    send_without_stack(&event, stream);
  }
}
