#pragma once

// What a busy target's CPU time goes to, as far as the findings on faults and threads need it.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "memscout/processes.h"
#include "memscout/units.h"

namespace memscout {

/// On the detector's clock. Compilers, scripts' commands and most jobs fault and fork by nature, and end sooner.
inline constexpr Seconds kLongLived = std::chrono::minutes(3);

/// Since the process began, with its threads that have ended.
struct ProcessTimes {
  ProcessId id;
  Seconds user{};
  Seconds kernel{};
  Seconds children_kernel{};  ///< Of the children that it has waited for.
  std::uint64_t minor_faults = 0;
};

/// The tightest CPU limit on a target.
struct CpuQuota {
  double cpus = 0;
  std::uint64_t periods = 0;            ///< In which it had work, so far.
  std::uint64_t throttled_periods = 0;  ///< Those in which the quota ran out.
};

/// The threads of long-lived processes that were running, or waiting for a CPU, at one moment.
struct RunnableThreads {
  std::uint32_t count = 0;
  std::string name;     ///< The commonest among them: "worker-N". It stays out of metrics, Events and the log.
  std::string setting;  ///< A sentence on what sizes that pool. Backquotes mark code.
};

struct CpuActivity {
  std::vector<ProcessTimes> processes;      ///< The long-lived ones.
  Seconds fault_cost{};                     ///< Of one page fault on this machine, with its page's return.
  std::string allocator_setting;            ///< Sentences on what makes it keep freed memory. Backquotes mark code.
  bool forks_for_clients = false;           ///< The process that seems to do the forking listens on a TCP port.
  std::optional<CpuQuota> quota;            ///< Only while it uses much of one.
  std::optional<RunnableThreads> runnable;  ///< Only while that throttles it.
};

/// The functions that a profile found to be busiest. Each is empty unless it stands out.
struct BusyCode {
  std::string faulting;
  std::string starting;  ///< Threads or processes.
};

}  // namespace memscout
