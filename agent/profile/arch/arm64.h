#pragma once

// arm64, for machine.h, which says what each of these is.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "agent/process/regions.h"

namespace memscout::profile::arm64 {

inline constexpr int kDwarfBp = 29, kDwarfSp = 31, kDwarfReturnAddress = 30;
inline constexpr bool kHasLinkRegister = true;
inline constexpr std::size_t kCodeBreakpointBytes = 4;
inline constexpr std::array<const char*, 0> kReturnProbeSystemCalls{};

using Instruction = std::uint32_t;
bool ends_with_call(Instruction code);
bool is_emulated(Instruction code);
/// A `brk`, as a uprobe or a debugger writes it.
bool is_trap(Instruction code);
/// Whether a function that begins with this goes on to its second instruction, with its first two arguments and its
/// return address still in their registers.
bool leaves_call_as_it_came(Instruction code);
std::vector<Address> addresses_used_by(std::span<const std::uint8_t> code, Address start);

}  // namespace memscout::profile::arm64
