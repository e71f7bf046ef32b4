#include "agent/profile/arch/machine.h"

#include <cstring>

#include "agent/profile/process/process.h"

namespace memscout::profile {

#ifdef __x86_64__
Result<void> stacks_are_supported() { return {}; }
[[gnu::naked, gnu::noinline]] void stepped_probe_target() { asm("mov %rdi, %rax; ret"); }
[[gnu::naked, gnu::noinline]] void emulated_probe_target() { asm("push %rbp; pop %rbp; ret"); }
#else
Result<void> stacks_are_supported() { return fail("they are captured on x86-64 only"); }
void stepped_probe_target() {}
void emulated_probe_target() {}
#endif

bool has_shadow_stack(std::string_view status) {
  return status_row(status, "x86_Thread_features").find("shstk") != std::string_view::npos;
}

/// Pushes of a register, and jumps.
bool probe_is_emulated(const RawFile& file, std::uint64_t offset) {
  const auto code = file.read<std::array<std::uint8_t, 2>>(offset).value_or(std::array<std::uint8_t, 2>{});
  return (code[code[0] == 0x41 ? 1 : 0] & 0xf8) == 0x50 || code[0] == 0xe9 || code[0] == 0xeb;
}

/// Matches `mov`, `lea` and `cmp` with an operand relative to the instruction.
std::vector<Address> addresses_used_by(std::span<const std::uint8_t> code, Address start) {
  std::vector<Address> used;
  for (std::size_t at = 0; at + 7 <= code.size(); ++at) {
    const bool has_constant = code[at + 1] == 0x83;
    const bool known = has_constant || code[at + 1] == 0x8b || code[at + 1] == 0x8d;
    if ((code[at] & 0xfb) != 0x48 || !known || (code[at + 2] & 0xc7) != 0x05) continue;
    std::int32_t distance = 0;
    std::memcpy(&distance, &code[at + 3], sizeof distance);
    used.push_back(start + at + (has_constant ? 8 : 7) + distance);
  }
  return used;
}

}  // namespace memscout::profile
