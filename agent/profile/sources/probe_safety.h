#pragma once

// A return probe replaces a return address on the workload's stack. These are the cases in which that kills it.

#include <optional>
#include <string>
#include <string_view>

#include "agent/profile/address_space/process.h"

namespace memscout::profile {

struct ProbedKernel {
  std::string release;                  ///< As uname gives it.
  bool returns_by_system_call = false;  ///< Return probes end in a system call, as from 6.11 and in backports.

  static ProbedKernel running();
};

/// Why return probes must stay out of a process, reading on from "because"; nothing if they are safe.
/// `status` is its /proc/PID/status.
std::optional<std::string> return_probe_hazard(std::string_view status, const ProbedKernel& kernel);
/// The same for Go code, which any of its files may hold.
std::optional<std::string> go_hazard(const Process& process);

}  // namespace memscout::profile
