#pragma once

#include <cstdint>
#include <vector>

#include "agent/profile/address_space/process.h"

namespace memscout::profile {

/// A thread's registers and the top of its stack, at one moment.
struct StackCopy {
  std::uint64_t ip = 0;
  std::uint64_t sp = 0;
  std::uint64_t bp = 0;
  std::uint64_t link = 0;    ///< The link register, on a machine that has one.
  bool returning = false;    ///< `ip` is behind a call that has just returned.
  std::uint64_t bottom = 0;  ///< The address of the first word.
  std::vector<std::uint64_t> words;
};

/// Follows .eh_frame where there is one, frame pointers in Go and generated code, and otherwise looks for the next
/// return address on the stack. The trace is never empty.
Trace unwind(const StackCopy& stack, Process& process);

}  // namespace memscout::profile
