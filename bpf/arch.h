#pragma once

// All that the programs know of the machine. Its own header gives:
//   registers_t and REG_*   the registers, by what they are for
//   caller_at_entry         where a function that has just been entered will return to
//   stack_after_return      the stack pointer with which it will
//   call_number             of a system call of a 64-bit program, and else -1
//   kernel_stack_bytes

#include "bpf/cgroup.h"

/// Set by the loader: a page has 2^this bytes.
const volatile __u32 page_bits = 0;

static __always_inline bool is_user_address(__u64 address) { return (__s64)address > 0; }

#ifdef __TARGET_ARCH_arm64
#include "bpf/arch/arm64.h"
#else
#include "bpf/arch/x86_64.h"
#endif

struct task_struct___with_stack {
  void* stack;
} __attribute__((preserve_access_index));

enum bpf_func_id___since_5_15 { BPF_FUNC_task_pt_regs___since_5_15 };

/// The registers with which the current task entered the kernel.
static __always_inline registers_t* entry_registers(void) {
  if (bpf_core_enum_value_exists(enum bpf_func_id___since_5_15, BPF_FUNC_task_pt_regs___since_5_15)) {
    return (void*)bpf_task_pt_regs(bpf_get_current_task_btf());
  }
  const struct task_struct___with_stack* task = (void*)current_task();
  return BPF_CORE_READ(task, stack) + kernel_stack_bytes() - bpf_core_type_size(registers_t);
}
