#pragma once

// arm64, for bpf/arch.h.

#include "bpf/arch/arm64_loads.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs___aarch64 {
  __u64 regs[31], sp, pc, pstate, orig_x0;
  __s32 syscallno;
};

/// The context of a perf event's program. It begins with the registers, as far as `pstate`.
struct bpf_perf_event_data {
  __u64 addr;
};

#pragma clang attribute pop

// Not a typedef, whose name CO-RE would look for in the kernel.
#define registers_t struct pt_regs___aarch64

#define REG_INSTRUCTION pc
#define REG_STACK sp
#define REG_FRAME regs[29]
#define REG_LINK regs[30]
#define REG_ARGUMENT_1 regs[0]
#define REG_ARGUMENT_2 regs[1]
#define REG_ARGUMENT_3 regs[2]
#define REG_RESULT regs[0]
// Of a system call that is returning.
#define REG_CALL_ARGUMENT_1 orig_x0
#define REG_CALL_ARGUMENT_4 regs[3]

/// There is no tracepoint for page faults, so their programs run on the software perf event that counts them.
#define FAULTS_ARE_PERF_EVENTS

static __always_inline __u64 caller_at_entry(const registers_t* registers) { return registers->REG_LINK; }

static __always_inline __u64 stack_after_return(const registers_t* registers) { return registers->sp; }

static __always_inline long call_number(const registers_t* registers) {
  const __u64 mode_of_32_bits = 0x10;
  return registers->pstate & mode_of_32_bits ? -1 : registers->syscallno;
}

static __always_inline __u64 kernel_stack_bytes(void) {
  const __u32 least_bits = 14;
  return 1ULL << (page_bits > least_bits ? page_bits : least_bits);
}

/// The event does not tell a write from a read, but the instruction does. One that cannot be read is itself the fault.
static __always_inline bool fault_is_write(__u64 pc) {
  __u32 instruction = 0;
  const long error = is_user_address(pc) ? bpf_probe_read_user(&instruction, sizeof instruction, (void*)pc)
                                         : bpf_probe_read_kernel(&instruction, sizeof instruction, (void*)pc);
  return !error && !arm64_only_loads(instruction);
}
