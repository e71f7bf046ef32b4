#pragma once

// All that the stack programs know of x86-64: its registers, its calling convention and its page faults.

#include "bpf/cgroup.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs___x86 {
  unsigned long ax, dx, si, di, bp, ip, sp;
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
