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
/// The kernel steps over a breakpoint and over a uprobe by one mechanism. Where an instruction has both, the uprobe's
/// step is lost and the process dies of SIGILL. Any tool may put a uprobe on any instruction at any time.
inline constexpr bool kBreakpointsAreSafe = false;
inline constexpr std::array<const char*, 0> kReturnProbeSystemCalls{};

using Instruction = std::uint32_t;
bool ends_with_call(Instruction code);
bool is_emulated(Instruction code);
std::vector<Address> addresses_used_by(std::span<const std::uint8_t> code, Address start);

}  // namespace memscout::profile::arm64
