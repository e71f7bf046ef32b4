#pragma once

// x86-64, for machine.h, which says what each of these is.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "agent/process/regions.h"

namespace memscout::profile::x86_64 {

inline constexpr int kDwarfBp = 6, kDwarfSp = 7, kDwarfReturnAddress = 16;
inline constexpr bool kHasLinkRegister = false;
inline constexpr bool kBreakpointsAreSafe = true;
inline constexpr std::array kReturnProbeSystemCalls{"__x64_sys_uretprobe", "__do_sys_uretprobe", "__ia32_sys_uretprobe",
                                                    "arch_uprobe_trampoline"};

/// Enough for the longest call.
using Instruction = std::array<std::uint8_t, 7>;
bool ends_with_call(const Instruction& code);
bool is_emulated(const Instruction& code);
std::vector<Address> addresses_used_by(std::span<const std::uint8_t> code, Address start);

}  // namespace memscout::profile::x86_64
