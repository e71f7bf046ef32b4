#pragma once

// What the profiler knows of x86-64 beside unwinding. Nothing outside this folder does.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "agent/profile/process/raw_file.h"
#include "agent/profile/process/regions.h"

namespace memscout::profile {

/// An error on a machine whose stacks cannot be captured.
Result<void> stacks_are_supported();

/// The tracepoints of bpf/arch.h.
inline constexpr const char* kUserFaultTracepoint = "page_fault_user";
inline constexpr const char* kKernelFaultTracepoint = "page_fault_kernel";

/// A kernel with any of these functions ends a return probe in a system call.
inline constexpr std::array kReturnProbeSystemCalls{"__x64_sys_uretprobe", "__do_sys_uretprobe", "__ia32_sys_uretprobe",
                                                    "arch_uprobe_trampoline"};
/// `status` is a /proc/PID/status.
bool has_shadow_stack(std::string_view status);

/// Whether a uprobe on the instruction at `offset` is emulated. Any other is single-stepped, which is far slower.
bool probe_is_emulated(const RawFile& file, std::uint64_t offset);
/// Functions that do nothing, for timing each sort of probe.
void emulated_probe_target();
void stepped_probe_target();

/// Hardware breakpoints: how many a thread can have, and the length that the kernel wants for one on code.
inline constexpr std::size_t kBreakpointsPerThread = 4;
inline constexpr std::size_t kCodeBreakpointBytes = sizeof(long);

/// The addresses that `code`, which starts at `start`, loads, compares or takes, in order.
std::vector<Address> addresses_used_by(std::span<const std::uint8_t> code, Address start);

}  // namespace memscout::profile
