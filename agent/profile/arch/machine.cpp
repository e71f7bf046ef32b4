#include "agent/profile/arch/machine.h"

#include <sys/auxv.h>

#include "agent/process/handle.h"

namespace memscout::profile {

#ifdef __x86_64__

[[gnu::naked, gnu::noinline]] void stepped_probe_target() { asm("mov %rdi, %rax; ret"); }
[[gnu::naked, gnu::noinline]] void emulated_probe_target() { asm("push %rbp; pop %rbp; ret"); }

Address without_signature(Address saved) { return saved; }

bool may_have_shadow_stack(std::string_view status) {
  return status_row(status, "x86_Thread_features").find("shstk") != std::string_view::npos;
}

#else

// GCC has no naked functions here.
asm(R"(
  .pushsection .text
  .balign 4
  .globl stepped_probe_target, emulated_probe_target
stepped_probe_target:
  mov x1, x0
  ret
emulated_probe_target:
  b 1f
1:
  ret
  .popsection
)");

/// The CPU knows which bits they are, for every process alike. One that cannot sign takes this for a `nop`.
Address without_signature(Address saved) {
  asm("mov x30, %0; xpaclri; mov %0, x30" : "+r"(saved) : : "x30");
  return saved;
}

/// Nothing in /proc shows who uses a guarded control stack, so it is any process of a machine that has them.
bool may_have_shadow_stack(std::string_view /*status*/) {
  constexpr unsigned long kGuardedControlStack = 1UL << 32;  // HWCAP_GCS, from Linux 6.13
  return (::getauxval(AT_HWCAP) & kGuardedControlStack) != 0;
}

#endif

bool probe_is_emulated(const RawFile& file, std::uint64_t offset) {
  const auto code = file.read<native::Instruction>(offset);
  return code && native::is_emulated(*code);
}

}  // namespace memscout::profile
