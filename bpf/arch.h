#pragma once

// All that the stack programs know of x86-64: its registers, its calling convention, its system calls and its page
// faults.

#include "bpf/cgroup.h"

/// Set by the loader: a page has 2^this bytes.
const volatile __u32 page_bits = 0;

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs___x86 {
  unsigned long ax, dx, si, di, r10, bp, ip, sp, cs, orig_ax;
};

struct task_struct___with_stack {
  void* stack;
};

#pragma clang attribute pop

// Not a typedef, whose name CO-RE would look for in the kernel.
#define registers_t struct pt_regs___x86

// The fields of registers_t, by what they are for.
#define REG_INSTRUCTION ip
#define REG_STACK sp
#define REG_FRAME bp
#define REG_ARGUMENT_1 di
#define REG_ARGUMENT_2 si
#define REG_ARGUMENT_3 dx
#define REG_CALL_ARGUMENT_4 r10  // of a system call
#define REG_RESULT ax

#define USER_FAULT_HOOK "tp_btf/page_fault_user"
#define KERNEL_FAULT_HOOK "tp_btf/page_fault_kernel"

static __always_inline bool fault_is_write(__u64 error_code) { return error_code & 2; }
static __always_inline bool is_user_address(__u64 address) { return (__s64)address > 0; }

/// Where a function that has just been entered will return to.
static __always_inline __u64 caller_at_entry(__u64 sp) {
  __u64 caller = 0;
  bpf_probe_read_user(&caller, sizeof caller, (void*)sp);
  return caller;
}

/// What a system call does to descriptors.
enum descriptor_call { CALL_OTHER, CALL_OPENS, CALL_OPENS_PIPE, CALL_OPENS_SOCKET_PAIR, CALL_CONTROLS, CALL_CLOSES };

/// `registers` must be an argument of the program.
static __always_inline enum descriptor_call descriptor_call_of(const registers_t* registers) {
  const __u16 code_of_64_bits = 0x33;  // 32-bit programs number their calls differently
  if ((__u16)registers->cs != code_of_64_bits) return CALL_OTHER;
  switch (registers->orig_ax) {
    case 2:    // open
    case 32:   // dup
    case 33:   // dup2
    case 41:   // socket
    case 43:   // accept
    case 85:   // creat
    case 213:  // epoll_create
    case 253:  // inotify_init
    case 257:  // openat
    case 283:  // timerfd_create
    case 284:  // eventfd
    case 288:  // accept4
    case 289:  // signalfd4
    case 290:  // eventfd2
    case 291:  // epoll_create1
    case 292:  // dup3
    case 294:  // inotify_init1
    case 298:  // perf_event_open
    case 319:  // memfd_create
    case 425:  // io_uring_setup
    case 434:  // pidfd_open
    case 437:  // openat2
      return CALL_OPENS;
    case 22:   // pipe
    case 293:  // pipe2
      return CALL_OPENS_PIPE;
    case 53:  // socketpair
      return CALL_OPENS_SOCKET_PAIR;
    case 72:  // fcntl
      return CALL_CONTROLS;
    case 3:  // close
      return CALL_CLOSES;
    default:
      return CALL_OTHER;
  }
}

enum bpf_func_id___since_5_15 { BPF_FUNC_task_pt_regs___since_5_15 };

/// The registers with which the current task entered the kernel.
static __always_inline registers_t* entry_registers(void) {
  if (bpf_core_enum_value_exists(enum bpf_func_id___since_5_15, BPF_FUNC_task_pt_regs___since_5_15)) {
    return (void*)bpf_task_pt_regs(bpf_get_current_task_btf());
  }
  const __u64 kernel_stack_bytes = 16384;
  const struct task_struct___with_stack* task = (void*)current_task();
  return BPF_CORE_READ(task, stack) + kernel_stack_bytes - bpf_core_type_size(struct pt_regs___x86);
}
