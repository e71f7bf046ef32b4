#pragma once

// What the stack programs and agent/profile share.

#include <linux/types.h>

enum {
  STACK_CHUNK_BYTES = 2048,  // divides a page, so a chunk is readable as a whole or not at all
  STACK_CHUNKS = 9,
  STACK_BYTES_BELOW = 16,  // on arm64, Go keeps its caller's frame pointer below the stack pointer
  REGION_BITS = 21,        // a region is the 2 MiB of the smallest huge page
  PAGE_SAMPLE_BITS = 15,   // a sampled page stands for 32 KiB or more
  MOST_SHIFT = 24,
  CGROUP_SLOT_BITS = 12,
};

/// Each stream is sampled at a rate of its own.
enum stack_stream {
  STREAM_PAGES,
  STREAM_REGIONS,
  STREAM_THREADS,
  STREAM_ALLOCATIONS,
  STREAM_DESCRIPTORS,
  STREAM_FORKS,
  STREAM_COUNT
};

/// The entry of a cgroup that is being profiled.
struct stack_watch {
  __u32 session;
  __u8 shifts[STREAM_COUNT];  ///< One in 2^shift is sampled. Above MOST_SHIFT the stream is off.
};

struct stack_losses {
  __u64 events[STREAM_COUNT];
  __u64 hook_ns;  ///< The time that the target has lost in the hooks on faults and system calls.
};

struct stack_event {
  __u64 subject;  ///< A page number, a thread id, an address, or a descriptor below a random number.
  __u64 bytes;    ///< What an allocation stands for. It is also its value in the map of live allocations.
  __u64 ip, sp, bp, link;
  __u64 time_ns;  ///< When the stack was copied, on the monotonic clock. A busy agent reads it seconds later.
  __u32 session;
  __u32 pid;
  __u16 stack_bytes;  ///< From `stack_bottom(sp)`. 0: what was known of the subject no longer holds.
  __u8 stream;
  __u8 shift;
};

struct stack_event_with_stack {
  struct stack_event event;
  __u8 stack[STACK_CHUNKS][STACK_CHUNK_BYTES];
};

struct allocation_key {
  __u64 pid;
  __u64 address;
};

/// Which flag stands for a cgroup, in a table that lets all the others leave the fault hook at once. Ids rise in even
/// steps, which the multiplication scatters.
static inline __u64 cgroup_slot(__u64 cgroup) { return cgroup * 0x9e3779b97f4a7c15ULL >> (64 - CGROUP_SLOT_BITS); }

/// Where the copy of a stack begins.
static inline __u64 stack_bottom(__u64 sp) { return (sp - STACK_BYTES_BELOW) & ~(STACK_CHUNK_BYTES - 1ULL); }

/// At most one page in 2^this is sampled.
static inline __u32 least_page_shift(__u32 page_bits) {
  return page_bits < PAGE_SAMPLE_BITS ? PAGE_SAMPLE_BITS - page_bits : 0;
}

/// Whether a page, region or thread is among the one in 2^shift that are sampled. Choosing by subject, not by event,
/// means that a sampled page is seen again when other code takes it over. Multiplying by the golden ratio spreads the
/// choice evenly over any range, and each rate's choice is a subset of the next finer one's.
static inline int is_sampled(__u32 pid, __u64 subject, __u32 shift) {
  const __u64 hash = (subject + ((__u64)pid << 36)) * 0x9e3779b97f4a7c15ULL;
  return shift <= MOST_SHIFT && (hash >> 32) >> (32 - shift) == 0;
}
