#pragma once

// What breakpoint_hits.bpf.c and agent/profile share.

#include <linux/types.h>

enum {
  /// A block's first words are copied this many hits after its allocation. By then its constructor has mostly run.
  FINGERPRINT_DELAY = 8,
  FINGERPRINT_WORDS = 16,
  HIT_STACK_PIECE_BYTES = 512,
  HIT_STACK_PIECES = 8,
  /// x86-64 has four. The other two are left for a debugger's watchpoints.
  BURST_BREAKPOINTS = 2,
};

/// A thread whose breakpoints are armed.
struct breakpoint_burst {
  __u64 leader;  ///< The address of the first breakpoint.
  /// Whether that is `free`. Any other is at an allocator's entry, or with `stack_pieces` behind a call to it.
  __u32 led_by_free;
  __u32 id;
  __u32 stack_pieces;
  __u32 hits;
  __s32 hits_left[BURST_BREAKPOINTS];
  __u64 blocks[FINGERPRINT_DELAY];  ///< What the latest hits allocated.
};

/// The top of the stack follows it, from STACK_BYTES_BELOW its pointer.
struct breakpoint_hit {
  __u64 time_ns;
  __u64 ip, sp, bp;
  __u64 arguments[2];
  __u64 result;      ///< Also Go's first argument.
  __u64 caller;      ///< At a function's entry.
  __u64 aged_block;  ///< What was allocated FINGERPRINT_DELAY hits ago, or 0.
  __u64 aged_words[FINGERPRINT_WORDS];
  __u32 burst;
  __u32 number;  ///< From 0. A gap means that the ring was full.
};
