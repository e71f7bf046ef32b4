#include "agent/profile/arch/x86_64.h"

#include <cstring>

namespace memscout::profile::x86_64 {

bool ends_with_call(const Instruction& code) {
  const auto from_end = [&](std::size_t length) { return code[code.size() - length]; };
  if (from_end(5) == 0xe8) return true;
  for (const std::size_t length : {2, 3, 4, 6, 7}) {  // the indirect forms: ff /2
    if (from_end(length) == 0xff && (from_end(length - 1) & 0x38) == 0x10) return true;
  }
  return false;
}

/// Pushes of a register, and jumps.
bool is_emulated(const Instruction& code) {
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

}  // namespace memscout::profile::x86_64
