#pragma once

// What the profiler knows of the machine. Nothing outside this folder does. Both machines' code is built everywhere, so
// that it is tested everywhere, and `native` is this one's:
//   kDwarf*                  DWARF's numbers for the frame pointer, the stack pointer and the return address
//   kHasLinkRegister         a call leaves its return address in a register, and not on the stack
//   kBreakpointsAreSafe      a hardware breakpoint cannot harm a process, whatever other tools do to it
//   kReturnProbeSystemCalls  a kernel with any of these functions ends a return probe in a system call
//   ends_with_call           of the code before an address
//   is_emulated              of the code at a uprobe. Any other is single-stepped, which is far slower
//   addresses_used_by        those that `code`, which starts at `start`, loads, compares or takes, in order

#include <string_view>

#include "agent/process/raw_file.h"
#include "agent/profile/arch/arm64.h"
#include "agent/profile/arch/x86_64.h"

namespace memscout::profile {

#if defined(__x86_64__)
namespace native = x86_64;
#elif defined(__aarch64__)
namespace native = arm64;
#else
#error "memscout runs on x86-64 and arm64"
#endif

/// A return address as a function saved it, less the signature that pointer authentication puts in its top bits.
Address without_signature(Address saved);

/// `status` is a /proc/PID/status.
bool may_have_shadow_stack(std::string_view status);

/// Whether a uprobe on the instruction at `offset` is emulated.
bool probe_is_emulated(const RawFile& file, std::uint64_t offset);
/// Functions that do nothing, for timing each sort of probe.
extern "C" void emulated_probe_target();
extern "C" void stepped_probe_target();

}  // namespace memscout::profile
