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
  /// Enough for a few calls in a library, the line that made them, and its callers.
  WRITE_FRAMES = 10,
  /// A frame is copied in one read, so its three fields must be among so many first words.
  WRITE_FRAME_WORDS = 8,
  /// All that x86-64 has beside its stack pointer. They come first in pt_regs.
  WRITE_REGISTERS = 15,
};

/// What to copy at a watchpoint's hit. It is WatchRecipe, which agent/runtimes/core/insertion_reader.h explains.
struct write_recipe {
  __u64 running_thread, thread_switches;
  __u64 to_frame;
  __s64 then_to_frame;  ///< Negative if there is no second step.
  __u64 previous, code, instruction;
  __u64 table, key_count, first_key, key_stride, hash_in_key;
};

/// It follows the `breakpoint_hit` of a watchpoint, in place of a stack. What could not be read is 0.
struct watched_write {
  __u64 value, thread_switches;
  __u64 registers[WRITE_REGISTERS];
  struct {
    __u64 address, hash, slot;
  } keys[2];
  struct {
    __u64 code, instruction;
  } frames[WRITE_FRAMES];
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
  struct write_recipe at_write;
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
