#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "agent/base/descriptor.h"
#include "agent/process/regions.h"
#include "memscout/result.h"

namespace memscout::profile::survivors {

struct Breakpoint {
  Address address = 0;
  std::uint32_t hits = 0;  ///< The kernel is asked to disarm it after so many.
};

enum class Trigger {
  execution,
  write,  ///< A watchpoint on a word, which is hit just after each write to it.
};

/// Hardware breakpoints on one thread, as a group of perf events: all start with the first, and stop with it.
/// They write nothing into the process, and are gone once this is.
///
/// Each is armed once in its life. On some kernels, an event that is armed again after it has used its hits traps for
/// ever and counts nothing.
class BreakpointGroup {
 public:
  /// Not yet armed. `program` is the BPF program to run at each hit.
  static Result<BreakpointGroup> open(int thread, std::span<const Breakpoint> breakpoints, int program,
                                      Trigger trigger = Trigger::execution);

  /// Any call but the first is refused.
  [[nodiscard]] Result<void> arm();
  /// For how long each has been in a CPU's debug registers, in nanoseconds.
  [[nodiscard]] Result<std::vector<std::uint64_t>> times_in_place() const;

 private:
  std::vector<Descriptor> events_;
  std::optional<std::uint32_t> hits_of_leader_;  ///< Until it is armed.
};

}  // namespace memscout::profile::survivors
