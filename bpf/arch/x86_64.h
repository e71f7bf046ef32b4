#pragma once

// x86-64, for bpf/arch.h.

struct pt_regs___x86 {
  unsigned long ax, dx, si, di, r10, bp, ip, sp, cs, orig_ax;
} __attribute__((preserve_access_index));

// Not a typedef, whose name CO-RE would look for in the kernel.
#define registers_t struct pt_regs___x86

#define REG_INSTRUCTION ip
#define REG_STACK sp
#define REG_FRAME bp
#define REG_ARGUMENT_1 di
#define REG_ARGUMENT_2 si
#define REG_ARGUMENT_3 dx
#define REG_RESULT ax
// Of a system call that is returning.
#define REG_CALL_ARGUMENT_1 di
#define REG_CALL_ARGUMENT_4 r10

static __always_inline __u64 caller_at_entry(const registers_t* registers) {
  __u64 caller = 0;
  bpf_probe_read_user(&caller, sizeof caller, (void*)registers->sp);
  return caller;
}

static __always_inline __u64 stack_after_return(const registers_t* registers) { return registers->sp + sizeof(__u64); }

static __always_inline long call_number(const registers_t* registers) {
  const __u16 code_of_64_bits = 0x33;
  return (__u16)registers->cs == code_of_64_bits ? (long)registers->orig_ax : -1;
}

static __always_inline __u64 kernel_stack_bytes(void) { return 16384; }

/// `error_code` is the last argument of the tracepoints of page faults.
static __always_inline bool fault_is_write(__u64 error_code) { return error_code & 2; }
