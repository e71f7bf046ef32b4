#pragma once

// This is both C and C++, so that it is tested on any machine.

#include <linux/types.h>

/// Whether an arm64 instruction that accesses memory only reads it. The forms that write are the more varied: stores,
/// atomics, `dc zva`. The masks are those of the encoding index in Arm's manual.
static inline int arm64_only_loads(__u32 instruction) {
  const int load_bit = (instruction & 1U << 22) != 0;
  if ((instruction & 0x3b200c00) == 0x38200000) return (instruction & 0x3ffffc00) == 0x38bfc000;  // atomics, but ldapr
  if ((instruction & 0x3e000000) == 0x38000000) return (instruction & 3U << 22) != 0;  // an integer, signed or not
  if ((instruction & 0x3e000000) == 0x3c000000) return load_bit;                       // a vector
  if ((instruction & 0x3a000000) == 0x28000000) return load_bit;                       // a pair
  if ((instruction & 0xbe000000) == 0x0c000000) return load_bit;                       // several vectors
  if ((instruction & 0x3f200000) == 0x08000000) return load_bit;                       // exclusive or ordered
  return (instruction & 0x9e000000) == 0x84000000 && instruction >> 29 != 7;           // scalable vectors
}
